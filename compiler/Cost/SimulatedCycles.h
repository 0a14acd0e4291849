#pragma once

#include "models/Target.h"

#include "mlir/IR/BuiltinOps.h"

namespace foothill {

/// The cycles that the simulator gives each launch of a module of final HIVM, with 0 for every
/// scalar argument. None if its extents are dynamic or it does not run; a failure if it cannot be
/// emitted.
mlir::FailureOr<std::vector<uint64_t>> simulatedCycles(mlir::ModuleOp module, const Target &target);

} // namespace foothill
