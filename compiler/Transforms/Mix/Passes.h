#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace foothill {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/Transforms/Mix/Passes.h.inc"

/// Adds to a module's pass manager what orders and then separates the cube and vector work of each
/// device function. It goes between memory planning and the synchronisation of pipes.
void buildMixPipeline(mlir::OpPassManager &passes);

} // namespace foothill
