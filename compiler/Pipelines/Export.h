#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace foothill {

/// Rewrites final HIVM without the ops that the vendor's released tools lack, wherever stock ops
/// can say the same. The result means the same to Foothill.
void prepareForVendorTools(mlir::ModuleOp module);

} // namespace foothill
