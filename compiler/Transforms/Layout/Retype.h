// Changing the layout of a buffer, along with the types of its views.
#pragma once

#include "mlir/IR/Builders.h"

namespace foothill {

/// Whether all users of a buffer, and of its views, would work with any strides.
bool acceptsAnyStrides(mlir::Value buffer);

/// Replaces a buffer that `acceptsAnyStrides` by one of the same shape.
void replaceWithOtherStrides(mlir::Value buffer, mlir::Value replacement);

/// The corner of a buffer that has these sizes.
mlir::Value cornerOf(mlir::OpBuilder &builder, mlir::Value buffer,
                     llvm::ArrayRef<mlir::OpFoldResult> sizes);

} // namespace foothill
