#pragma once

#include "compiler/Transforms/Schedule/Choices.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace foothill {

struct ScheduleOptions {
  /// Lowers a module of scheduled kernels, and fails if they do not fit the chip. If asked to
  /// simulate, and the shapes are static, gives the cycles of each launch.
  std::function<mlir::FailureOr<std::vector<uint64_t>>(mlir::ModuleOp, bool simulate)> price;
  bool multiBuffer = true;
  unsigned mostBlocks = 0;
  llvm::raw_ostream *explain = nullptr;
  ScheduleChoices *choices = nullptr;
};

/// Adds to a module's pass manager what brings a graph to the form that the scheduler takes.
void buildGraphPreparation(mlir::OpPassManager &passes);

std::unique_ptr<mlir::Pass> createAutoSchedule(const ScheduleOptions &options);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/Transforms/Schedule/Passes.h.inc"

} // namespace foothill
