include "mlir/Pass/PassBase.td"

defvar stockDialects = [
  "mlir::affine::AffineDialect", "mlir::arith::ArithDialect",
  "mlir::bufferization::BufferizationDialect", "mlir::linalg::LinalgDialect",
  "mlir::math::MathDialect", "mlir::memref::MemRefDialect", "mlir::scf::SCFDialect",
  "mlir::tensor::TensorDialect", "foothill::FoothillDialect"];

def Generalize : Pass<"foothill-generalize"> {
  let summary = "Write elementwise ops, broadcasts, transposes and reductions as linalg.generic";
  let description = [{
    Takes the ops of linalg, hfusion and hivm, and those of arith, math and mathExt on tensors. Each
    becomes a `linalg.generic` on the same tensors or memrefs. Its maps are projected permutations,
    with a constant 0 for a repeated axis; its body holds arith, math and `foothill.convert`, and
    captures scalars. Integer division and shifts in it mean what `Functions.def` says. Calls of
    `__hmf_` builtins become scalar ops.

    A reduction or a matrix product into a tensor without a value starts from its identity, and so
    does every `hivm.hir.vreduce`. A `linalg.reduce` that finds an extreme and its position becomes
    `hfusion.reduce_with_index`.

    It leaves alone those arg-reductions, scans, sorts, gathers, flips, interleaves, padding,
    concatenation and matrix products, and it fuses nothing.
  }];
  let options = [
    Option<"onlyMissingHivm", "only-missing-hivm", "bool", "false",
           "Keep the hivm ops that the target has">,
    Option<"transfersAsCopies", "transfers-as-copies", "bool", "false",
           "Turn loads, stores and on-chip copies into plain copies, with their padding">
  ];
  let dependentDialects = !listconcat(stockDialects, ["mlir::hfusion::HFusionDialect"]);
}

def DecomposeLayoutOps : Pass<"foothill-decompose-layout-ops"> {
  let summary = "Write ops that are compositions of stock ops as those ops";
  let description = [{
    Layout conversions, `nd2nz` and `fixpipe` become padding, reshapes, transposes and casts. The
    matrix products of hivm become those of linalg, and convolutions and `linalg.softmax` become
    `linalg.generic`. Vectors become tensors, and scopes are inlined. Run `-foothill-generalize`
    afterwards.

    It is for graphs, where nothing is placed in a memory yet: an op that names an on-chip memref
    stays, unless `on-chip` is set.
  }];
  let options = [Option<"onChip", "on-chip", "bool", "false", "Also take ops on on-chip memrefs">];
  let dependentDialects = stockDialects;
}
