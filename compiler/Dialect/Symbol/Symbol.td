include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Symbol_Dialect : Dialect {
  let name = "symbol";
  let summary = "Names for dynamic extents, and how they relate";
  let cppNamespace = "::mlir::symbol";
}

def MapAttr : Attr<CPred<"::llvm::isa<::mlir::AffineMapAttr>($_self)">, "an affine map"> {
  let storageType = "::mlir::AffineMapAttr";
  let returnType = "::mlir::AffineMap";
}

def SymbolicIntOp : Op<Symbol_Dialect, "symbolic_int",
    [Pure, DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "An unknown extent within bounds, perhaps a function of others";
  let arguments = (ins FlatSymbolRefAttr:$symbol_name, OptionalAttr<I64Attr>:$min_val,
                       OptionalAttr<I64Attr>:$max_val, Variadic<Index>:$int_symbols,
                       OptionalAttr<MapAttr>:$int_expressions);
  let results = (outs Index:$result);
  let assemblyFormat = [{
    $symbol_name (`[` $int_symbols^ `]` `,` custom<InlineMap>($int_expressions))? attr-dict
    `:` type($result)
  }];
  let hasVerifier = 1;
}

def BindSymbolicShapeOp : Op<Symbol_Dialect, "bind_symbolic_shape"> {
  let summary = "States the shape of a value in terms of symbols";
  let arguments = (ins AnyTypeOf<[AnyRankedTensor, AnyMemRef]>:$operand,
                       Variadic<Index>:$shape_symbols, MapAttr:$shape_expressions);
  let assemblyFormat = [{
    $operand `,` `[` $shape_symbols `]` `,` custom<InlineMap>($shape_expressions) attr-dict
    `:` type($operand)
  }];
  let hasVerifier = 1;
}
