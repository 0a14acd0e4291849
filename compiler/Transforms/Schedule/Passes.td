include "mlir/Pass/PassBase.td"

def AutoSchedule : Pass<"hfusion-auto-schedule", "mlir::ModuleOp"> {
  let summary = "Turns a graph into a host function that launches fused, tiled kernels";
  let description = [{
    Takes the entry function after `-hfusion-prepare-graph` and `-foothill-legalize`. Ops that share
    an iteration space become one DEVICE function, whose intermediates stay on chip. Tensors between
    kernels get buffers in GM, of which slices and reshapes are views. Control flow stays on the
    host.

    Run alone, it first runs those passes itself, and chooses tiles by formula. The compiler's
    driver also has the best few simulated.
  }];
  let options = [Option<"blockDim", "block-dim", "unsigned", "0",
                        "The most blocks of a launch, or 0 for all. In a graph with matrix "
                        "products, it counts cube cores, each with its vector cores">];
  let constructor = "foothill::createAutoSchedule({})";
  let dependentDialects = [
    "mlir::annotation::AnnotationDialect", "mlir::arith::ArithDialect",
    "mlir::cf::ControlFlowDialect", "mlir::hacc::HACCDialect", "mlir::hivm::HIVMDialect",
    "mlir::linalg::LinalgDialect", "mlir::memref::MemRefDialect", "mlir::scf::SCFDialect"
  ];
}

def PlanWorkspace : Pass<"hfusion-plan-workspace", "mlir::func::FuncOp"> {
  let summary = "Lays out the GM buffers that only pass data between kernels";
  let description = [{
    In a HOST function, buffers of static size share one workspace by liveness, and those of dynamic
    size are freed after their last use. Buffers that are returned, or that pass through control
    flow, are left alone.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect", "mlir::memref::MemRefDialect"];
}
