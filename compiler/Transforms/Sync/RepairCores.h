// The halves of a split kernel have no program order in common from which a solver could tell what
// is meant. So their races are mended one at a time, and a run judges each attempt.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace foothill {

/// What a run of a module found.
struct RaceSurvey {
  /// The two ops of each race.
  llvm::SmallVector<std::pair<mlir::Operation *, mlir::Operation *>> races;
  uint64_t occurrences = 0;
  bool misusesFlags = false; ///< Or deadlocks.
};

/// Adds cross-core flags against the races between the cube and vector halves of a kernel, and
/// returns how many ops that took. Data is taken to flow from the core that writes it.
unsigned repairBetweenCores(mlir::ModuleOp module, llvm::function_ref<RaceSurvey()> survey);

} // namespace foothill
