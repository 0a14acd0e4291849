#pragma once

#include "models/Target.h"
#include "simulator/program/Program.h"

#include "mlir/IR/BuiltinOps.h"

namespace foothill {

/// Turns final HIVM (on memrefs, with planned addresses) into a Program, leaving the module as it
/// is. A host entry becomes the host routine; a device entry gets one that launches it. If given,
/// `originOps` receives the op behind each of the Program's origins.
mlir::FailureOr<Program> emitProgram(mlir::ModuleOp module, const Target &target,
                                     std::vector<mlir::Operation *> *originOps = nullptr);

} // namespace foothill
