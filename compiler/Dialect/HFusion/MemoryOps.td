// Atomic and irregular accesses to global memory. Part of Ops.td.

class AtomicOp<string mnemonic, string meaning, string suffix, string written = "MutableOperandRange(getDstMutable())">
    : BufferOp<mnemonic, meaning, written, "true", [SameOperandsAndResultRank]> {
  let results = (outs Optional<Ranked>:$output);
  let assemblyFormat = "attr-dict" # Group<"ins", "input">.text # Group<"outs", "dst">.text #
      suffix # " (`->` type($output)^)?";
}

def AtomicCasOp : AtomicOp<"atomic_cas", "Stores the second input where `dst` equals the first", ""> {
  let arguments = (ins Variadic<Ranked>:$input, Ranked:$dst);
}

def AtomicXchgOp : AtomicOp<"atomic_xchg", "Swaps `input` and `dst`",
    "(`mask` `(` $mask^ `:` type($mask) `)`)?", "MutableOperandRange(*this, 0, 2)"> {
  let arguments = (ins Ranked:$input, Ranked:$dst, Optional<Ranked>:$mask);
}

def AtomicRMWOp : AtomicOp<"atomic_rmw", "Combines `input` into `dst` and gives the old contents",
                           "`atomic_kind` `=` $atomic_kind"> {
  let arguments = (ins Ranked:$input, Ranked:$dst, AtomicKindAttr:$atomic_kind);
}

defvar Hints = (ins OptionalAttr<CacheModifierAttr>:$cache, OptionalAttr<EvictionPolicyAttr>:$evict);
defvar Mask = RankedTensorOf<[I1, I8]>;
class OutsDst { string text = Group<"outs", "dst">.text; }
class OptionalResult { string text = "attr-dict (`->` type($result)^)?"; }
class StrideLists { string text = "`strides` `(`" # Bracketed<"stride">.text # "`)` `numels` `(`" #
    Bracketed<"numel">.text # "`)` "; }

def GatherLoadOp : DestinationOp<"gather_load", "`base` at `indices` where `mask` holds, else `other`",
    "Dst", "false", [SameVariadicOperandSize, AllElementTypesMatch<["base", "dst"]>]> {
  let arguments = !con((ins AnyMemRef:$base, Indices:$indices, Word:$burst_len, Optional<Mask>:$mask,
                            Optional<AnyRankedTensor>:$other, Ranked:$dst),
                       Hints, (ins OptionalAttr<BoolAttr>:$isVolatile));
  let results = (outs Optional<AnyRankedTensor>:$result);
  let assemblyFormat = Inputs<["base", "indices", "burst_len"], [],
      Trailing<"mask">.text # Trailing<"other">.text>.text # OutsDst<>.text # OptionalResult<>.text;
}

def ScatterStoreOp : DestinationOp<"scatter_store", "Puts `data` at `indices` where `mask` holds",
                                   "Base", "false", [AllElementTypesMatch<["base", "data"]>]> {
  let arguments = !con((ins Indices:$indices, AnyRankedTensor:$data, Word:$burst_len,
                            Optional<Mask>:$mask, Ranked:$base), Hints);
  let results = (outs Optional<AnyRankedTensor>:$result);
  let assemblyFormat = Inputs<["indices", "data", "burst_len"], [], Trailing<"mask">.text>.text #
      Group<"outs", "base">.text # OptionalResult<>.text;
}

// Gives a tensor of the type of `dst`, read from the memref `src`.
class ReadOp<string mnemonic, string meaning, string format, list<Trait> traits>
    : BufferOp<mnemonic, meaning, "{}", "false", [AllElementTypesMatch<["src", "dst"]>] # traits> {
  let results = (outs Optional<AnyRankedTensor>:$result);
  let assemblyFormat = format # OptionalResult<>.text;
}

def IndirectLoadOp : ReadOp<"indirect_load", "`src` at `offsets` where `mask` holds, else `other`",
    Inputs<["src", "offsets", "mask", "other"]>.text # OutsDst<>.text,
    [AllShapesMatch<["offsets", "dst", "mask", "other"]>]> {
  let arguments = (ins AnyMemRef:$src, Indices:$offsets, AnyRankedTensor:$dst, Mask:$mask,
                       AnyRankedTensor:$other, Flag<"true">:$isVolatile);
}

def StrideLoadOp : ReadOp<"stride_load", "A strided window of `src`, padded with `other`",
    Inputs<["src"]>.text # OutsDst<>.text # Group<"offset", "offset">.text # Group<"other", "other">.text #
    StrideLists<>.text, [SameVariadicOperandSize]> {
  let arguments = (ins AnyMemRef:$src, AnyRankedTensor:$dst, Word:$offset, AnyType:$other,
                       Variadic<Word>:$stride, Variadic<Word>:$numel);
}

def EmbeddingGatherOp : ReadOp<"embedding_gather", "The rows of a table that `index` names",
    Inputs<["src", "index", "bound"], ["offsets", "numels"]>.text # OutsDst<>.text,
    [SameVariadicOperandSize]> {
  let arguments = (ins AnyMemRef:$src, AnyRankedTensor:$index, AnyRankedTensor:$dst, Word:$bound,
                       Variadic<Word>:$offsets, Variadic<Word>:$numels);
}

def GatherTOp : ReadOp<"gatherT", "Gathers along axis `dim` of a strided array",
    Inputs<["src", "index", "bound", "dim"], ["src_stride", "index_shape", "offsets"]>.text # OutsDst<>.text,
    [SameVariadicOperandSize]> {
  let arguments = (ins AnyMemRef:$src, AnyRankedTensor:$index, AnyRankedTensor:$dst, Word:$bound,
      Word:$dim, Variadic<Word>:$src_stride, Variadic<Word>:$index_shape, Variadic<Word>:$offsets);
}

// Writes part of the memref `dst`.
class WriteOp<string mnemonic, string meaning, string format, list<Trait> traits>
    : BufferOp<mnemonic, meaning, "MutableOperandRange(getDstMutable())", "false", traits> {
  let assemblyFormat = format # "attr-dict";
}

def IndirectStoreOp : WriteOp<"indirect_store", "Puts `src` at `offsets` where `mask` holds",
    Inputs<["src", "offsets"], [], Trailing<"mask">.text>.text # OutsDst<>.text,
    [AllShapesMatch<["offsets", "src"]>, AllElementTypesMatch<["src", "dst"]>]> {
  let arguments = (ins AnyMemRef:$dst, Indices:$offsets, AnyRankedTensor:$src, Optional<Mask>:$mask);
}

def StrideStoreOp : WriteOp<"stride_store", "Puts `src` in a strided window",
    Inputs<["src"]>.text # OutsDst<>.text # Group<"offset", "offset">.text # StrideLists<>.text,
    [SameVariadicOperandSize, AllElementTypesMatch<["src", "dst"]>]> {
  let arguments = (ins AnyMemRef:$dst, AnyRankedTensor:$src, Word:$offset, Variadic<Word>:$stride,
                       Variadic<Word>:$numel);
}

def IndexPutOp : WriteOp<"index_put", "Puts slices of `value` at the positions in `index`",
    Inputs<["dst", "index", "value", "scatter_dim", "bound"],
           ["end_offset", "start_offset", "dst_stride"]>.text, [SameVariadicOperandSize]> {
  let arguments = (ins AnyMemRef:$dst, AnyRankedTensor:$index, AnyRankedTensor:$value,
      Word:$scatter_dim, Word:$bound, Variadic<Word>:$end_offset, Variadic<Word>:$start_offset,
      Variadic<Word>:$dst_stride);
}

def ScatterTOp : WriteOp<"scatterT", "Scatters along axis `dim` of a strided array",
    Inputs<["dst", "value", "index_tile", "index_boundary", "dim"],
           ["dst_stride", "index_shape", "offsets"]>.text, [AttrSizedOperandSegments]> {
  let arguments = (ins AnyMemRef:$dst, AnyRankedTensor:$value, AnyRankedTensor:$index_tile,
      Word:$index_boundary, Word:$dim, Variadic<Word>:$dst_stride, Variadic<Word>:$index_shape,
      Variadic<Word>:$offsets);
}
