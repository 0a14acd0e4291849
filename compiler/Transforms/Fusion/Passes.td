include "mlir/Pass/PassBase.td"

def InlineCalls : Pass<"foothill-inline-calls", "mlir::ModuleOp"> {
  let summary = "Inlines every call into the entry";
  let description = [{
    Unlike `-inline` it simplifies nothing, and it refuses recursion. Calls of functions that have
    no body stay.
  }];
  let dependentDialects = ["mlir::cf::ControlFlowDialect"];
}

def PrepareGraph : Pass<"hfusion-prepare-graph", "mlir::func::FuncOp"> {
  let summary = "Brings a graph to the few ops that the scheduler knows";
  let description = [{
    Takes a function after `-foothill-generalize`. Ops on memrefs become ops on tensors.
    Arg-reductions become two plain reductions; padding, interleaving and the like become slices
    and concatenations; a matmul starts from zero in the cube's accumulator type, or becomes a
    reduction if the cube lacks its type. Unit axes are dropped and reshapes pushed outwards, so
    that neither stands in the way of fusion. Hints, and synchronisation that has nothing left to
    order, are erased.
  }];
  let dependentDialects = [
    "mlir::affine::AffineDialect", "mlir::arith::ArithDialect",
    "mlir::bufferization::BufferizationDialect", "mlir::hfusion::HFusionDialect",
    "mlir::hivm::HIVMDialect", "mlir::linalg::LinalgDialect", "mlir::math::MathDialect",
    "mlir::memref::MemRefDialect",
    "mlir::tensor::TensorDialect"
  ];
}
