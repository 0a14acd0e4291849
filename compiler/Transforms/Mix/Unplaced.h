// Cores, for IR whose values do not all name their memories yet.
#pragma once

#include "compiler/Dialect/HIVM/Dialect.h"

namespace foothill {

/// As `coreOf`, but an op on tensors, or on memrefs that name no memory, goes by its kind.
std::optional<CoreKind> coreOfWork(mlir::Operation *op);

/// Whether by that rule a function computes or moves data on both cores.
bool isMixedByKind(mlir::Operation *function);

/// Readies one half of a kernel on tensors for the loss of the `foreign` ops. What they write to
/// memory is read from there, and what this half writes there is marked so that it is kept.
void handOverTensors(mlir::Operation *half, llvm::ArrayRef<mlir::Operation *> foreign);

} // namespace foothill
