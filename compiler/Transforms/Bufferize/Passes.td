include "mlir/Pass/PassBase.td"

def Bufferize : Pass<"foothill-bufferize"> {
  let summary = "Runs One-Shot Bufferize on tile kernels";
  let description = [{
    Tensor arguments become dense memrefs that the kernel may overwrite, and results become memrefs.
    A tensor that a loop carries stays in one buffer, and loads move down to their first use. A
    function without tensors is not touched, so hand-written code keeps its structure.
    Memories are not chosen here.
  }];
  let dependentDialects = [
    "::mlir::bufferization::BufferizationDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect"
  ];
}

def InferMemScope : Pass<"hivm-infer-mem-scope"> {
  let summary = "Gives each memref of a kernel its memory";
  let description = [{
    A buffer shares its memory with its views and with what control flow joins it to. Arguments and
    globals are in GM. An allocation that names no memory goes where a cube op or an atomic needs it,
    and otherwise to UB. Memories that are written down are kept. On a module, a function that a
    kernel calls takes its arguments where the first call has them.
  }];
  let dependentDialects = ["::mlir::hivm::HIVMDialect"];
}

def ConvertToHIVMOp : Pass<"convert-to-hivm-op", "::mlir::func::FuncOp"> {
  let summary = "Turns copies into the transfers that join their memories";
  let description = [{
    A copy becomes a load, a store or an on-chip copy, and from GM to GM a load and a store. A load
    into part of a buffer that was just filled pads with the same value. Vector work on operands in
    GM is done on copies in UB, unless it is a generic that is too large for that, which is left to
    become scalar loops.

    Before memories are inferred, or while there are tensors, it converts only copies. Allocations
    then count as on the chip and all else as GM, `materialize_in_destination` becomes a store, and
    a load gets `left_padding_num` and the copy's eviction policy, by default `EvictFirst`. Copies
    in `scf.forall` stay, and in a vector function only those within the chip are converted.
  }];
  let dependentDialects = ["::mlir::affine::AffineDialect", "::mlir::hivm::HIVMDialect"];
}
