// The compiler as a library. Failures are reported as MLIR diagnostics on the module's context.
#pragma once

#include "compiler/Transforms/VF/Options.h"
#include "models/Target.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir {
class PassManager;
} // namespace mlir

namespace foothill {

struct ScheduleChoices;

/// How far `lowerModule` goes.
enum class Stage { HFusion, HIVM };

struct CompileOptions {
  Stage until = Stage::HIVM;
  bool multiBuffer = true;
  unsigned slots = 2; ///< What `multiBuffer` asks for each buffer that has no count of its own.
  bool cvPipelining = true;
  unsigned mostBlocks = 0; ///< For each kernel of a graph; 0 for as many as the chip runs at once.
  VfOptions vf;
  /// Receives an account of what was fused, the tiles chosen and what the others would have cost.
  llvm::raw_ostream *explain = nullptr;
  /// Steers the scheduler of a graph, and receives what it chose.
  ScheduleChoices *choices = nullptr;
  /// Sees each pass manager that is about to run on the module.
  std::function<void(mlir::PassManager &)> instrument;
};

/// Makes the function of this name the module's only entry. With no name, takes the one that is
/// marked, or the only public one.
mlir::LogicalResult selectEntry(mlir::ModuleOp module, llvm::StringRef name);

/// Lowers a module with one entry, from whichever level it is at, to final HIVM: bufferized,
/// planned and synchronised.
mlir::LogicalResult lowerModule(mlir::ModuleOp module, const Target &target,
                                const CompileOptions &options);

/// Readies HIVM for `emitProgram` with its synchronisation untouched.
mlir::LogicalResult prepareAsWritten(mlir::ModuleOp module, const Target &target);

} // namespace foothill
