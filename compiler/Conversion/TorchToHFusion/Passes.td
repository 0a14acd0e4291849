include "mlir/Pass/PassBase.td"

def ConvertTorchToHFusion : Pass<"convert-torch-to-hfusion", "::mlir::ModuleOp"> {
  let summary = "Lowers torch ops to named linalg, hfusion and tensor ops";
  let description = [{
    Follows PyTorch's broadcasting and type promotion, and turns the types of functions into
    builtin ones, with signless integers. Every tensor needs a known rank and type. A dynamic extent
    is never broadcast: it is checked when the graph runs. An op that has no lowering is an error.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
                           "::mlir::hfusion::HFusionDialect", "::mlir::linalg::LinalgDialect",
                           "::mlir::tensor::TensorDialect"];
}
