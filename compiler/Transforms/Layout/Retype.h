// Changing the layout of a buffer, along with the types of its views.
#pragma once

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace foothill {

/// Whether all users of a buffer, and of its views, would work with any strides.
bool acceptsAnyStrides(mlir::Value buffer);

/// Replaces a buffer that `acceptsAnyStrides` by one of the same shape.
void replaceWithOtherStrides(mlir::Value buffer, mlir::Value replacement);

/// The corner of a buffer that has these sizes.
mlir::Value cornerOf(mlir::OpBuilder &builder, mlir::Value buffer,
                     llvm::ArrayRef<mlir::OpFoldResult> sizes);

/// Makes a buffer the corner of one whose extents are multiples of these. One more than it has axes
/// spaces its elements out. Returns false, having changed nothing, if its strides must stay.
bool padAllocation(mlir::memref::AllocOp alloc, llvm::ArrayRef<int64_t> multiples);

} // namespace foothill
