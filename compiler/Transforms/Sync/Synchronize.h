#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace foothill::sync {

/// Adds the flags and barriers that a device function lacks between the pipes of its core.
void orderPipes(mlir::func::FuncOp function, bool barrierAll);

} // namespace foothill::sync
