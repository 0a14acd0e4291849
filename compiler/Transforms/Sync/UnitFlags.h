// Unit flags let a fixpipe follow the last product of a sum through L0C, and the next sum follow
// the fixpipe, without waiting for all of it. The fixpipe must take just what the products write.
#pragma once

#include "compiler/Dialect/HIVM/HIVM.h"

namespace foothill::sync {

/// Makes a product wait for the unit flags, and raise them if it is the last of its sum.
void raiseUnitFlagsIf(mlir::hivm::MmadL1Op product, mlir::Value isLast);
void lowerUnitFlags(mlir::hivm::FixpipeOp fixpipe);

} // namespace foothill::sync
