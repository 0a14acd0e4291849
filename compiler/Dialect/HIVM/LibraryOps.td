// Ops that stand for a routine of the vendor's device library, or of the user's.
include "compiler/Dialect/HIVM/WholeMatmul.td"

class Fused { string text = MaybeGroup<"post_vector_func_ins", "postVecFuncIns">.text; }
class WorkspaceAndOuts {
  string text = MaybeGroup<"workspace_ins", "workspaceIns">.text # Group<"outs", "c">.text;
}
class FlagIds { string text = MaybeGroup<"sync_related_args">.text; }
class HIVM_FusedMatmulOp<string mnemonic, dag inputs, string head>
    : HIVM_WholeMatmulOp<mnemonic, inputs, (ins Optional<Tile>:$commParams), head,
                         MaybeValue<"comm_params", "commParams">.text> {
  let hasVerifier = 0;
}

def MixMatmulOp : HIVM_FusedMatmulOp<"mix_matmul",
    (ins Variadic<Tile>:$postVecFuncIns, Variadic<Tile>:$workspaceIns),
    Factors<>.text # Fused<>.text # WorkspaceAndOuts<>.text>;

def MixGroupMatmulOp : HIVM_FusedMatmulOp<"mix_group_matmul",
    (ins Tile:$tokens_per_expert, Variadic<Tile>:$postVecFuncIns, Variadic<Tile>:$postVecFuncOuts,
         Variadic<Tile>:$workspaceIns),
    [{
      `ins` `(` $a `,` $b `,` $tokens_per_expert `:` type($a) `,` type($b) `,`
      type($tokens_per_expert) `)`
    }] # Fused<>.text # MaybeGroup<"post_vector_func_outs", "postVecFuncOuts">.text #
        WorkspaceAndOuts<>.text>;

let hasVerifier = 0 in {
  def MmadMxL1Op : HIVM_DataOp<"mmadmxL1", [AttrSizedOperandSegments], "C"> {
    let summary = "`mmadL1` on narrow floats with a scale for each group of elements";
    let arguments = (ins Tile:$a, Tile:$b, Tile:$scaleA, Tile:$scaleB, I1:$init_condition,
                         Index:$real_m, Index:$real_k, Index:$real_n, Tile:$c,
                         Variadic<I64>:$sync_related_args, Optional<Tile>:$per_channel_bias,
                         OptionalAttr<I32Attr>:$lhsFormat, OptionalAttr<I32Attr>:$rhsFormat,
                         UnitAttr:$a_transpose, UnitAttr:$b_transpose);
    let results = (outs Variadic<AnyRankedTensor>:$result_tensors);
    let assemblyFormat = [{
      attr-dict (`a_transpose` $a_transpose^)? (`b_transpose` $b_transpose^)?
      `ins` `(` $a `,` $b `,` $scaleA `,` $scaleB `,` $init_condition `,` $real_m `,` $real_k `,`
      $real_n (`,` $per_channel_bias^)? `:` type($a) `,` type($b) `,` type($scaleA) `,`
      type($scaleB) `,` type($init_condition) `,` type($real_m) `,` type($real_k) `,` type($real_n)
      (`,` type($per_channel_bias)^)? `)`
    }] # Group<"outs", "c">.text # FlagIds<>.text # Returns<"result_tensors">.text;
  }

  def LoadMXScaleOp : HIVM_DataOp<"load_scale"> {
    let summary = "Loads the scales of `mmadmxL1` into L1";
    let arguments = (ins Tile:$src, Tile:$dst, Switch<"false">:$is_transposed);
    let results = (outs Optional<AnyRankedTensor>:$result_tensor);
    let assemblyFormat = "attr-dict" # InsOuts<>.text # MaybeAttr<"is_transposed">.text #
        Returns<"result_tensor">.text;
  }

  foreach rank = [1, 2, 3] in
    def Conv # rank # DL1Op
        : HIVM_DataOp<"Conv" # rank # "dL1", [AttrSizedOperandSegments], "Init"> {
      let arguments = (ins Tile:$input, Tile:$weight, Optional<Tile>:$bias, Tile:$init,
                           I1:$init_condition, Variadic<I64>:$sync_related_args, AnyAttr:$padding,
                           I32Attr:$groups);
      let results = (outs Variadic<AnyRankedTensor>:$result_tensors);
      let assemblyFormat = [{
        attr-dict `ins` `(` $input `,` $weight `,` $init_condition (`,` $bias^)? `:` type($input)
        `,` type($weight) `,` type($init_condition) (`,` type($bias)^)? `)`
      }] # Group<"outs", "init">.text # FlagIds<>.text # Returns<"result_tensors">.text;
    }
}

class HIVM_CustomOp<string mnemonic> : HIVM_Op<mnemonic, [AttrSizedOperandSegments]> {
  let summary = "Calls a routine by name. Its attributes say on which core and pipes it runs";
  let arguments = (ins StrAttr:$name, Variadic<AnyType>:$inputs, Variadic<AnyType>:$outputs,
                       Variadic<AnyType>:$temp_buffers, Variadic<I64>:$sync_related_args);
  let results = (outs Variadic<AnyType>:$results);
  let hasCustomAssemblyFormat = 1;
  let extraClassDefinition = [{
    ParseResult $cppClass::parse(OpAsmParser &parser, OperationState &state) {
      return parseCustomOp(parser, state);
    }
    void $cppClass::print(OpAsmPrinter &printer) { printCustomOp(*this, printer); }
  }];
}
def CustomOp : HIVM_CustomOp<"custom">;
def CustomMacroOp : HIVM_CustomOp<"custom_macro">;
