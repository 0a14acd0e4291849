#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace foothill {

/// Makes a kernel that copies a vector function's buffers from GM, calls it, and copies back those
/// that it may write. The kernel takes the function's name, and its place as the entry.
mlir::LogicalResult wrapVectorFunction(mlir::func::FuncOp function);

} // namespace foothill
