// Vector functions in the input.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace foothill {

/// The vendor marks a function as a vector function before it lowers the body to registers. This
/// takes the mark off those, which are then compiled as any other function is.
void unmarkTileFunctions(mlir::ModuleOp module);

/// Makes a kernel that copies a vector function's buffers from GM, calls it, and copies back those
/// that it may write. The kernel takes the function's name, and its place as the entry.
mlir::LogicalResult wrapVectorFunction(mlir::func::FuncOp function);

} // namespace foothill
