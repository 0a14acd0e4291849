#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace foothill {

enum class SlotLimit : uint8_t { None, NoL0C, OnlyCube, OnlyVector };
enum class PlanMode : uint8_t { Local, Workspace };

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/Transforms/Memory/Passes.h.inc"

/// Adds to a module's pass manager what takes device functions from allocations to addresses.
/// `multiBuffer` marks buffers to rotate through `slots`; marks that are already there count either
/// way. With `keepSlots`, a kernel that fits only with fewer slots is an overflow.
void buildMemoryPipeline(mlir::OpPassManager &manager, bool multiBuffer, bool keepSlots = false,
                         unsigned slots = 2);

/// Gives each buffer of a function's workspace that has no offset one for each of its slots.
mlir::LogicalResult planBlockWorkspace(mlir::func::FuncOp function, bool sharesBytes);

} // namespace foothill
