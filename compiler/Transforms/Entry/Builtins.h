#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace foothill {

/// Replaces the calls of bodiless `triton_` functions by ops of hfusion, scf, tensor and
/// memref, which must be loaded, as must hivm. Then it lowers the irregular accesses.
mlir::LogicalResult convertTritonBuiltins(mlir::ModuleOp module);

} // namespace foothill
