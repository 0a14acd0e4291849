include "compiler/Dialect/HFusion/Attributes.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class HFusion_Op<string mnemonic, string meaning, list<Trait> traits = []>
    : Op<HFusion_Dialect, mnemonic, traits> {
  let summary = meaning;
}

defvar Ranked = AnyTypeOf<[AnyMemRef, AnyRankedTensor], "ranked tensor or memref">;
defvar Word = AnyTypeOf<[I32, I64]>;
defvar Indices = RankedTensorOf<[I32, I64]>;
defvar Floats = RankedTensorOf<[AnyFloat]>;
defvar Axes = ConfinedAttr<DenseI64ArrayAttr, [DenseArrayStrictlySorted<DenseI64ArrayAttr>]>;
class Flag<string default> : DefaultValuedOptionalAttr<BoolAttr, default>;

// Pieces of assembly formats.
class Typed<string name> { string text = "$" # name # " `:` type($" # name # ")"; }
class Group<string keyword, string name> {
  string text = " `" # keyword # "` `(` " # Typed<name>.text # " `)` ";
}
class Bracketed<string name> { string text = " `[` " # Typed<name>.text # " `]` "; }
class Inputs<list<string> names, list<string> lists = [], string optionals = ""> {
  string text = "`ins` `(` " # !interleave(!foreach(name, names, Typed<name>.text) #
      !foreach(name, lists, Bracketed<name>.text), " `,` ") # optionals # " `)` ";
}
class Trailing<string name> { string text = " (`,` " # Typed<name>.text # "^)?"; }

// Reads every memref operand but those in `written`, which it also reads if `updates` holds.
class BufferOp<string mnemonic, string meaning, string written, string updates,
               list<Trait> traits = []>
    : HFusion_Op<mnemonic, meaning, [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>] # traits> {
  let extraClassDefinition = [{
    void $cppClass::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
      addBufferEffects(*this, }] # written # ", " # updates # [{, effects);
    }
  }];
}

class DestinationOp<string mnemonic, string meaning, string inits, string updates = "false",
                    list<Trait> traits = []>
    : BufferOp<mnemonic, meaning, "getDpsInitsMutable()", updates,
               [DestinationStyleOpInterface, ReifyRankedShapedTypeOpInterface] # traits> {
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return get}] # inits # [{Mutable(); }
    LogicalResult reifyResultShapes(OpBuilder &builder, ReifiedRankedShapedTypeDims &shapes) {
      return reifyShapesOfInits(*this, builder, shapes);
    }
  }];
}

//===--- Ops written like linalg's named ops ---===//

class NamedOp<string mnemonic, string meaning, dag attributes = (ins), string updates = "false">
    : DestinationOp<mnemonic, meaning, "Outputs", updates, [AttrSizedOperandSegments]> {
  let arguments = !con((ins Variadic<AnyType>:$inputs, Variadic<Ranked>:$outputs), attributes);
  let results = (outs Variadic<AnyRankedTensor>:$result_tensors);
  let assemblyFormat = "`` custom<Attributes>(attr-dict)" # Group<"ins", "inputs">.text #
      Group<"outs", "outputs">.text # "`` custom<Results>(type($result_tensors))";
  let builders = [OpBuilder<(ins "ValueRange":$inputs, "ValueRange":$outputs,
                                 CArg<"ArrayRef<NamedAttribute>", "{}">:$attributes),
                            "buildNamedOp($_builder, $_state, inputs, outputs, attributes);">];
}

class Defaulted<EnumAttr attribute, string value>
    : DefaultValuedOptionalAttr<attribute, attribute.returnType # "::" # value>;
defvar Cast = (ins Defaulted<TypeFnAttr, "cast_signed">:$cast);

let assemblyFormat = ?, hasCustomAssemblyFormat = 1 in {
  def LoadOp : NamedOp<"load", "Copies from global memory"> {
    let description = "`hfusion.load %x : memref<8xf32>` is short for a load into an empty tensor.";
  }
  def StoreOp : NamedOp<"store", "Copies to global memory, maybe atomically",
      (ins Defaulted<AtomicKindAttr, "NONE">:$atomic_kind), "getAtomicKind() != AtomicKind::NONE"> {
    let description = "`hfusion.store %t, %x : memref<8xf32>` is short for a store of a tensor.";
  }
}

def AddOp : HFusion_Op<"add", "The sum of two tensors", [Pure, SameOperandsAndResultType]> {
  let description = "The vendor's tools lack it. It is short for `linalg.elemwise_binary`.";
  let arguments = (ins RankedTensorOf<[AnyInteger, AnyFloat]>:$lhs, AnyRankedTensor:$rhs);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($result)";
}

def ElemwiseUnaryOp : NamedOp<"elemwise_unary", "`fun` of each element, cast to the output's type",
    !con((ins Defaulted<UnaryFnAttr, "sqrt">:$fun), Cast)>;
def ElemwiseBinaryOp : NamedOp<"elemwise_binary", "`fun` of two tensors or scalars",
    !con((ins Defaulted<BinaryFnAttr, "vand">:$fun), Cast)>;
def ElemwiseTernaryOp : NamedOp<"elemwise_ternary", "`fun` of three tensors or scalars",
    !con((ins Defaulted<TernaryFnAttr, "fma">:$fun), Cast)>;
def CompareOp : NamedOp<"compare", "Compares element by element",
    (ins Defaulted<CompareFnAttr, "veq">:$compare_fn)>;
def SelectOp : NamedOp<"select", "The second input where the first holds, else the third">;
def CastOp : NamedOp<"cast", "Converts each element",
    !con((ins Defaulted<RoundModeAttr, "RINT">:$round_mode, Flag<"true">:$enable_overflow,
              Flag<"false">:$enable_saturate),
         Cast, (ins Defaulted<UnsignedModeAttr, "SI2SI">:$unsigned_mode))>;
def BitcastOp : NamedOp<"bitcast", "Reads each element's bits as another type">;
def GroupMatmulOp : NamedOp<"group_matmul", "Multiplies each run of tokens by its expert's weights",
    (ins), "true">;

def ReduceWithIndexOp : DestinationOp<"reduce_with_index",
    "The extreme along an axis, and its position or the element of a second input there",
    "Inits", "true", [AttrSizedOperandSegments]> {
  let arguments = (ins Variadic<Ranked>:$inputs, Variadic<Ranked>:$inits,
      ReduceWithIndexKindAttr:$reduce_kind, Flag<"false">:$unsigned_src,
      OptionalAttr<BoolAttr>:$tie_break_left, Axes:$dimensions);
  let results = (outs Variadic<AnyRankedTensor>:$result);
  let assemblyFormat = "attr-dict ` ` `` $reduce_kind" # Group<"ins", "inputs">.text #
      Group<"outs", "inits">.text # "`dimensions` `=` $dimensions (`->` type($result)^)?";
}

def ArangeOp : DestinationOp<"arange", "`offset` plus the sum of each index times its stride",
                             "Init", "false", [AttrSizedOperandSegments]> {
  let arguments = (ins Optional<Index>:$offset, Variadic<Index>:$strides, Ranked:$init);
  let results = (outs Optional<AnyRankedTensor>:$result_tensor);
  let assemblyFormat = "(`offset` `[` $offset^ `]`)? `strides` `[` $strides `]` attr-dict" #
      Group<"outs", "init">.text # "(`->` type($result_tensor)^)?";
}

def GatherOp : DestinationOp<"gather", "`src` with its position on `axis` taken from `index`",
    "Init", "false", [AllRanksMatch<["src", "index", "init"]>, AllElementTypesMatch<["src", "init"]>]> {
  let arguments = (ins Ranked:$src, Ranked:$index, Ranked:$init, I64Attr:$axis);
  let results = (outs Variadic<AnyRankedTensor>:$result);
  let assemblyFormat = "attr-dict `ins` `(` $src `,` $index `:` type($src) `,` type($index) `)`" #
      Group<"outs", "init">.text # "`axis` `=` $axis `` custom<Results>(type($result))";
}

def GatherMaskOp : DestinationOp<"gather_mask",
    "Packs the elements at which `mask` is not zero, and counts them", "Init"> {
  let arguments = (ins Ranked:$src, Ranked:$mask, Variadic<Ranked>:$init);
  let results = (outs Variadic<AnyRankedTensor>:$result);
  let assemblyFormat = "attr-dict `ins` `(` $src `,` $mask `:` type($src) `,` type($mask) `)`" #
      Group<"outs", "init">.text # "`` custom<Results>(type($result))";
}

class ConvOp<string mnemonic, Attr PerAxis>
    : DestinationOp<mnemonic, "Grouped convolution, channels first", "Init"> {
  let arguments = (ins Ranked:$input, Ranked:$weight, Optional<Ranked>:$bias, Ranked:$init,
                       PerAxis:$stride, PerAxis:$padding, PerAxis:$dilation, I32Attr:$groups);
  let results = (outs Optional<AnyRankedTensor>:$result);
  let assemblyFormat = [{attr-dict `ins` `(` $input `,` $weight (`,` $bias^)? `:` type($input) `,`
      type($weight) (`,` type($bias)^)? `)`}] # Group<"outs", "init">.text # "(`->` type($result)^)?";
}
def Conv1DOp : ConvOp<"conv1d", I32Attr>;
def Conv2DOp : ConvOp<"conv2d", AnyAttr>;
def Conv3DOp : ConvOp<"conv3d", AnyAttr>;

def MatMulMxOp : DestinationOp<"matmul_mx", "Adds a block-scaled product to `acc`", "Acc", "true"> {
  let arguments = (ins Ranked:$inputA, Ranked:$inputB, Ranked:$scaleA, Ranked:$scaleB, Ranked:$acc,
                       OptionalAttr<Dataformat>:$lhsFormat, OptionalAttr<Dataformat>:$rhsFormat);
  let results = (outs AnyShaped:$result);
  let assemblyFormat = [{attr-dict `ins` `(` $inputA `,` $inputB `,` $scaleA `,` $scaleB `:`
      type($inputA) `,` type($inputB) `,` type($scaleA) `,` type($scaleB) `)`}] #
      Group<"outs", "acc">.text # "`->` type($result)";
}

//===--- Ops on values ---===//

class Arrow { string text = "attr-dict `:` type($input) `->` type($output)"; }

class MapOp<string mnemonic, string meaning, Type Output>
    : HFusion_Op<mnemonic, meaning, [Pure, SameOperandsAndResultShape]> {
  let arguments = (ins Floats:$input);
  let results = (outs Output:$output);
  let assemblyFormat = "$input " # Arrow<>.text;
}
def IsInfOp : MapOp<"isinf", "Whether each element is infinite", RankedTensorOf<[I1]>>;
def IsNanOp : MapOp<"isnan", "Whether each element is a NaN", RankedTensorOf<[I1]>>;
def IsFiniteOp : MapOp<"isfinite", "Whether each element is finite", RankedTensorOf<[I1]>>;
def ErfInvOp : MapOp<"erfinv", "The inverse error function", Floats>;
def CylBesselI0Op : MapOp<"cyl_bessel_i0", "The modified Bessel function I0", Floats>;
let assemblyFormat = ? in
def SignBitOp : MapOp<"signbit", "The sign bit of each element", RankedTensorOf<[I1, I8]>>;

def NextAfterOp : HFusion_Op<"nextafter", "The neighbour of `x` towards `y`",
                             [Pure, SameOperandsAndResultType]> {
  let arguments = (ins Floats:$x, Floats:$y);
  let results = (outs Floats:$output);
  let assemblyFormat = "$x `,` $y attr-dict `:` type($x) `,` type($y) `->` type($output)";
}

def HypotOp : HFusion_Op<"hypot", "The Euclidean norm of two or three values",
                         [Pure, SameOperandsAndResultShape, SameOperandsAndResultElementType]> {
  let arguments = (ins Floats:$x, Floats:$y, Optional<Floats>:$z);
  let results = (outs Floats:$output);
  let assemblyFormat = [{$x `,` $y (`,` $z^)? attr-dict `:` type($x) `,` type($y) (`,` type($z)^)?
                         `->` type($output)}];
}

class WideProduct<string mnemonic, string meaning>
    : HFusion_Op<mnemonic, meaning, [Pure, AllTypesMatch<["lhs", "rhs", "low", "high"]>]> {
  let arguments = (ins SignlessIntegerLike:$lhs, SignlessIntegerLike:$rhs);
  let results = (outs SignlessIntegerLike:$low, SignlessIntegerLike:$high);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($lhs)";
}
def MulExtOp : WideProduct<"mulext", "Both halves of a signed product">;
def MulExtUiOp : WideProduct<"mulextui", "Both halves of an unsigned product">;

class AxisOp<string mnemonic, string meaning, list<Trait> traits = [Pure]>
    : HFusion_Op<mnemonic, meaning, traits> {
  let hasVerifier = 1;
}

def InterleaveOp : AxisOp<"interleave", "Alternates its inputs along the last axis"> {
  let arguments = (ins Variadic<AnyRankedTensor>:$input);
  let results = (outs AnyRankedTensor:$output);
  let assemblyFormat = "$input " # Arrow<>.text;
}

def DeinterleaveOp : AxisOp<"deinterleave",
    "The even (channel 0) or odd (1) elements of the last axis, or both (-1)"> {
  let arguments = (ins AnyRankedTensor:$input, I64Attr:$channelIndex);
  let results = (outs Variadic<AnyRankedTensor>:$output);
  let assemblyFormat = "$input `channel` `` `<` custom<Channel>($channelIndex) `>` " # Arrow<>.text;
}

def FlipOp : AxisOp<"flip", "Reverses an axis", [Pure, SameOperandsAndResultShape]> {
  let arguments = (ins AnyRankedTensor:$input, I64Attr:$flip_axis);
  let results = (outs AnyRankedTensor:$output);
  let assemblyFormat =
      "$input attr-dict `:` type($input) `flip_axis` `=` $flip_axis `->` type($output)";
}

class ScanOp<string mnemonic, string meaning, dag attributes = (ins)>
    : AxisOp<mnemonic, meaning, [Pure, SameOperandsAndResultRank]> {
  let arguments = !con((ins AnyRankedTensor:$input, Axes:$cum_dims, BoolAttr:$reverse), attributes);
  let results = (outs AnyRankedTensor:$output);
  let assemblyFormat = [{$input attr-dict `:` type($input) `cum_dims` `=` $cum_dims
                         `reverse` `=` $reverse `->` type($output)}];
}
def CumsumOp : ScanOp<"cumsum", "Running sum">;
def CumprodOp : ScanOp<"cumprod", "Running product">;
def CummaxOp : ScanOp<"cummax", "Running maximum", (ins Flag<"true">:$propagate_nan)>;
def CumminOp : ScanOp<"cummin", "Running minimum", (ins Flag<"true">:$propagate_nan)>;

def SortOp : BufferOp<"sort", "The sorted values, and maybe their former positions", "{}", "false"> {
  let arguments = (ins Ranked:$src, BoolAttr:$descending, I64Attr:$sort_axis);
  let results = (outs Variadic<AnyRankedTensor>:$result);
  let assemblyFormat = "attr-dict" # Group<"ins", "src">.text #
      "`descending` `=` $descending `sort_axis` `=` $sort_axis (`->` type($result)^)?";
  let hasVerifier = 1;
}

def HistogramOp : AxisOp<"histogram", "Counts the unmasked elements equal to each bin's number"> {
  let arguments = (ins RankedTensorOf<[AnyInteger]>:$input, I64Attr:$num_bins,
                       Optional<RankedTensorOf<[AnyInteger]>>:$mask);
  let results = (outs RankedTensorOf<[AnyInteger]>:$output);
  let assemblyFormat = [{$input `,` $num_bins (`,` $mask^)? attr-dict `:` type($input)
                         (`,` type($mask)^)? `->` type($output)}];
}

def SymbolicDimOp : HFusion_Op<"symbolic_dim", "An extent known only by name", [Pure]> {
  let arguments = (ins SymbolRefAttr:$symbolName);
  let results = (outs Index:$result);
  let assemblyFormat = "$symbolName attr-dict `:` type($result)";
}

def PrintOp : HFusion_Op<"print", "Shows a value while the kernel runs"> {
  let arguments = (ins StrAttr:$prefix, BoolAttr:$hex, AnyType:$arg);
  let assemblyFormat = "$prefix attr-dict " # Typed<"arg">.text;
}

def AssertOp : HFusion_Op<"assert", "Reports `msg` if an element is zero"> {
  let arguments = (ins StrAttr:$msg, AnyType:$cond);
  let assemblyFormat = "$msg attr-dict " # Typed<"cond">.text;
}

def BarrierOp : HFusion_Op<"barrier", "Waits for every pipe of the core"> {
  let assemblyFormat = "attr-dict";
}

include "compiler/Dialect/HFusion/MemoryOps.td"
