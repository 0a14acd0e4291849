#pragma once

#include "compiler/Transforms/VF/Search.h"

namespace foothill::vfir {

/// In a run of tile ops, moves a scale or a cast from one side of a reduction to the other, where
/// that takes fewer cycles and is exact or within the error bound.
void commuteWithReductions(Search &search, llvm::ArrayRef<mlir::Operation *> ops, BufferFlow &flow);

} // namespace foothill::vfir
