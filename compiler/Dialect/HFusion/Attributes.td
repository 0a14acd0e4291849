include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def HFusion_Dialect : Dialect {
  let name = "hfusion";
  let summary = "Named tensor operations that linalg lacks";
  let cppNamespace = "::mlir::hfusion";
  let useDefaultAttributePrinterParser = 1;
}

// Enumerators are numbered from `first`, and written as in `texts`.
class Enumeration<string name, list<string> symbols, list<string> texts = symbols, int first = 0>
    : I32EnumAttr<name, name, !foreach(i, !range(symbols),
                                       I32EnumAttrCase<symbols[i], !add(i, first), texts[i]>)> {
  let genSpecializedAttr = 0;
  let cppNamespace = "::mlir::hfusion";
}
class Capitals<string name, list<string> texts, int first = 0>
    : Enumeration<name, !foreach(text, texts, !toupper(text)), texts, first>;

def UnaryFn : Enumeration<"UnaryFn", [
  "relu", "sqrt", "rsqrt", "rec", "vnot", "tanh", "sin", "cos", "atan", "tan", "absi", "erf", "log2",
  "log10", "log1p", "exp2", "expm1", "ilogb", "asin", "acos", "asinh", "acosh", "atanh", "sinh",
  "lgamma", "cosh", "nearbyint"]>;
def BinaryFn : Enumeration<"BinaryFn", [
  "vor", "vand", "vxor", "minf", "maxf", "powf", "mod", "modui", "shli", "shrsi", "shrui", "ldexp",
  "ceildivsi", "ceildivui", "floordivsi", "powi", "minnumf", "maxnumf", "atan2", "divfhp",
  "copysign"]>;
def TernaryFn : Enumeration<"TernaryFn", ["select", "fma"]>;
def CompareFn : Enumeration<"CompareFn", [
  "veq", "vne", "vle", "vlt", "vge", "vgt", "vule", "vult", "vuge", "vugt"]>;
def TypeFn : Enumeration<"TypeFn", ["cast_signed", "cast_unsigned", "bitcast"]>;
def RoundMode : Capitals<"RoundMode", [
  "rint", "round", "floor", "ceil", "trunc", "odd", "truncwithoverflow"]>;
def UnsignedMode : Capitals<"UnsignedMode", ["si2si", "si2ui", "ui2si", "ui2ui"]>;
def AtomicKind : Capitals<"AtomicKind", [
  "none", "add", "max", "min", "and", "or", "xor", "cas", "xchg", "umax", "umin"]>;
def ReduceWithIndexKind : Capitals<"ReduceWithIndexKind", ["min", "max", "minui", "maxui"]>;
def CacheModifier : Capitals<"CacheModifier", ["none", "ca", "cg", "wb", "cs", "wt", "cv"], 1>;
def PaddingOption : Enumeration<"PaddingOption", ["PAD_ZERO", "PAD_NAN"], ["zero", "nan"], 1>;
def EvictionPolicy : Enumeration<"EvictionPolicy", ["NORMAL", "EVICT_FIRST", "EVICT_LAST"],
                                 ["EvictNormal", "EvictFirst", "EvictLast"], 1>;
def FusionKind : Enumeration<"FusionKind",
  ["PureElemwise", "AnyPB", "LastAxisPBR", "AnyPBR", "SingleCube", "ShallowCV", "ShallowVV", "MixCV",
   "MixC2", "Unknown"],
  ["PURE_ELEMWISE", "ANY_PB", "LAST_AXIS_PBR", "ANY_PBR", "SINGLE_CUBE", "SHALLOW_CV", "SHALLOW_VV",
   "MIX_CV", "MIX_C2", "UNKNOWN"], 1>;
// Stored as a plain i32.
let genSpecializedAttr = 1 in
def Dataformat : Capitals<"Dataformat", ["fp8_e5m2_t", "fp8_e4m3_t", "fp4_e2m1_t"], 1>;

class Angled<EnumAttrInfo info, string mnemonic> : EnumAttr<HFusion_Dialect, info, mnemonic> {
  let assemblyFormat = "`<` $value `>`";
}
def UnaryFnAttr : Angled<UnaryFn, "unary_fn">;
def BinaryFnAttr : Angled<BinaryFn, "binary_fn">;
def TernaryFnAttr : Angled<TernaryFn, "ternary_fn">;
def CompareFnAttr : Angled<CompareFn, "compare_fn">;
def TypeFnAttr : Angled<TypeFn, "type_fn">;
def RoundModeAttr : Angled<RoundMode, "round_mode">;
def UnsignedModeAttr : Angled<UnsignedMode, "unsigned_mode">;
def AtomicKindAttr : Angled<AtomicKind, "atomic_kind">;
def ReduceWithIndexKindAttr : Angled<ReduceWithIndexKind, "reduce_with_index_kind">;
def CacheModifierAttr : Angled<CacheModifier, "cache_modifier">;
def PaddingOptionAttr : Angled<PaddingOption, "padding_option">;
def EvictionPolicyAttr : Angled<EvictionPolicy, "eviction_policy">;
def FusionKindAttr : Angled<FusionKind, "fusion_kind">;

// Attributes that carry no value.
class Marker<string name, string text> : AttrDef<HFusion_Dialect, name> { let mnemonic = text; }
def StrideAlignDimsAttr : Marker<"StrideAlignDims", "stride_align_dims">;
def StrideAlignValueInByteAttr : Marker<"StrideAlignValueInByte", "stride_align_value_in_byte">;
def MultiBufferAttr : Marker<"MultiBuffer", "multi_buffer">;
def BindSubBlockAttr : Marker<"BindSubBlock", "bind_sub_block">;
def ReduceComposeAttr : Marker<"ReduceCompose", "reduce_composed">;
def ReturnOperandNumAttr : Marker<"ReturnOperandNum", "return_operand_num">;
def InsertSliceSourceIndexAttr : Marker<"InsertSliceSourceIndex", "insert_slice_source_index">;
