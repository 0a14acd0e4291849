#pragma once

#include "mlir/IR/Operation.h"

namespace foothill {

/// Marks a stock op that stands for `hivm.hir.multi_buffer_counter`.
inline constexpr llvm::StringLiteral iterationAttrName = "foothill.iteration";

/// Gives each wanted `pointer_cast` of several addresses the one of the present iteration.
void chooseSlots(mlir::Operation *root, llvm::function_ref<bool(mlir::Operation *)> isWanted);

} // namespace foothill
