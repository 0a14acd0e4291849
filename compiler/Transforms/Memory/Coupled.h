// Buffers that both halves of a split kernel allocate under one `hivm.tightly_coupled_buffer` id.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace foothill::memory {

/// The id with which an allocation is marked.
std::optional<int32_t> couplingOf(mlir::Operation *allocation);

/// Gives each that the other core writes the same addresses in both halves. It keeps them for the
/// whole kernel, as only the cross-core flags say when that core is done with them.
mlir::LogicalResult placeCoupledBuffers(mlir::ModuleOp module);

} // namespace foothill::memory
