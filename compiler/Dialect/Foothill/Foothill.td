include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Foothill_Dialect : Dialect {
  let name = "foothill";
  let cppNamespace = "::foothill";
  let summary = "Operations of the chip that no other dialect can say";
}

def RoundingAttr : Attr<I32Attr.predicate, "a rounding mode"> {
  let storageType = "::mlir::IntegerAttr";
  let returnType = "::foothill::Rounding";
  let convertFromStorage = "static_cast<::foothill::Rounding>($_self.getInt())";
  let constBuilderCall = "$_builder.getI32IntegerAttr(static_cast<int32_t>($0))";
}

def PipeNameAttr : Attr<I32Attr.predicate, "a pipe"> {
  let storageType = "::mlir::IntegerAttr";
  let returnType = "::foothill::Pipe";
  let convertFromStorage = "static_cast<::foothill::Pipe>($_self.getInt())";
  let constBuilderCall = "$_builder.getI32IntegerAttr(static_cast<int32_t>($0))";
}

def Number : AnyTypeOf<[AnyInteger, AnyFloat]>;

def ConvertOp : Op<Foothill_Dialect, "convert", [Pure]> {
  let summary = "Converts a number as the chip does";
  let description = [{
    ```mlir
    %r = foothill.convert floor %x {unsigned_result} : f32 to i8
    ```

    The value is rounded once, by `rint`, `round`, `floor`, `ceil`, `trunc` or `odd`. From a float
    to the same float, it is rounded to a whole number. An integer result that does not fit
    saturates, or with `wrap` keeps its low bits. A NaN gives the integer 0. An `i1` source is 0 or
    1, and an `i1` result says whether the source differs from zero, or with `wrap` is an integer's
    lowest bit. Only the attributes say whether an integer has a sign.
  }];

  let arguments = (ins Number:$source, RoundingAttr:$rounding, UnitAttr:$wrap,
                       UnitAttr:$unsigned_source, UnitAttr:$unsigned_result);
  let results = (outs Number:$result);
  let assemblyFormat = [{
    custom<Rounding>($rounding) $source attr-dict `:` type($source) `to` type($result)
  }];
  let hasVerifier = 1;
}

class MutexOp<string mnemonic> : Op<Foothill_Dialect, mnemonic> {
  let description = [{
    ```mlir
    foothill.get_buf MTE2, %id
    hivm.hir.load ...
    foothill.rls_buf MTE2, %id
    ```

    A mutex of the Ascend 950 passes among the pipes of one core in program order. The pipe that
    takes it must release it before it is taken again. Two turns of one pipe are not ordered.
  }];
  let arguments = (ins PipeNameAttr:$pipe, I64:$id);
  let assemblyFormat = "custom<Pipe>($pipe) `,` $id attr-dict";
  let hasVerifier = 1;
}
def GetBufOp : MutexOp<"get_buf"> {
  let summary = "Holds a pipe until the last holder of a mutex has released it";
}
def RlsBufOp : MutexOp<"rls_buf"> {
  let summary = "Releases a mutex once the earlier work of a pipe is done";
}

def PrintOp : Op<Foothill_Dialect, "print"> {
  let summary = "Prints values as a format says";
  let arguments = (ins StrAttr:$format, Variadic<AnyType>:$values);
  let assemblyFormat = "$format (`,` $values^ `:` type($values))? attr-dict";
}
