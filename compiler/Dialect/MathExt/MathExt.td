include "mlir/Dialect/Arith/IR/ArithBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def MathExt_Dialect : Dialect {
  let name = "mathExt";
  let summary = "Floating-point functions that the math dialect lacks";
  let cppNamespace = "::mlir::mathExt";
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

class MathExt_Op<string mnemonic, dag inputs, string inputFormat, string meaning>
    : Op<MathExt_Dialect, mnemonic, [Pure, SameOperandsAndResultType] # ElementwiseMappable.traits> {
  let summary = meaning;
  let arguments = !con(inputs, (ins
      DefaultValuedAttr<Arith_FastMathAttr, "::mlir::arith::FastMathFlags::none">:$fastmath));
  let results = (outs FloatLike:$result);
  let assemblyFormat = inputFormat # " (`fastmath` `` $fastmath^)? attr-dict `:` type($result)";
}

class MathExt_Unary<string mnemonic, string meaning>
    : MathExt_Op<mnemonic, (ins FloatLike:$operand), "$operand", meaning>;
class MathExt_Binary<string mnemonic, string meaning>
    : MathExt_Op<mnemonic, (ins FloatLike:$lhs, FloatLike:$rhs), "$lhs `,` $rhs", meaning>;

def MathExt_IlogbOp : MathExt_Unary<"ilogb", "The binary exponent, as a float">;
def MathExt_LgammaOp : MathExt_Unary<"lgamma", "The logarithm of the gamma function's magnitude">;
def MathExt_LdexpOp : MathExt_Binary<"ldexp", "Scales lhs by the exponent in rhs">;
def MathExt_DivFHPOp : MathExt_Binary<"divfhp", "Correctly rounded division">;
