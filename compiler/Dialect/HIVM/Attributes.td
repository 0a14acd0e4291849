#ifndef FOOTHILL_HIVM_ATTRIBUTES
#define FOOTHILL_HIVM_ATTRIBUTES

include "compiler/Dialect/Enums.td"
include "mlir/Dialect/SCF/IR/DeviceMappingInterface.td"

def HIVM_Dialect : Dialect {
  let name = "hivm";
  let summary = "Tile instructions of an Ascend core, on tensors or memrefs";
  let cppNamespace = "::mlir::hivm";
  let useDefaultAttributePrinterParser = 1;
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::hacc::HACCDialect",
                           "::mlir::memref::MemRefDialect", "::mlir::tensor::TensorDialect"];
  let extraClassDeclaration = [{
  private:
    void addAttributeKinds();
    void addCoreOps();
    void addSyncOps();
    void addTransferOps();
    void addElementwiseOps();
    void addVectorOps();
    void addCubeOps();
    void addIrregularOps();
    void addLibraryOps();
  }];
}

class HIVM_Enum<string name, list<string> cases, list<string> spellings = cases>
    : CountedEnum<HIVM_Dialect, name, cases, spellings>;
class HIVM_LowerEnum<string name, list<string> cases>
    : HIVM_Enum<name, cases, !foreach(case, cases, !tolower(case))>;
class HIVM_Case<EnumAttrInfo info, string spelling> : CaseAttr<HIVM_Dialect, info, spelling>;
class HIVM_Attr<string name, string spelling, dag parameter, list<Trait> traits = []>
    : OneParameterAttr<HIVM_Dialect, name, spelling, parameter, traits>;

// Memories and layouts.

def AddressSpaceEnum : HIVM_Enum<"AddressSpace",
    ["Zero", "GM", "L1", "L0A", "L0B", "L0C", "UB", "SSBUF"],
    ["zero", "gm", "cbuf", "ca", "cb", "cc", "ub", "ssbuf"]>;
def AddressSpaceAttr : HIVM_Attr<"AddressSpace", "address_space",
                                 (ins EnumParameter<AddressSpaceEnum>:$address_space)> {
  let assemblyFormat = ?;
  let hasCustomAssemblyFormat = 1;
}
def SimtMemScopeHintAttr : HIVM_Attr<"SimtMemScopeHint", "simt_mem_scope_hint",
                                     (ins EnumParameter<AddressSpaceEnum>:$address_space)>;

def DataLayoutEnum : HIVM_Enum<"DataLayout",
    ["DOTA_ND", "DOTB_ND", "DOTC_ND", "nZ", "zN", "ND", "Fractal", "NCHW", "NC1HWC0", "C1HWNC0",
     "SCALEA_ND", "SCALEB_DN", "SCALEA_zZ", "SCALEB_nN"],
    ["dotA_ND", "dotB_ND", "dotC_ND", "nZ", "zN", "ND", "Fractal", "NCHW", "NC1HWC0", "C1HWNC0",
     "SCALEA_ND", "SCALEB_DN", "SCALEA_zZ", "SCALEB_nN"]>;
def DataLayoutAttr : HIVM_Attr<"DataLayout", "data_layout",
    (ins EnumParameter<DataLayoutEnum>:$data_layout, OptionalParameter<"BoolAttr">:$transpose,
         OptionalParameter<"DenseI64ArrayAttr">:$fractalSizes)> {
  let assemblyFormat = "`<` $data_layout (`,` struct($transpose, $fractalSizes)^)? `>`";
}

def TightlyCoupledBufferAttr : HIVM_Attr<"HIVMTightlyCoupledBuffer", "tightly_coupled_buffer",
                                         (ins OptionalParameter<"std::optional<int32_t>">:$id)>;
def RemainInL0CAttr : HIVM_Attr<"RemainInL0C", "remain_in_l0c", (ins "unsigned":$resultIndex)>;
def MemoryEffectEnum : HIVM_LowerEnum<"MemoryEffect", ["READ", "WRITE", "READ_WRITE"]>;
def MemoryEffectAttr : HIVM_Case<MemoryEffectEnum, "memory_effect">;
def AlignKindEnum : HIVM_LowerEnum<"AlignKind", ["ALIGN", "UNALIGNED", "UNKNOWN"]>;
def AlignKindAttr : HIVM_Case<AlignKindEnum, "align_kind">;
def AxisKindEnum : HIVM_LowerEnum<"AxisKind", ["FIRST", "MIDDLE", "LAST"]>;
def AxisKindAttr : HIVM_Case<AxisKindEnum, "axis_kind">;

// Cores, pipes and flags.

def PipeEnum : HIVM_Enum<"PIPE",
    ["PIPE_S", "PIPE_V", "PIPE_M", "PIPE_MTE1", "PIPE_MTE2", "PIPE_MTE3", "PIPE_ALL", "PIPE_MTE4",
     "PIPE_MTE5", "PIPE_V2", "PIPE_FIX", "VIRTUAL_PIPE_MTE2_L1A", "VIRTUAL_PIPE_MTE2_L1B",
     "PIPE_NUM", "PIPE_UNASSIGNED"]>;
def PipeAttr : HIVM_Attr<"Pipe", "pipe", (ins EnumParameter<PipeEnum>:$pipe)>;
def EventEnum : HIVM_Enum<"EVENT", !foreach(i, !range(8), "EVENT_ID" # i)>;
def EventAttr : HIVM_Attr<"Event", "event", (ins EnumParameter<EventEnum>:$event)>;

def TCoreTypeEnum : HIVM_Enum<"TCoreType", ["CUBE", "VECTOR", "CUBE_OR_VECTOR", "CUBE_AND_VECTOR"]>;
def TCoreTypeAttr : HIVM_Attr<"TCoreType", "tcore_type",
                              (ins EnumParameter<TCoreTypeEnum>:$tcoretype)>;
def TCoreTypeMarkerAttr : HIVM_Attr<"TCoreTypeMarker", "tcore_type_marker",
                                    (ins EnumParameter<TCoreTypeEnum>:$tcoretype)>;
def TFuncCoreTypeEnum : HIVM_Enum<"TFuncCoreType", ["AIC", "AIV", "MIX", "AIC_OR_AIV"]>;
def TFuncCoreTypeAttr : HIVM_Attr<"TFuncCoreType", "func_core_type",
                                  (ins EnumParameter<TFuncCoreTypeEnum>:$funcCoreType)>;
def TModuleCoreTypeEnum : HIVM_Enum<"TModuleCoreType", ["AIC", "AIV", "MIX"]>;
def TModuleCoreTypeAttr : HIVM_Attr<"TModuleCoreType", "module_core_type",
                                    (ins EnumParameter<TModuleCoreTypeEnum>:$moduleCoreType)>;

def UnitFlagEnum : HIVM_Enum<"UNIT_FLAG",
    ["DISABLED", "RESERVED", "ENABLED_WITHOUT_UPDATE", "ENABLED_WITH_UPDATE"]>;
def UnitFlagAttr : HIVM_Attr<"UnitFlag", "unit_flag", (ins EnumParameter<UnitFlagEnum>:$unit_flag)>;
def UnitFlagArrayAttr : TypedArrayAttrBase<UnitFlagAttr, "array of unit flag modes">;

def SyncBlockModeEnum : HIVM_Enum<"SyncBlockMode",
    ["ALL_CUBE", "ALL_VECTOR", "ALL_SUB_VECTOR", "BARRIER_CUBE", "BARRIER_VECTOR", "ALL"]>;
def SyncBlockModeAttr : HIVM_Attr<"SyncBlockMode", "sync_block_mode",
                                  (ins EnumParameter<SyncBlockModeEnum>:$sync_mode)>;
def SyncBlockInstrModeEnum : HIVM_Enum<"SyncBlockInstrMode",
    !foreach(scope, ["INTER_BLOCK", "INTER_SUBBLOCK", "INTRA_BLOCK"], scope # "_SYNCHRONIZATION")>;
def SyncBlockInstrModeAttr : HIVM_Case<SyncBlockInstrModeEnum, "sync_block_instr_mode">;

def SlotRoleEnum : HIVM_Enum<"SyncEventSlotMacroSync", ["wait", "set", "internal"]>;
def SyncEventSlotAttr : HIVM_Attr<"SyncEventSlot", "sync_event_slot",
    (ins "PipeAttr":$set_pipe, "PipeAttr":$wait_pipe, "SyncEventSlotMacroSync":$macro_sync,
         "EventAttr":$event)> {
  let assemblyFormat = ?;
  let hasCustomAssemblyFormat = 1;
}

defvar mapsLoops = [DeclareAttrInterfaceMethods<DeviceMappingAttrInterface>];
def BlockMappingAttr : HIVM_Attr<"HIVMBlockMapping", "block",
    (ins OptionalParameter<"std::optional<int32_t>">:$order), mapsLoops> {
  let assemblyFormat = "(`<` `linear_dim` `=` $order^ `>`)?";
}
def MappingIdEnum : HIVM_Enum<"MappingId", ["DimX"], ["x"]>;
def SubBlockMappingAttr : HIVM_Attr<"HIVMSubBlockMapping", "sub_block",
                                    (ins EnumParameter<MappingIdEnum>:$sub_block), mapsLoops>;

// Modes of transfers.

def PadModeEnum : HIVM_Enum<"PadMode", ["PadNull", "PadFirstElem", "PadValue"]>;
def PadModeAttr : HIVM_Attr<"PadMode", "padmode", (ins EnumParameter<PadModeEnum>:$padmode)>;
def PaddingOptionEnum : HIVM_Enum<"PaddingOption", ["PAD_ZERO", "PAD_NAN"], ["zero", "nan"]>;
def PaddingOptionAttr : HIVM_Case<PaddingOptionEnum, "padding_option">;
def AtomicKindEnum : HIVM_LowerEnum<"AtomicKind",
    ["NONE", "ADD", "MAX", "MIN", "AND", "OR", "XOR", "CAS", "XCHG", "UMAX", "UMIN"]>;
def AtomicKindAttr : HIVM_Case<AtomicKindEnum, "atomic_kind">;
def CacheModifierEnum : HIVM_LowerEnum<"CacheModifier",
                                       ["NONE", "CA", "CG", "WB", "CS", "WT", "CV"]>;
def CacheModifierAttr : HIVM_Case<CacheModifierEnum, "cache_modifier">;
def EvictionPolicyEnum : HIVM_Enum<"EvictionPolicy", ["EvictNormal", "EvictFirst", "EvictLast"]>;
def EvictionPolicyAttr : HIVM_Case<EvictionPolicyEnum, "eviction_policy">;
def DataCacheKindEnum : HIVM_LowerEnum<"DataCacheKind", ["ALL", "UB", "OUT", "ATOMIC"]>;
def DataCacheKindAttr : HIVM_Case<DataCacheKindEnum, "DataCacheKind">;
def DCCIModeEnum : HIVM_LowerEnum<"DCCIMode", ["SINGLE_CACHE_LINE", "ALL_CACHE_LINES"]>;
def DCCIModeAttr : HIVM_Case<DCCIModeEnum, "DCCIMode">;

def FixpipeDMAModeEnum : HIVM_Enum<"FixpipeDMAMode", ["NZ2ND", "NZ2DN", "NZ2NZ"],
                                   ["nz2nd", "nz2dn", "normal"]>;
def FixpipeDMAModeAttr : HIVM_Case<FixpipeDMAModeEnum, "dma_mode">;
def FixpipePreQuantModeEnum : HIVM_Enum<"FixpipePreQuantMode",
    ["NO_QUANT", "F322F16", "S322I8", "QF322F32_PRE", "F322BF16"]>;
def FixpipePreQuantModeAttr : HIVM_Case<FixpipePreQuantModeEnum, "fixpipe_pre_quant_mode">;
def FixpipePreReluModeEnum : HIVM_Enum<"FixpipePreReluMode",
    ["NO_RELU", "NORMAL_RELU", "LEAKY_RELU", "P_RELU"]>;
def FixpipePreReluModeAttr : HIVM_Case<FixpipePreReluModeEnum, "fixpipe_pre_relu_mode">;
def FixpipeDualDstModeEnum : HIVM_Enum<"FixpipeDualDstMode",
                                       ["NO_DUAL", "ROW_SPLIT", "COLUMN_SPLIT"]>;
def FixpipeDualDstModeAttr : HIVM_Case<FixpipeDualDstModeEnum, "fixpipe_dual_dst_mode">;
def FixpipeSubBlockEnum : HIVM_LowerEnum<"FixpipeSubBlock", ["SUB_BLOCK_0", "SUB_BLOCK_1"]>;
def FixpipeSubBlockAttr : HIVM_Case<FixpipeSubBlockEnum, "fixpipe_sub_block">;

// Modes of arithmetic.

def RoundModeEnum : HIVM_LowerEnum<"RoundMode",
    ["RINT", "ROUND", "FLOOR", "CEIL", "TRUNC", "ODD", "TRUNCWITHOVERFLOW"]>;
def RoundModeAttr : HIVM_Case<RoundModeEnum, "round_mode">;
def UnsignedModeEnum : HIVM_LowerEnum<"UnsignedMode", ["SI2SI", "SI2UI", "UI2SI", "UI2UI"]>;
def UnsignedModeAttr : HIVM_Case<UnsignedModeEnum, "unsigned_mode">;
def TypeFnEnum : HIVM_Enum<"TypeFn", ["cast_signed", "cast_unsigned", "bitcast"]>;
def TypeFnAttr : HIVM_Case<TypeFnEnum, "cast">;
def CompareModeEnum : HIVM_LowerEnum<"CompareMode", ["EQ", "NE", "LT", "GT", "GE", "LE"]>;
def CompareModeAttr : HIVM_Case<CompareModeEnum, "compare_mode">;
def ReduceOperationEnum : HIVM_Enum<"ReduceOperation",
    ["none", "sum", "prod", "max", "min", "max_with_index_left", "max_with_index_right",
     "min_with_index_left", "min_with_index_right", "max_with_index", "min_with_index", "any",
     "all", "xori", "ori", "andi"]>;
def ReduceOpAttr : HIVM_Attr<"ReduceOp", "reduce_op",
                             (ins EnumParameter<ReduceOperationEnum>:$reduce_op)>;
def DeinterleaveModeEnum : HIVM_Enum<"DeinterleaveMode",
                                     ["CHANNEL_0", "CHANNEL_1", "ALL_CHANNELS"]>;
def DeinterleaveModeAttr : HIVM_Case<DeinterleaveModeEnum, "deinterleave_mode">;
def DescaleModeEnum : HIVM_Enum<"DescaleMode",
                                ["DescaleNull", "DescalePerChannel", "DescalePerTensor"]>;
def DescaleModeAttr : HIVM_Case<DescaleModeEnum, "descale_mode">;

// What custom ops and modules say about code that is linked in.

def IteratorTypeEnum : HIVM_LowerEnum<"IteratorType",
    ["Parallel", "Broadcast", "Transpose", "Reduction", "Interleave", "Deinterleave", "Inverse",
     "Pad", "Concat", "Gather", "Cumulative", "Opaque"]>;
def IteratorTypeAttr : HIVM_Case<IteratorTypeEnum, "iterator_type">;
def VFModeEnum : HIVM_Enum<"VFMode", ["SIMD", "SIMT", "MIX"]>;
def VFModeAttr : HIVM_Case<VFModeEnum, "vf_mode">;
def InlineModeEnum : HIVM_Enum<"InlineMode", ["AlwaysInline", "NoInline"],
                               ["always_inline", "no_inline"]>;
def InlineModeAttr : HIVM_Case<InlineModeEnum, "inline_mode">;
foreach part = ["AIC", "AIV", "MIX_AIC", "MIX_AIV", "HOST"] in
  def part # BitcodeAttr : HIVM_Attr<part # "_BITCODE", !tolower(part) # "_bitcode",
                                     (ins "StringAttr":$path)>;

// Markers. The `name` of each, such as "hivm.multi_buffer", is also the key of an attribute.
class HIVM_Marker<string name, string spelling> : AttrDef<HIVM_Dialect, name> {
  let mnemonic = spelling;
}
def SkipStrideAlignAttr : HIVM_Marker<"SkipStrideAlignForVLoad", "skip_stride_align_for_vload">;
def PartOfMixAttr : HIVM_Marker<"TPartOfMix", "part_of_mix">;
def MultiBufferAttr : HIVM_Marker<"MultiBuffer", "multi_buffer">;
def ParallelLoopAttr : HIVM_Marker<"ParallelLoop", "parallel_loop">;
def VectorFunctionAttr : HIVM_Marker<"VectorFunction", "vector_function">;
def StorageAlignedAttr : HIVM_Marker<"StorageAligned", "storage_aligned">;

#endif
