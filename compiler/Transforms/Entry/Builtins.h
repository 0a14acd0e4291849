#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace foothill {

/// Replaces the calls of bodiless `triton_` functions by ops of hfusion, which must be loaded.
mlir::LogicalResult convertTritonBuiltins(mlir::ModuleOp module);

} // namespace foothill
