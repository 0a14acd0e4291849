#pragma once

#include "models/Target.h"

#include "mlir/IR/Operation.h"

namespace foothill {

/// Makes this the target of every module in the context, whatever they say.
void setTarget(mlir::MLIRContext *context, Target target);

/// The chip that `op` is compiled for: the one that was set, else the one that its module names in
/// `hacc.target` or describes in a device spec, else the default. For a name that is not known it
/// emits an error and gives the default.
const Target &targetOf(mlir::Operation *op);

/// The same, but null after the error.
const Target *findTarget(mlir::Operation *op);

} // namespace foothill
