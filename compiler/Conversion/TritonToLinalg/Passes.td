include "mlir/Pass/PassBase.td"

def InlineTriton : Pass<"triton-inline", "::mlir::ModuleOp"> {
  let summary = "Makes each Triton kernel one structured function";
  let description = [{
    Early returns become branches of `scf`, and calls are inlined. A kernel gains the three extents
    of the grid and the three program ids as arguments, as Triton-Ascend's adapter has them.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
                           "::mlir::scf::SCFDialect", "::mlir::ub::UBDialect"];
}

def TritonPointersToOffsets : Pass<"triton-pointers-to-offsets", "::mlir::func::FuncOp"> {
  let summary = "Splits each pointer into a buffer and integer offsets";
  let description = [{
    Block pointers and descriptors become offsets and masks as well. Every access then takes its
    pointers from a `tt.address`. Integers that become pointers, and tiles of pointers into several
    buffers, are refused.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::memref::MemRefDialect"];
}

def TritonHoistUniform : Pass<"triton-hoist-uniform", "::mlir::func::FuncOp"> {
  let summary = "Computes once what is the same throughout a tile";
  let description = [{
    Arithmetic on splats becomes scalar. Where a loop or a branch only adds splats to a tile of
    integers, it carries their sum and not the tile, whose strides so stay in sight.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def TritonToLinalg : Pass<"triton-to-linalg", "::mlir::func::FuncOp"> {
  let summary = "Turns accesses into copies, and the rest of Triton into linalg and hfusion";
  let description = [{
    An access is one copy if its offsets are affine and its mask is a box. Otherwise it loops over
    the fewest axes that make them so, and a remark says why.
  }];
  let dependentDialects = [
    "::foothill::FoothillDialect", "::mlir::affine::AffineDialect",
    "::mlir::bufferization::BufferizationDialect", "::mlir::hfusion::HFusionDialect",
    "::mlir::hivm::HIVMDialect", "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect"
  ];
}
