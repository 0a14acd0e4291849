include "mlir/Pass/PassBase.td"

def ConstantizeBufferSize : Pass<"hivm-constantize-buffer-size", "::mlir::func::FuncOp"> {
  let summary = "Makes on-chip buffers of dynamic shape views of buffers of static size";
  let description = [{
    An extent is bounded by the arithmetic that computes it, or by a view of a static buffer that has
    the same extent. Failing that, a `buffer_size_in_byte` mark gives the size of the whole. A buffer
    with no bound is an error. Buffers in GM stay as they are.
  }];
  let dependentDialects = ["::mlir::affine::AffineDialect", "::mlir::memref::MemRefDialect"];
}

def EnableStrideAlign : Pass<"hivm-enable-stride-align", "::mlir::func::FuncOp"> {
  let summary = "Pads the rows of UB buffers to whole blocks";
  let description = [{
    Vector instructions start each row on a block of 32 bytes; other rows take a scalar loop. Rows
    are padded where some op works on them one by one. Buffers that are only worked on as a whole
    stay dense, as do those whose layout some user relies on and those that would grow too large.
  }];
  let dependentDialects = ["::mlir::memref::MemRefDialect"];
}

def AllocExtraBuffer : Pass<"hivm-alloc-extra-buffer", "::mlir::func::FuncOp"> {
  let summary = "Gives library routines the scratch buffers that grow with their operands";
  let description = [{
    These are reductions, sorts, gathers and `vxor`, on chips without vector registers. The scratch
    of other routines is not reserved. Ops that have a `temp_buffer`, and functions that place their
    own buffers, stay as they are.
  }];
  let dependentDialects = ["::mlir::memref::MemRefDialect"];
}

def InlineOtfBroadcast : Pass<"hivm-inline-otf-broadcast"> {
  let summary = "Lets elementwise ops on tensors read the source of a vbrc";
  let description = [{
    It applies to ops that can broadcast on the fly, and to a scalar where the op takes one. The
    `vbrc` goes when its last user does. Broadcasts in generics are folded by `-foothill-legalize`.
  }];
}

def FlattenOps : Pass<"hivm-flatten-ops", "::mlir::func::FuncOp"> {
  let summary = "Gives elementwise ops on dense buffers of one static shape a single axis";
  let description = "The instructions are the same. It leaves broadcasts and strided operands.";
  let dependentDialects = ["::mlir::memref::MemRefDialect"];
}
