// The ops by which the Ascend 950's threads reach GM at computed positions, in hfusion and in hivm.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace foothill {

bool isIrregularAccess(mlir::Operation *op);

/// Replaces each by loops over its elements, which run as threads where the target has them.
mlir::LogicalResult lowerIrregularAccesses(mlir::ModuleOp module);

} // namespace foothill
