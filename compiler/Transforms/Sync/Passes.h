#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace foothill {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/Transforms/Sync/Passes.h.inc"

/// On a view of GM in a loop, promises that no two iterations give views that share a byte.
inline constexpr llvm::StringLiteral disjointTilesAttrName = "foothill.disjoint_tiles";

/// Adds to a module's pass manager what orders the pipes of each device function.
void buildSyncPipeline(mlir::OpPassManager &manager);

struct Repairs {
  unsigned added = 0;
  unsigned removed = 0;
};

/// Adds the synchronisation that the device functions of a planned module lack within one core. It
/// keeps what they have, but for the ops of a flag that is certain to be misused.
Repairs repairSynchronization(mlir::ModuleOp module);

} // namespace foothill
