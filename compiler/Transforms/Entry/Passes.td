include "mlir/Pass/PassBase.td"

def AdaptTritonKernel : Pass<"adapt-triton-kernel", "::mlir::ModuleOp"> {
  let summary = "Gives a tile kernel the calling convention of a launch";
  let description = [{
    The entry becomes a DEVICE function. In a kernel from Triton or TileLang, the lock and workspace
    arguments get their `hacc.arg_type`, the three sizes of the grid get `foothill.grid`, and the
    three program ids are computed from the block index: z varies fastest, or x on a chip with vector
    registers. Calls of `triton_` builtins become ops of hfusion. Gathers and scatters in GM become
    loops, which run as threads on a chip with a SIMT mode.
  }];
  let dependentDialects = [
    "::mlir::bufferization::BufferizationDialect", "::mlir::hfusion::HFusionDialect",
    "::mlir::hivm::HIVMDialect", "::mlir::scf::SCFDialect"
  ];
}

def NormalizeKernel : Pass<"foothill-normalize-kernel", "::mlir::func::FuncOp"> {
  let summary = "Writes a tile kernel with fewer kinds of op";
  let description = [{
    Branches become structured, scopes are inlined, `scf.parallel` without results becomes
    `scf.for`, vectors become tensors, static reshapes become collapses and expansions, and
    `gpu.barrier` becomes a barrier on all pipes. A buffer in L1 or L0C that only holds a tensor
    loses its address space, as later passes place tensors.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::bufferization::BufferizationDialect",
    "::mlir::hivm::HIVMDialect", "::mlir::linalg::LinalgDialect", "::mlir::scf::SCFDialect",
    "::mlir::ub::UBDialect"
  ];
}

def ConvertTransfers : Pass<"foothill-convert-transfers", "::mlir::func::FuncOp"> {
  let summary = "Turns hfusion's loads and stores, and all atomics, into what the chip can do";
  let description = [{
    DMA can add, and take the minimum or maximum. Any other atomic, and one whose old value is
    wanted, becomes a load, a computation and a store. Blocks take turns at those: one lock is held
    from before the first to after the last, outside all loops and branches.
  }];
  let dependentDialects = [
    "::foothill::FoothillDialect", "::mlir::bufferization::BufferizationDialect",
    "::mlir::hivm::HIVMDialect", "::mlir::linalg::LinalgDialect"
  ];
}

def MapForallToBlocks : Pass<"hivm-map-forall-to-blocks", "::mlir::func::FuncOp"> {
  let summary = "Deals the iterations of scf.forall out to blocks or sub-blocks";
  let description = [{
    Each block takes every n-th iteration, so any number of blocks will do. Loops with no mapping
    become sequential. It expects buffers.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::hivm::HIVMDialect", "::mlir::scf::SCFDialect"
  ];
}

def BindGlobalMemory : Pass<"foothill-bind-global-memory", "::mlir::func::FuncOp"> {
  let summary = "Moves a kernel's results and allocations in GM to memory that its launch provides";
  let description = [{
    Each result that is not an argument is written to a new argument with `foothill.result`, which is
    returned in its place. Other allocations in GM go to the workspace. Sizes must be static.
  }];
  let dependentDialects = ["::mlir::hivm::HIVMDialect", "::mlir::memref_ext::MemRefExtDialect"];
}
