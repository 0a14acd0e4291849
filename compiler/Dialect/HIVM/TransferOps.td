// Ops that move data between memories.
include "compiler/Dialect/HIVM/Base.td"

class HIVM_TransferOp<string mnemonic, dag more, list<Trait> traits = []>
    : HIVM_DataOp<mnemonic, traits> {
  let arguments = !con((ins Tile:$src, Tile:$dst), more);
  let results = (outs Optional<AnyRankedTensor>:$result_tensor);
  let builders = [OpBuilder<(ins "Value":$src, "Value":$dst)>];
}
class ReturnsTensor { string text = Returns<"result_tensor">.text; }
defvar Groups = TypedArrayAttrBase<I64ArrayAttr, "groups of axes">;

def LoadOp : HIVM_TransferOp<"load",
    (ins OptionalAttr<PadModeAttr>:$pad_mode, Optional<AnyType>:$pad_value,
         Optional<Index>:$left_padding_num, Optional<AnyType>:$right_padding_num,
         Switch<"false">:$init_out_buffer, Optional<AnyType>:$init_condition,
         Switch<"false">:$may_implicit_transpose_with_last_axis,
         OptionalAttr<EvictionPolicyAttr>:$eviction_policy, OptionalAttr<TCoreTypeAttr>:$tcoretype),
    [AttrSizedOperandSegments]> {
  let summary = "Copies from GM to the chip";
  let description = [{
    Padding is written outside `dst`: `left_padding_num` elements before each row, and the rest of
    its last 32 bytes. With `init_out_buffer`, and if `init_condition` holds, the whole allocation
    behind `dst` is first filled with `pad_value`.
  }];
  let assemblyFormat = InsOuts<>.text # "attr-dict" # MaybeAttr<"pad_mode">.text #
      MaybeValue<"pad_value">.text # MaybeValue<"left_padding_num">.text #
      MaybeAttr<"init_out_buffer">.text # MaybeValue<"right_padding_num">.text #
      MaybeValue<"init_condition">.text # MaybeAttr<"may_implicit_transpose_with_last_axis">.text #
      MaybeAttr<"eviction_policy">.text # MaybeAttr<"core_type", "tcoretype">.text #
      ReturnsTensor<>.text;
}

def StoreOp : HIVM_TransferOp<"store",
    (ins OptionalAttr<AtomicKindAttr>:$atomic_kind,
         Switch<"false">:$may_implicit_transpose_with_last_axis)> {
  let summary = "Copies from the chip to GM";
  let assemblyFormat =
      InsOuts<>.text # "attr-dict" # MaybeAttr<"atomic", "atomic_kind">.text # ReturnsTensor<>.text;
  let methods = [{
    bool isAtomic() { return getAtomicKind().value_or(AtomicKind::NONE) != AtomicKind::NONE; }
  }];
}

def CopyOp : HIVM_TransferOp<"copy",
    (ins OptionalAttr<PadModeAttr>:$pad_mode, Optional<AnyType>:$pad_value,
         OptionalAttr<Groups>:$collapse_reassociation)> {
  let summary = "Copies within the chip";
  let assemblyFormat = InsOuts<>.text # "attr-dict" # MaybeAttr<"pad_mode">.text #
      MaybeValue<"pad_value">.text # MaybeAttr<"collapse_reassociation">.text #
      ReturnsTensor<>.text;
}

def FixpipeOp : HIVM_TransferOp<"fixpipe",
    (ins Variadic<I1>:$unit_flag_cond, Mode<FixpipeDMAModeAttr, "FixpipeDMAMode::NZ2NZ">:$dma_mode,
         Mode<FixpipeDualDstModeAttr, "FixpipeDualDstMode::NO_DUAL">:$dual_dst_mode,
         Mode<FixpipeSubBlockAttr, "FixpipeSubBlock::SUB_BLOCK_0">:$sub_block_idx,
         Mode<FixpipePreQuantModeAttr, "FixpipePreQuantMode::NO_QUANT">:$pre_quant,
         Mode<FixpipePreReluModeAttr, "FixpipePreReluMode::NO_RELU">:$pre_relu,
         Switch<"false">:$channel_split, Switch<"true">:$c0_pad_en,
         Optional<AnyFloat>:$quant_scale, OptionalAttr<UnitFlagArrayAttr>:$unit_flag_mode,
         OptionalAttr<I64Attr>:$unit_flag_group_id),
    [AttrSizedOperandSegments]> {
  let summary = "Moves an accumulator out of L0C, with scaling, ReLU and conversion on the way";
  let description = "The short builder gives a row-major result, converted to the type of `dst`.";
  let assemblyFormat = "`` custom<FixpipeModes>(attr-dict)" # InsOuts<>.text #
      MaybeValue<"quant_scale">.text # MaybeAttr<"dual_dst_mode">.text # MaybeUnitFlag<>.text #
      ReturnsTensor<>.text;
}

def ND2NZOp : HIVM_TransferOp<"nd2nz",
    (ins UnitAttr:$dst_continuous, Switch<"false">:$init_out_buffer, Optional<AnyType>:$pad_value,
         Optional<AnyType>:$init_condition),
    [AttrSizedOperandSegments]> {
  let summary = "Loads a matrix from GM into fractals in L1";
  let assemblyFormat = "attr-dict" # InsOuts<>.text # MaybeAttr<"init_out_buffer">.text #
      MaybeValue<"pad_value">.text # MaybeValue<"init_condition">.text # ReturnsTensor<>.text;
}

let assemblyFormat = "attr-dict" # InsOuts<>.text # ReturnsTensor<>.text in {
  def NZ2NDOp : HIVM_TransferOp<"nz2nd", (ins)> {
    let summary = "Stores fractals from L1 as a matrix in GM";
  }
  def L12UBOp : HIVM_TransferOp<"l12ub", (ins)> {
    let summary = "Moves fractals from L1 to a matrix in UB";
  }
}

// Atomics change GM even where their operands are tensors.
class HIVM_AtomicOp<string mnemonic, dag operands, string format>
    : HIVM_Op<mnemonic, [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let arguments = operands;
  let results = (outs Optional<AnyRankedTensor>:$result_tensor);
  let assemblyFormat = "attr-dict" # InsOuts<>.text # format # ReturnsTensor<>.text;
}
def AtomicCasOp : HIVM_AtomicOp<"atomic_cas", (ins Variadic<Tile>:$src, Tile:$dst), ""> {
  let summary = "Where `dst` equals the first source, stores the second";
  let hasVerifier = 1;
}
def AtomicXchgOp : HIVM_AtomicOp<"atomic_xchg", (ins AnyType:$src, Tile:$dst, Optional<Tile>:$mask),
                                 MaybeGroup<"mask">.text> {
  let summary = "Exchanges `src` and `dst`";
}
def AtomicRMWOp : HIVM_AtomicOp<"atomic_rmw",
                                (ins AnyType:$src, Tile:$dst, AtomicKindAttr:$atomic_kind),
                                "`atomic_kind` `=` $atomic_kind"> {
  let summary = "Combines `src` into `dst`, and may return what was there";
}
