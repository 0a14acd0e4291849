// Ops of the vector unit that combine or rearrange elements.
include "compiler/Dialect/HIVM/Base.td"

class HIVM_VectorOp<string mnemonic, dag operands, string format, list<Trait> traits = []>
    : HIVM_DataOp<mnemonic, traits> {
  let arguments = operands;
  let results = (outs Variadic<AnyRankedTensor>:$result);
  let assemblyFormat = format # Returns<"result">.text;
}
defvar Scratch = Optional<AnyMemRef>;
class Plain { string text = "attr-dict" # InsOuts<>.text; }
defvar segmentsAndScratch = [AttrSizedOperandSegments, ScratchOpInterface];

def VBrcOp : HIVM_VectorOp<"vbrc",
    (ins AnyType:$src, Tile:$dst, Scratch:$temp_buffer, Axes:$broadcast_dims),
    Plain<>.text # MaybeScratch<>.text # MaybeAttr<"broadcast_dims">.text, [ScratchOpInterface]> {
  let summary = "Fills with a scalar, or repeats a tile along axes on which its extent is 1";
  let builders = [OpBuilder<(ins "Value":$src, "Value":$dst,
                                 CArg<"ArrayRef<int64_t>", "{}">:$axes)>];
}

def VReduceOp : HIVM_VectorOp<"vreduce",
    (ins Tile:$src, Variadic<Tile>:$dst, Scratch:$temp_buffer, ReduceOpAttr:$arith,
         Switch<"false">:$unsigned_src, Switch<"true">:$tie_break_left,
         DenseI64ArrayAttr:$reduce_dims, Optional<Tile>:$indices),
    "attr-dict $arith" # Group<"ins", "src">.text # MaybeGroup<"indices">.text #
        Group<"outs", "dst">.text # MaybeScratch<>.text # MaybeAttr<"unsigned_src">.text #
        MaybeAttr<"tie_break_left">.text # "`reduce_dims` `=` $reduce_dims",
    segmentsAndScratch> {
  let summary = "Folds axes down to extent 1, starting from the identity and not from `dst`";
  let builders = [OpBuilder<(ins "Value":$src, "ValueRange":$dst, "ReduceOperation":$kind,
                                 "ArrayRef<int64_t>":$axes)>];
  let methods = [{
    /// Whether a second destination takes the position of the winner.
    bool isWithIndex();
    /// Whether the last of several equal winners is taken.
    bool takesLast();
  }];
}

def VTransposeOp : HIVM_VectorOp<"vtranspose",
    (ins Tile:$src, Tile:$dst, Scratch:$temp_buffer, Axes:$permutation,
         Switch<"false">:$disable_align),
    Plain<>.text # MaybeScratch<>.text # MaybeAttr<"permutation">.text #
        MaybeAttr<"disable_align">.text,
    [ScratchOpInterface]> {
  let summary = "Axis i of `dst` is axis `permutation[i]` of `src`";
  let builders = [OpBuilder<(ins "Value":$src, "Value":$dst, "ArrayRef<int64_t>":$permutation)>];
}

def VArangeOp : HIVM_VectorOp<"varange",
    (ins Tile:$dst, Optional<Index>:$offset, Variadic<Index>:$strides),
    "attr-dict (`offset` `[` $offset^ `]`)? `strides` `[` $strides `]`" # Group<"outs", "dst">.text,
    [AttrSizedOperandSegments]> {
  let summary = "Each element is `offset` plus the sum of its indices times `strides`";
}

def VInterleaveOp : HIVM_VectorOp<"vinterleave",
    (ins Variadic<Tile>:$src, Tile:$dst, Scratch:$temp_buffer,
         DefaultValuedAttr<I64Attr, "2">:$interleave_channel_nums),
    Plain<>.text # "`interleave_channel_nums` `=` $interleave_channel_nums" # MaybeScratch<>.text,
    segmentsAndScratch> {
  let summary = "Takes elements from each source in turn, along the last axis";
}

def VDeinterleaveOp : HIVM_VectorOp<"vdeinterleave",
    (ins Tile:$src, Variadic<Tile>:$dst, Mode<I64Attr, "2">:$channel_num,
         Mode<DeinterleaveModeAttr, "DeinterleaveMode::ALL_CHANNELS">:$index_mode),
    Plain<>.text # MaybeAttr<"channel_num">.text # MaybeAttr<"index_mode">.text> {
  let summary = "Deals the last axis out to channels, and keeps one or all of them";
}

def VFlipOp : HIVM_VectorOp<"vflip", (ins Tile:$src, Tile:$dst, I64Attr:$flip_axis),
                            Plain<>.text # "`flip_axis` `=` $flip_axis">;

def VMulextendedOp : HIVM_VectorOp<"vmulextended",
    (ins Variadic<Tile>:$src, Variadic<Tile>:$dst, Scratch:$temp_buffer),
    Plain<>.text # MaybeScratch<>.text, segmentsAndScratch> {
  let summary = "Both halves of a double-width product";
}

def VPadOp : HIVM_VectorOp<"vpad",
    (ins Tile:$src, Tile:$dst, AnyType:$pad_value, Variadic<Index>:$low, Variadic<Index>:$high,
         DenseI64ArrayAttr:$static_low, DenseI64ArrayAttr:$static_high),
    Plain<>.text # [{
      `low` `` custom<DynamicIndexList>($low, $static_low)
      `high` `` custom<DynamicIndexList>($high, $static_high) `pad_value`
    }] # Typed<"pad_value">.text,
    [AttrSizedOperandSegments]>;

def VConcatOp : HIVM_VectorOp<"vconcat", (ins I64Attr:$dim, Variadic<Tile>:$src, Tile:$dst),
                              "`dim` `(` $dim `)`" # Plain<>.text>;

def VGatherOp : HIVM_VectorOp<"vgather",
    (ins Tile:$src, Tile:$indices, Tile:$dst, Scratch:$temp_buffer,
         OptionalAttr<I64Attr>:$gather_axis),
    "attr-dict" # Group<"ins", "src">.text # Group<"indices", "indices">.text #
        Group<"outs", "dst">.text # MaybeScratch<>.text # MaybeAttr<"gather_axis">.text,
    [ScratchOpInterface]> {
  let summary = "Takes the position on one axis, by default the last, from `indices`";
}

def VGatherMaskOp : HIVM_VectorOp<"vgathermask", (ins Tile:$src, Tile:$mask, Variadic<Tile>:$dst),
    "attr-dict" # Group<"ins", "src">.text # Group<"mask", "mask">.text #
        Group<"outs", "dst">.text> {
  let summary = "Packs the elements whose mask is set, and counts them";
}

class HIVM_ScanOp<string mnemonic, dag modes = (ins)> : HIVM_VectorOp<mnemonic,
    !con((ins Tile:$src, Tile:$dst, Scratch:$temp_buffer, DenseI64ArrayAttr:$cum_dims,
              DefaultValuedAttr<BoolAttr, "false">:$reverse), modes),
    Plain<>.text # MaybeScratch<>.text # "`cum_dims` `=` $cum_dims `reverse` `=` $reverse",
    [ScratchOpInterface]> {
  let extraClassDefinition = [{
    LogicalResult $cppClass::verify() {
      return verifyScan(*this, getSrc(), getDst(), getCumDims());
    }
  }];
}
def VCumsumOp : HIVM_ScanOp<"vcumsum">;
def VCumprodOp : HIVM_ScanOp<"vcumprod">;
def VCummaxOp : HIVM_ScanOp<"vcummax", (ins Switch<"true">:$propagate_nan)>;
def VCumminOp : HIVM_ScanOp<"vcummin", (ins Switch<"true">:$propagate_nan)>;

def VSortOp : HIVM_VectorOp<"vsort",
    (ins Tile:$src, Variadic<Tile>:$dst, Scratch:$temp_buffer,
         DefaultValuedAttr<BoolAttr, "false">:$descending,
         DefaultValuedAttr<I64Attr, "-1">:$sort_axis),
    Plain<>.text # "`descending` `=` $descending `sort_axis` `=` $sort_axis" # MaybeScratch<>.text,
    segmentsAndScratch> {
  let summary = "Sorts along an axis. A second destination takes the original positions";
}
