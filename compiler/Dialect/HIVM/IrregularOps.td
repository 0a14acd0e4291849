// Accesses to GM at computed positions, which the Ascend 950 does one thread to an element.
include "compiler/Dialect/HIVM/Base.td"

defvar Word = AnyTypeOf<[I32, I64]>;
defvar Words = Variadic<Word>;
defvar equalLists = [SameVariadicOperandSize];

class List<string name> { string text = " `[` " # Typed<name>.text # " `]` "; }
class Next<string name> { string text = " (`,` $" # name # "^ `:` type($" # name # "))? "; }
class Ins<list<string> singles, list<string> lists = [], string tail = ""> {
  string text = "`ins` `(`" # !interleave(!listconcat(!foreach(n, singles, Typed<n>.text),
                                                      !foreach(n, lists, List<n>.text)), "`,`") #
                tail # "`)`";
}
class Outs<string name = "dst"> { string text = Group<"outs", name>.text; }
class Walk {
  string text = "`strides` `(`" # List<"stride">.text # "`)` `numels` `(`" # List<"numel">.text #
                "`)`";
}

class HIVM_GatherOp<string mnemonic, dag operands, string format, list<Trait> traits = [],
                    string destination = "Dst"> : HIVM_DataOp<mnemonic, traits, destination> {
  let arguments = operands;
  let results = (outs Optional<AnyRankedTensor>:$result);
  let assemblyFormat = format # "attr-dict" # Returns<"result">.text;
  let hasVerifier = 0;
}

class HIVM_ScatterOp<string mnemonic, dag operands, string format, list<Trait> traits = []>
    : HIVM_GatherOp<mnemonic, operands, format, traits> {
  let results = (outs);
  let assemblyFormat = format # "attr-dict";
}

defvar Hints = (ins OptionalAttr<CacheModifierAttr>:$cache,
                    OptionalAttr<EvictionPolicyAttr>:$evict);

def GatherLoadOp : HIVM_GatherOp<"gather_load",
    !con((ins AnyMemRef:$base, Tile:$indices, Word:$burst_len, Optional<Tile>:$mask,
              Optional<AnyType>:$other, Tile:$dst, OptionalAttr<BoolAttr>:$isVolatile), Hints),
    Ins<["base", "indices", "burst_len"], [], Next<"mask">.text # Next<"other">.text>.text #
        Outs<>.text,
    [AttrSizedOperandSegments, AllElementTypesMatch<["base", "dst"]>,
     AllShapesMatch<["indices", "dst"]>]>;

def ScatterStoreOp : HIVM_GatherOp<"scatter_store",
    !con((ins Tile:$indices, Tile:$data, Word:$burst_len, Optional<Tile>:$mask, Tile:$base), Hints),
    Ins<["indices", "data", "burst_len"], [], Next<"mask">.text>.text # Outs<"base">.text,
    [AllElementTypesMatch<["base", "data"]>, AllShapesMatch<["indices", "data"]>], "Base">;

def IndirectLoadOp : HIVM_GatherOp<"indirect_load",
    (ins AnyMemRef:$src, Tile:$offsets, Tile:$dst, Optional<Tile>:$mask, Optional<Tile>:$other,
         Switch<"true">:$isVolatile),
    Ins<["src", "offsets"], [], Next<"mask">.text # Next<"other">.text>.text # Outs<>.text,
    [AttrSizedOperandSegments, AllElementTypesMatch<["src", "dst"]>]>;

def IndirectStoreOp : HIVM_ScatterOp<"indirect_store",
    (ins AnyMemRef:$dst, Tile:$offsets, Tile:$src, Optional<Tile>:$mask),
    Ins<["src", "offsets"], [], Next<"mask">.text>.text # Outs<>.text,
    [AllElementTypesMatch<["src", "dst"]>]>;

def StrideLoadOp : HIVM_GatherOp<"stride_load",
    (ins AnyMemRef:$src, Tile:$dst, Word:$offset, AnyType:$other, Words:$stride, Words:$numel),
    InsOuts<>.text # Group<"offset", "offset">.text # Group<"other", "other">.text # Walk<>.text,
    equalLists>;

def StrideStoreOp : HIVM_ScatterOp<"stride_store",
    (ins AnyMemRef:$dst, Tile:$src, Word:$offset, Words:$stride, Words:$numel),
    InsOuts<>.text # Group<"offset", "offset">.text # Walk<>.text, equalLists>;

def EmbeddingGatherOp : HIVM_GatherOp<"embedding_gather",
    (ins AnyMemRef:$src, Tile:$index, Tile:$dst, Word:$bound, Words:$offsets, Words:$numels),
    Ins<["src", "index", "bound"], ["offsets", "numels"]>.text # Outs<>.text,
    [AttrSizedOperandSegments]>;

def GatherTOp : HIVM_GatherOp<"gatherT",
    (ins AnyMemRef:$src, Tile:$index, Tile:$dst, Word:$bound, Word:$dim, Words:$src_stride,
         Words:$index_shape, Words:$offsets),
    Ins<["src", "index", "bound", "dim"], ["src_stride", "index_shape", "offsets"]>.text #
        Outs<>.text,
    [AttrSizedOperandSegments]>;

def IndexPutOp : HIVM_ScatterOp<"index_put",
    (ins AnyMemRef:$dst, Tile:$index, Tile:$value, Word:$scatter_dim, Word:$bound,
         Words:$end_offset, Words:$start_offset, Words:$dst_stride),
    Ins<["dst", "index", "value", "scatter_dim", "bound"],
        ["end_offset", "start_offset", "dst_stride"]>.text,
    [AttrSizedOperandSegments]>;

def ScatterTOp : HIVM_ScatterOp<"scatterT",
    (ins AnyMemRef:$dst, Tile:$value, Tile:$index_tile, Word:$index_boundary, Word:$dim,
         Words:$dst_stride, Words:$index_shape, Words:$offsets),
    Ins<["dst", "value", "index_tile", "index_boundary", "dim"],
        ["dst_stride", "index_shape", "offsets"]>.text,
    [AttrSizedOperandSegments]>;

def LocalLoadOp : HIVM_Op<"local_load"> {
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$addr);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = Ins<["addr"]>.text # "attr-dict `->` type($result)";
}

def LocalStoreOp : HIVM_Op<"local_store"> {
  let arguments = (ins Arg<AnyMemRef, "", [MemWrite]>:$addr, AnyRankedTensor:$data);
  let assemblyFormat = Ins<["addr", "data"]>.text # "attr-dict";
}

def LoadScalarOp : HIVM_Op<"load_scalar"> {
  let summary = "Reads through an LLVM pointer";
  let arguments = (ins AnyType:$addr);
  let results = (outs AnyTypeOf<[AnyInteger, AnyFloat]>:$result);
  let assemblyFormat = "attr-dict" # Typed<"addr">.text # "`->` type($result)";
}
