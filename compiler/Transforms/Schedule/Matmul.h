#pragma once

#include "compiler/Transforms/Schedule/BuildKernel.h"
#include "compiler/Transforms/Schedule/Tuner.h"
#include "models/Target.h"

namespace foothill::schedule {

/// Finds the best tiles for a matmul from zero, and builds it and its launch. `reader` is the one
/// kernel that reads the product, if any. As much of it as possible runs in the same launch, in
/// which case `product` is never written.
mlir::LogicalResult scheduleMatmul(IndexMath &b, mlir::linalg::LinalgOp op, TensorHomes &homes,
                                   const GmView &product, std::optional<TiledKernel> reader,
                                   const Target &target, Tuner &tuner);

} // namespace foothill::schedule
