#include "compiler/Reference/Reference.h"

mlir::FailureOr<foothill::Verdict> foothill::verifyRun(mlir::ModuleOp input, const SimulatedRun &) {
  return input.emitError("--verify has no reference for this input");
}
