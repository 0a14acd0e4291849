// Registers are one-dimensional vectors, and predicates vectors of i1.
include "compiler/Dialect/AVE/Attributes.td"
include "compiler/Dialect/HIVM/Attributes.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

defvar Reg = AnyVectorOfAnyRank;
defvar Mask = VectorOfAnyRankOf<[I1]>;
defvar Number = AnyTypeOf<[AnyInteger, AnyFloat]>;
defvar MaybePart = OptionalAttr<VCVT_PartTypeAttr>;
defvar MaybeQuarter = OptionalAttr<VCVT_PPTypeAttr>;
defvar Signedness = (ins OptionalAttr<TypeFnAttr>:$cast);

// `shown` lists operands and attributes, and `typed` the values whose types follow the colon.
class Format<list<string> shown, list<string> typed, string head = "", string tail = ""> {
  string text = head # " " # !interleave(!foreach(n, shown, "$" # n), " `,` ") # " attr-dict `:` " #
                !interleave(!foreach(n, typed, "type($" # n # ")"), " `,` ") # " " # tail;
}
defvar toResult = "`->` type($res)";

class AVE_Op<string mnemonic, dag inputs, dag outputs, Format format, list<Trait> traits = []>
    : Op<AVE_Dialect, "hir." # mnemonic, traits> {
  let arguments = inputs;
  let results = outputs;
  let assemblyFormat = format.text;
}

class PureOp<string mnemonic, dag inputs, Format format, list<string> sameType = [],
             dag outputs = (outs Reg:$res)>
    : AVE_Op<mnemonic, inputs, outputs, format,
             !if(!empty(sameType), [Pure], [Pure, AllTypesMatch<sameType>])>;

// Arithmetic.

foreach name = ["Abs", "Neg", "Not", "Exp", "Sqrt", "Rsqrt", "Ln", "Relu"] in
  def VF # name # Op : PureOp<"v" # !tolower(name), (ins Reg:$src, Mask:$mask),
                              Format<["src", "mask"], ["src", "mask"]>, ["src", "res"]>;

class BinaryOp<string mnemonic, dag more = (ins), list<string> shown = []>
    : PureOp<mnemonic, !con((ins Reg:$lhs, Reg:$rhs, Mask:$mask), more),
             Format<!listconcat(["lhs", "rhs", "mask"], shown), ["lhs", "mask"]>,
             ["lhs", "rhs", "res"]>;
foreach name = ["Add", "Sub", "Mul", "Divf", "DivFHP", "Mod", "ModUI", "Max", "Min", "SMax", "SMin",
                "UMax", "UMin", "Sadd", "Ssub", "Rnd", "PRelu", "And", "Or", "Xor", "Expdif"] in
  def VF # name # Op : BinaryOp<"v" # !tolower(name)>;
def VFAbsDiffOp : BinaryOp<"vabs_diff">;
def VFDivOp : BinaryOp<"vdiv", Signedness>;

class WithScalarOp<string mnemonic, dag more = (ins), list<string> shown = []>
    : PureOp<mnemonic, !con((ins Reg:$vec, Number:$scalar, Mask:$mask), more),
             Format<!listconcat(["vec", "scalar", "mask"], shown), ["vec", "scalar", "mask"]>,
             ["vec", "res"]>;
foreach name = ["Adds", "Muls", "LRelus", "Maxs", "Mins", "SMaxs", "SMins", "UMaxs", "UMins"] in
  def VF # name # Op : WithScalarOp<"v" # !tolower(name)>;

foreach name = ["Shl", "Shr"] in {
  def VF # name # Op : BinaryOp<"v" # !tolower(name), (ins I1:$sign), ["sign"]>;
  def VF # name # sOp : WithScalarOp<"v" # !tolower(name) # "s", (ins I1:$sign), ["sign"]>;
}

defvar Pair = (outs Reg:$res1, Reg:$res2);
def VFVMULLOp : PureOp<"mull", !con((ins Reg:$src1, Reg:$src2, Mask:$mask), Signedness),
    Format<["src1", "src2", "mask"], ["src1", "mask"]>, ["src1", "src2", "res1", "res2"], Pair>;
def VFMulaOp : PureOp<"vmula", (ins Reg:$src1, Reg:$src2, Reg:$src3, Mask:$mask),
    Format<["src1", "src2", "src3", "mask"], ["src1", "mask"]>, ["src1", "src2", "src3", "res"]>;
def VFCmpOp : PureOp<"vcmp", (ins CmpTypeAttr:$cmp, Reg:$lhs, Reg:$rhs, Mask:$mask),
    Format<["lhs", "rhs", "mask"], ["lhs", "mask"], "$cmp", toResult>, ["lhs", "rhs"]>;
def VFCmpSOp : PureOp<"vcmps", (ins CmpTypeAttr:$cmp, Reg:$vec, Number:$scalar, Mask:$mask),
    Format<["vec", "scalar", "mask"], ["vec", "scalar", "mask"], "$cmp", toResult>>;
def VFSelectOp : PureOp<"vsel", (ins Mask:$mask, Reg:$true_value, Reg:$false_value),
    Format<["mask", "true_value", "false_value"], ["mask", "res"]>,
    ["true_value", "false_value", "res"]>;
def ReductionOp : PureOp<"reduction", (ins CombiningKindAttr:$kind, Reg:$src, Mask:$mask),
    Format<["kind", "src", "mask"], ["src", "mask"], "", toResult>>;

// Conversions. `shown` are the modes that stand between the source and the mask.

class ConvertOp<string mnemonic, dag modes, list<string> shown,
                list<string> typed = ["src", "mask", "res"]>
    : PureOp<mnemonic, !con((ins Reg:$src, Mask:$mask), modes),
             Format<!listconcat(["src"], shown, ["mask"]), typed>>;
defvar maskLast = ["src", "res", "mask"];
defvar Narrowing = (ins RoundModeAttr:$rnd, BoolAttr:$sat, VCVT_PartTypeAttr:$part);
def VFExtFOp : ConvertOp<"vextf", (ins VCVT_PartTypeAttr:$part), ["part"], maskLast>;
def VFExtSIOp : ConvertOp<"vextsi", (ins MaybePart:$part, MaybeQuarter:$pp), [], maskLast>;
def VFExtUIOp : ConvertOp<"vextui", (ins MaybePart:$part, MaybeQuarter:$pp), [], maskLast>;
def VFTruncIOp : ConvertOp<"vtrunci",
    (ins BoolAttr:$sat, MaybePart:$part, MaybeQuarter:$pp, OptionalAttr<UnsignedModeAttr>:$uni),
    ["sat"], maskLast>;
def VFTruncFOp : ConvertOp<"vtruncf", Narrowing, ["rnd", "sat", "part"], maskLast>;
def VFFpToUIntOp : ConvertOp<"vfptoui", Narrowing, ["rnd", "sat", "part"]>;
def VFFpToSIntOp : ConvertOp<"vfptosi",
    (ins RoundModeAttr:$rnd, OptionalAttr<BoolAttr>:$sat, MaybePart:$part), ["rnd"]>;
def VFSIntToFpOp : ConvertOp<"vsitofp",
    (ins OptionalAttr<RoundModeAttr>:$rnd, MaybePart:$part), []>;
def VFUIntToFpOp : ConvertOp<"vuitofp",
    (ins OptionalAttr<RoundModeAttr>:$rnd, VCVT_PartTypeAttr:$part), ["part"]>;
def VFVtrcOp : ConvertOp<"vtrc", (ins RoundModeAttr:$rnd), ["rnd"]>;

// Filling and rearranging registers.

def VFBroadcastScalarOp : PureOp<"scalar_broadcast", (ins Number:$src),
    Format<["src"], ["src"], "", toResult>>;
def VFBroadcastScalarMaskOp : PureOp<"broadcast", (ins Number:$src, Mask:$mask),
    Format<["src", "mask"], ["src", "mask"], "", toResult>>;
def VFBroadcastVectorOp : PureOp<"vector_broadcast", (ins Reg:$src, Mask:$mask, BoolAttr:$low),
    Format<["src", "mask", "low"], ["src", "mask"], "", toResult>>;
def VFVCIOp : PureOp<"vci", (ins Number:$index, VCITypeAttr:$increase_p),
    Format<["index", "increase_p"], ["index", "res"]>>;
def VFSlideOp : PureOp<"vslide", (ins Reg:$src1, Reg:$src2, I16:$amount),
    Format<["src1", "src2", "amount"], ["src1", "amount"], "", toResult>, ["src1", "src2"]>;
def VFSqueezeOp : PureOp<"vsqz", (ins Reg:$src, Mask:$mask),
    Format<["src", "mask"], ["src", "mask"]>, ["src", "res"]> {
  let summary = "Moves the active lanes to the front. The vendor's dialect lacks this instruction";
}
def VectorLayoutCastOp : PureOp<"vector.layout_cast", (ins Reg:$src),
    Format<["src"], ["src"], "", toResult>>;
foreach name = ["Vpack", "Vunpack"] in
  def VF # name # Op : PureOp<!tolower(name), (ins Reg:$src, I32Attr:$part),
                              Format<["src", "part"], ["src"], "", toResult>>;

class ShuffleOp<string mnemonic> : AVE_Op<mnemonic,
    (ins Reg:$src1, Reg:$src2, OptionalAttr<LayoutChangeAttr>:$layout_change), Pair,
    Format<["src1", "src2"], ["src1", "res1"]>,
    // AllTypesMatch on results alone makes mlir-tblgen 19 read past its list of operands.
    [Pure, AllTypesMatch<["src1", "src2"]>,
     TypesMatchWith<"gives two of one type", "res1", "res2", "$_self">]>;
def VFInterleaveOp : ShuffleOp<"vintlv">;
def VFDeInterleaveOp : ShuffleOp<"vdintlv">;

// Predicates.

def VFPgeOp : PureOp<"pge", (ins PgePatternAttr:$pattern), Format<["pattern"], ["res"]>>;
def VFPltOp : PureOp<"plt", (ins Index:$count), Format<["count"], ["res", "left"]>, [],
                     (outs Mask:$res, Index:$left)>;
def VFPltMOp : PureOp<"pltm", (ins Index:$offset, Index:$ub), Format<["offset", "ub"], ["res"]>>;
def VFPregTypeCastOp : PureOp<"preg.cast", (ins Mask:$src, PregCastModeAttr:$mode),
    Format<["mode"], ["src"], "$src", toResult>>;
def PregNotOp : PureOp<"preg.not", (ins MaskWidthAttr:$width, Mask:$src, Mask:$mask),
    Format<["src", "mask"], ["src"], "$width">, ["src", "mask", "res"]>;
foreach name = ["And", "Or", "Xor"] in
  def Preg # name # Op : PureOp<"preg." # !tolower(name),
      (ins MaskWidthAttr:$width, Mask:$lhs, Mask:$rhs, Mask:$mask),
      Format<["lhs", "rhs", "mask"], ["lhs"], "$width">, ["lhs", "rhs", "mask", "res"]>;

// Between registers and UB.

defvar Source = (ins Arg<AnyMemRef, "", [MemRead]>:$base, Variadic<Index>:$indices);
defvar Destination = (ins Arg<AnyMemRef, "", [MemWrite]>:$base, Variadic<Index>:$indices);
defvar Stored = (ins Mask:$mask, Reg:$val);
defvar storedTypes = ["base", "mask", "val"];

def VFLoadOp : AVE_Op<"vload", !con((ins LoadDistAttr:$pattern), Source),
    (outs Reg:$res, Optional<Reg>:$res1),
    Format<[], ["base"], "$pattern $base `[` $indices `]`",
           "`into` type($res) (`,` type($res1)^)?">>;
def VFGatherOp : AVE_Op<"vgather", !con(Source, (ins Reg:$index_vec, Mask:$mask)), (outs Reg:$res),
    Format<["mask"], ["base", "index_vec", "mask"], "$base `[` $indices `]` `[` $index_vec `]` `,`",
           "`into` type($res)">>;
def VFLoadWithStrideOp : AVE_Op<"load_with_stride",
    !con(Source, (ins Index:$stride, Mask:$mask)), (outs Reg:$res),
    Format<["stride", "mask"], ["base", "mask"], "$base `[` $indices `]` `,`", "`into` type($res)">> {
  let summary = "Loads blocks of 32 bytes. The vendor's dialect lacks this instruction";
}
def VFScatterOp : AVE_Op<"vscatter", !con(Destination, (ins Reg:$index_vec), Stored), (outs),
    Format<["mask", "val"], ["base", "index_vec", "mask", "val"],
           "$base `[` $indices `]` `[` $index_vec `]` `,`">>;
def VFMaskedStoreOp : AVE_Op<"masked_store",
    !con((ins StoreDistAttr:$pattern), Destination, Stored), (outs),
    Format<["mask", "val"], storedTypes, "$pattern $base `[` $indices `]` `,`">>;
def VFUnalignedMaskedStoreOp : AVE_Op<"unaligned.masked.store", !con(Destination, Stored), (outs),
    Format<["mask", "val"], storedTypes, "$base `[` $indices `]` `,`">>;
def VFStoreWithStrideOp : AVE_Op<"store_with_stride",
    !con(Destination, (ins Index:$stride), Stored), (outs),
    Format<["stride", "mask", "val"], storedTypes, "$base `[` $indices `]` `,`">>;

def VFMemBarOp : Op<AVE_Dialect, "hir.membar"> {
  let summary = "Orders the loads and stores of a vector function";
  let arguments = (ins I32:$src);
  let assemblyFormat = "$src attr-dict";
}
