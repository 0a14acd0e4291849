// Elementwise ops of the vector unit. ElementwiseOpInterface says what they have in common.
include "compiler/Dialect/HIVM/Base.td"

class HIVM_ElementwiseOp<string mnemonic, int inputs, dag modes = (ins), string format = "">
    : HIVM_DataOp<mnemonic, [AttrSizedOperandSegments, ElementwiseOpInterface,
                             ScratchOpInterface]> {
  let arguments = !con(
      (ins Variadic<AnyType>:$src, Variadic<Tile>:$dst, Optional<AnyMemRef>:$temp_buffer), modes,
      (ins Axes:$transpose, Axes:$broadcast));
  let results = (outs Variadic<AnyRankedTensor>:$result);
  let assemblyFormat = "attr-dict" # InsOuts<>.text # MaybeScratch<>.text # format #
      MaybeAttr<"broadcast">.text # MaybeAttr<"transpose">.text # Returns<"result">.text;
  // Modes are set afterwards. `broadcast` is worked out from the shapes.
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "ValueRange":$src, "Value":$dst),
                            "detail::buildElementwise($_state, src, dst);">];
  let extraClassDefinition = [{
    LogicalResult $cppClass::verify() { return verifyElementwise(getOperation(), }] #
      inputs # "); }";
}

foreach name = ["Abs", "Relu", "Not", "Rec", "Sqrt", "Rsqrt", "Exp", "Exp2", "ExpM1", "Ln", "Log2",
                "Log10", "Log1p", "Ilogb", "Tanh", "Sin", "Cos", "Tan", "Atan", "Erf", "IsInf",
                "IsNan"] in
  def V # name # Op : HIVM_ElementwiseOp<"v" # !tolower(name), 1>;

foreach name = ["Add", "Sub", "Mul", "MulExt", "MulExtUi", "Mod", "ModUI", "Pow", "Ldexp", "And",
                "Or", "Xor", "ShL"] in
  def V # name # Op : HIVM_ElementwiseOp<"v" # !tolower(name), 2>;

foreach name = ["Max", "Min"] in
  def V # name # Op : HIVM_ElementwiseOp<"v" # !tolower(name), 2, (ins Switch<"true">:$is_signed),
                                         MaybeAttr<"is_signed">.text>;

def VCastOp : HIVM_ElementwiseOp<"vcast", 1,
    (ins Mode<RoundModeAttr, "RoundMode::RINT">:$round_mode,
         Mode<TypeFnAttr, "TypeFn::cast_signed">:$cast),
    MaybeAttr<"round_mode">.text # MaybeAttr<"cast">.text>;

def VDivOp : HIVM_ElementwiseOp<"vdiv", 2, (ins Switch<"true">:$isSigned, Switch<"false">:$isHP),
                                MaybeAttr<"isSigned">.text # MaybeAttr<"isHP">.text>;

class MaybeSigned { string text = " (`is_signed` `:` $is_signed^)? "; }
def VShROp : HIVM_ElementwiseOp<"vshr", 2, (ins Switch<"true">:$is_signed, Switch<"true">:$round),
                                "(`round` `:` $round^)?" # MaybeSigned<>.text>;

def VCmpOp : HIVM_ElementwiseOp<"vcmp", 2,
    (ins Switch<"true">:$is_signed, Mode<CompareModeAttr, "CompareMode::EQ">:$compare_mode),
    MaybeAttr<"compare_mode">.text # MaybeSigned<>.text>;

def VSelOp : HIVM_ElementwiseOp<"vsel", 3>;
