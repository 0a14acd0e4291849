// Finds out whether the vector work of a kernel treats the rows of its tiles independently.
#pragma once

#include "mlir/IR/Operation.h"
#include "llvm/ADT/MapVector.h"

namespace foothill {

/// The buffers and views in UB whose first axis is to be split, each with the number of rows of the
/// allocations that it is tied to.
using RowSplit = llvm::MapVector<mlir::Value, int64_t>;

/// Nothing unless every effect of the vector core is a store of rows that can be dealt out evenly.
std::optional<RowSplit> findRowSplit(mlir::Operation *function, int64_t parts);

} // namespace foothill
