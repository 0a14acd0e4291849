#pragma once

#include "compiler/Transforms/Schedule/Kernel.h"
#include "compiler/Transforms/Schedule/Tuner.h"
#include "models/Target.h"

namespace foothill::schedule {

/// Finds the best tiles and cuts for a kernel, and builds it and its launch.
mlir::LogicalResult scheduleVectorKernel(IndexMath &b, TiledKernel kernel, const Target &target,
                                         Tuner &tuner);

} // namespace foothill::schedule
