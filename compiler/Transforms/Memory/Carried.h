// A buffer that is allocated in a loop and handed to a later iteration is alive twice over.
#pragma once

#include "compiler/Transforms/Memory/Buffers.h"

namespace foothill::memory {

/// For each on-chip allocation, the arguments of loops around it that may hold an earlier one.
using Carriers = llvm::MapVector<mlir::Operation *, llvm::SmallVector<mlir::BlockArgument, 1>>;
Carriers findCarriers(mlir::func::FuncOp function, BufferFlow &flow);

/// Sees to it that no such buffer is filled while its earlier self is still needed. Returns the
/// allocations for which two slots will do that; for the others it adds copies.
mlir::FailureOr<llvm::DenseSet<mlir::Operation *>> separateCarried(mlir::func::FuncOp function);

} // namespace foothill::memory
