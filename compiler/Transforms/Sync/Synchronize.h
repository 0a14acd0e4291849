#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace foothill::sync {

/// Adds the flags and barriers that a device function lacks between the pipes of its core.
void orderPipes(mlir::func::FuncOp function, bool barrierAll, bool loopsRun = false);

/// Sets the unit flags of each fixpipe and the products that it reads, where that is sure to work.
void addUnitFlags(mlir::func::FuncOp function, bool loopsRun);

} // namespace foothill::sync
