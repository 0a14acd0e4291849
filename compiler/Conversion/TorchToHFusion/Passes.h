#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace foothill {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/Conversion/TorchToHFusion/Passes.h.inc"

/// `torch-backend-to-named-op-backend-pipeline`, on a module. It changes nothing in a module that
/// has no torch in it.
void buildTorchPipeline(mlir::OpPassManager &manager);
void registerTorchPipeline();

/// The names of the torch ops that have a lowering, sorted.
std::vector<std::string> loweredTorchOps();

} // namespace foothill
