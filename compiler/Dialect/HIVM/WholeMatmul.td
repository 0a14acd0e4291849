// What `matmul` and its fused relatives share.
#ifndef FOOTHILL_HIVM_WHOLE_MATMUL
#define FOOTHILL_HIVM_WHOLE_MATMUL

include "compiler/Dialect/HIVM/Base.td"

class Factors { string text = "`ins` `(` $a `,` $b `:` type($a) `,` type($b) `)`"; }

class HIVM_WholeMatmulOp<string mnemonic, dag inputs, dag parameters, string head, string middle>
    : HIVM_DataOp<mnemonic, [AttrSizedOperandSegments], "C"> {
  let arguments = !con(
      (ins Tile:$a, Tile:$b), inputs, (ins Optional<Tile>:$tilingParams), parameters,
      (ins Optional<Tile>:$bias, Optional<Tile>:$descale, UnitAttr:$aTranspose,
           UnitAttr:$bTranspose, OptionalAttr<DescaleModeAttr>:$descaleMode,
           Variadic<I64>:$blockSizes, Variadic<I64>:$processSizes, Optional<I64>:$swizzleOffset,
           Optional<I64>:$swizzleDirection, Optional<I64>:$epiloguePTiles, Tile:$c));
  let results = (outs Variadic<AnyRankedTensor>:$result);
  let assemblyFormat = "attr-dict " # head # MaybeValue<"tiling_params", "tilingParams">.text #
      middle # MaybeValue<"bias">.text # MaybeValue<"descale">.text #
      "(`a_transpose` $aTranspose^)? (`b_transpose` $bTranspose^)?" #
      MaybeAttr<"descale_mode", "descaleMode">.text # MaybeGroup<"block_sizes", "blockSizes">.text #
      MaybeGroup<"process_sizes", "processSizes">.text #
      MaybeValue<"swizzle_offset", "swizzleOffset">.text #
      MaybeValue<"swizzle_direction", "swizzleDirection">.text #
      MaybeValue<"epilogue_p_tiles", "epiloguePTiles">.text # Returns<"result">.text;
}

#endif
