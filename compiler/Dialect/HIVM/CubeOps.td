// Matrix products.
include "compiler/Dialect/HIVM/Base.td"

class HIVM_MmadOp<string mnemonic> : HIVM_DataOp<mnemonic, [AttrSizedOperandSegments], "C"> {
  let description = [{
    `c` in L0C becomes the product of `a` and `b` in L1, plus the bias if `init_condition` holds and
    otherwise its old value. The `real_` extents are the part of the operands that counts.
    `sync_related_args` are flag ids, -1 for none: the waits for `a` and `b`, the sets for `a` and
    `b`, a ping-pong selector, and two flags from M to MTE1.
  }];
  let arguments = (ins Tile:$a, Tile:$b, I1:$init_condition, Index:$real_m, Index:$real_k,
                       Index:$real_n, Tile:$c, Variadic<I64>:$sync_related_args,
                       Variadic<I1>:$unit_flag_cond, Optional<Tile>:$per_channel_bias,
                       UnitAttr:$a_transpose, UnitAttr:$b_transpose, UnitAttr:$enable_HF32,
                       UnitAttr:$enable_I4, OptionalAttr<UnitFlagArrayAttr>:$unit_flag_mode,
                       OptionalAttr<I64Attr>:$unit_flag_group_id);
  let results = (outs Variadic<AnyRankedTensor>:$result_tensors);
  let assemblyFormat = [{
    attr-dict `ins` `(` $a `,` $b `,` $init_condition `,` $real_m `,` $real_k `,` $real_n
    (`,` $per_channel_bias^)? `:` type($a) `,` type($b) `,` type($init_condition) `,`
    type($real_m) `,` type($real_k) `,` type($real_n) (`,` type($per_channel_bias)^)? `)`
  }] # Group<"outs", "c">.text # MaybeGroup<"sync_related_args">.text # MaybeUnitFlag<>.text #
      Returns<"result_tensors">.text;
  let builders = [OpBuilder<(ins "Value":$a, "Value":$b, "Value":$init, "Value":$m, "Value":$k,
                                 "Value":$n, "Value":$c, CArg<"Value", "{}">:$bias), [{
    build($_builder, $_state, tensorTypesOf(c), a, b, init, m, k, n, c, {}, {}, bias, UnitAttr(),
          UnitAttr(), UnitAttr(), UnitAttr(), ArrayAttr(), IntegerAttr());
  }]>];
}
def MmadL1Op : HIVM_MmadOp<"mmadL1">;
def BatchMmadL1Op : HIVM_MmadOp<"batchMmadL1">;

include "compiler/Dialect/HIVM/WholeMatmul.td"

def MatmulOp : HIVM_WholeMatmulOp<"matmul", (ins), (ins),
                                  Factors<>.text # Group<"outs", "c">.text, ""> {
  let summary = "A whole product from GM to GM: `c` becomes `descale * (a b + bias)`";
}
