include "mlir/Pass/PassBase.td"

def ConstantizeBufferSize : Pass<"hivm-constantize-buffer-size", "::mlir::func::FuncOp"> {
  let summary = "Makes on-chip buffers of dynamic shape views of buffers of static size";
  let description = [{
    An extent is bounded by the arithmetic that computes it, or by a view of a static buffer that has
    the same extent. Failing that, a `buffer_size_in_byte` mark gives the size of the whole. A buffer
    with no bound is an error, unless it names no memory yet. Buffers in GM stay as they are.
  }];
  let dependentDialects = ["::mlir::affine::AffineDialect", "::mlir::memref::MemRefDialect"];
}

def EnableStrideAlign : Pass<"hivm-enable-stride-align", "::mlir::func::FuncOp"> {
  let summary = "Pads the rows of UB buffers to whole blocks";
  let description = [{
    Vector instructions start each row on a block of 32 bytes; other rows take a scalar loop. Rows
    are padded where some op works on them one by one. Buffers that are only worked on as a whole
    stay dense, as do those whose layout some user relies on and those that would grow too large.

    In a function with `hivm.stride_align_dims` marks, it pads what they say instead.
  }];
  let dependentDialects = ["::mlir::affine::AffineDialect", "::mlir::memref::MemRefDialect"];
}

def MarkStrideAlign : Pass<"hivm-mark-stride-align", "::mlir::func::FuncOp"> {
  let summary = "Marks the buffers that `-hivm-enable-stride-align` would pad";
  let description = [{
    The stride of each axis in `hivm.stride_align_dims` is to be a multiple of
    `hivm.stride_align_value_in_byte`. Buffers marked `hivm.skip_stride_align_for_vload` are exempt.
  }];
  let dependentDialects = ["::mlir::annotation::AnnotationDialect"];
}

def PreMarkStrideAlign : Pass<"hivm-pre-mark-stride-align", "::mlir::func::FuncOp"> {
  let summary = "Exempts from padding the buffers in UB that can do without";
  let description = [{
    `hivm.skip_stride_align_for_vload` goes on those that a vector function takes, whose loads can
    start anywhere, and on those that all ops work on as a whole.
  }];
  let dependentDialects = ["::mlir::annotation::AnnotationDialect"];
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
