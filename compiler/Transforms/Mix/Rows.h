// Finds out whether the vector work of a kernel treats the rows of its tiles independently.
#pragma once

#include "mlir/IR/Operation.h"
#include "llvm/ADT/MapVector.h"

namespace foothill {

/// The buffers and views in UB whose first axis is to be split, each with the number of rows of the
/// allocations that it is tied to.
using RowSplit = llvm::MapVector<mlir::Value, int64_t>;

/// Writes simple vector ops as the generics that `findRowSplit` understands.
mlir::LogicalResult generalizeVectorWork(mlir::Operation *scope);

/// Nothing unless every effect of the vector core in `scope` is a store of rows that can be dealt
/// out evenly, and that are computed there.
std::optional<RowSplit> findRowSplit(mlir::Operation *scope, int64_t parts);

/// Leaves the ops in `scope` only one part of the rows, which the index `part` chooses.
void splitRows(mlir::Operation *scope, const RowSplit &split, int64_t parts, mlir::Value part);

} // namespace foothill
