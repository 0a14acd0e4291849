// Ops that ask or set the state of a core, and ops that give a view of memory.
include "compiler/Dialect/HIVM/Base.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/ViewLikeInterface.td"

class HIVM_QueryOp<string mnemonic, list<Trait> traits = [Pure]> : HIVM_Op<mnemonic, traits> {
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict `->` type($result)";
}
def GetBlockIdxOp : HIVM_QueryOp<"get_block_idx">;
def GetBlockNumOp : HIVM_QueryOp<"get_block_num">;
def GetSubBlockIdxOp : HIVM_QueryOp<"get_sub_block_idx">;
def GetSubBlockNumOp : HIVM_QueryOp<"get_sub_block_num">;
def GetSysCntOp : HIVM_QueryOp<"get_sys_cnt", []>;
def MultiBufferCounterOp : HIVM_QueryOp<"multi_buffer_counter", []>;

class HIVM_BareOp<string mnemonic> : HIVM_Op<mnemonic> { let assemblyFormat = "attr-dict"; }
def SetMaskNormOp : HIVM_BareOp<"set_mask_norm">;
def InitDebugOp : HIVM_BareOp<"init_debug">;
def FinishDebugOp : HIVM_BareOp<"finish_debug">;

def AnchorOp : HIVM_BareOp<"anchor"> {
  let summary = "Names a place that the two halves of a mixed kernel have in common";
  let arguments = (ins I64Attr:$id, OptionalAttr<TCoreTypeAttr>:$tcore_type);
}

def SetFFTSBaseAddrOp : HIVM_Op<"set_ffts_base_addr"> {
  let arguments = (ins I64:$ffts_base_addr);
  let assemblyFormat = "attr-dict $ffts_base_addr";
}

def SetAtomicOp : HIVM_Op<"set_atomic"> {
  let summary = "Makes later writes to GM atomic, until it is set to `none`";
  let arguments = (ins AtomicKindAttr:$kind, OptionalAttr<TypeAttr>:$type);
  let assemblyFormat = "`kind` `=` $kind (`[` `type` `=` $type^ `]`)? attr-dict";
}

def SetCtrlOp : HIVM_Op<"set_ctrl"> {
  let summary = "Sets one bit of the control register";
  let arguments = (ins BoolAttr:$enable, I64Attr:$idx);
  let assemblyFormat = "$enable `at` `ctrl` `` `[` $idx `]` attr-dict";
}

def DCCIOp : HIVM_Op<"dcci"> {
  let summary = "Writes back and invalidates the scalar unit's data cache";
  let arguments = (ins DCCIModeAttr:$mode, DataCacheKindAttr:$dataCacheKind,
                       Optional<AnyMemRef>:$ptr);
  let assemblyFormat = "attr-dict `(` $mode `,` $dataCacheKind (`,` $ptr^ `:` type($ptr))? `)`";
}

def DebugOp : HIVM_Op<"debug", [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Prints or asserts a value, as `debugtype` says";
  let arguments = (ins StrAttr:$debugtype, StrAttr:$prefix, BoolAttr:$hex, AnyType:$arg,
                       OptionalAttr<TCoreTypeAttr>:$tcoretype,
                       OptionalAttr<AddressSpaceAttr>:$memscope);
  let assemblyFormat = "attr-dict" # Typed<"arg">.text;
}

def PointerCastOp : HIVM_Op<"pointer_cast", [AttrSizedOperandSegments]> {
  let summary = "A buffer at a byte address. With several, the enclosing loop takes them in turn";
  let arguments = (ins Variadic<I64>:$addrs, Variadic<Index>:$dynamicSizes);
  let results = (outs Res<AnyMemRef, "", [MemAlloc]>:$result);
  let assemblyFormat = "`(` $addrs `)` (`[` $dynamicSizes^ `]`)? attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def BitcastOp : HIVM_Op<"bitcast", [Pure, ViewLikeOpInterface]> {
  let summary = "The same bits as another element type of the same width";
  let arguments = (ins AnyType:$src);
  let results = (outs AnyType:$result);
  let assemblyFormat = Typed<"src">.text # "`->` type($result) attr-dict";
  let extraClassDeclaration = "Value getViewSource() { return getSrc(); }";
  let hasVerifier = 1;
}

def ConvertLayoutOp : HIVM_Op<"convert_layout", [Pure, ViewLikeOpInterface]> {
  let summary = "The same matrix in another layout";
  let arguments = (ins Tile:$source, DataLayoutAttr:$srcLayout, DataLayoutAttr:$dstLayout,
                       DenseI64ArrayAttr:$static_output_shape, Variadic<Index>:$output_shape);
  let results = (outs Tile:$result);
  let assemblyFormat = [{
    $source `output_shape` custom<DynamicIndexList>($output_shape, $static_output_shape) attr-dict
    `:` `(` type($source) `)` `->` type($result)
  }];
  let extraClassDeclaration = "Value getViewSource() { return getSource(); }";
  let hasVerifier = 1;
}
