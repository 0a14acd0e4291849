#pragma once

#include "compiler/Pipelines/Compile.h"

#include "mlir/Pass/Pass.h"

namespace foothill {

/// Makes vector functions, if the target has registers, and plans memory. A function holds all its
/// inputs and outputs at once, so if they overflow UB this tries again with less fusion. A trial,
/// for the search over tiles, takes the first guesses and does not try again.
std::unique_ptr<mlir::Pass> createVectorsAndMemory(const CompileOptions &options, bool isTrial);

} // namespace foothill
