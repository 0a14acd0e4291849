#pragma once

#include "mlir/IR/PatternMatch.h"

namespace foothill {

/// MLIR 19's patterns on reshapes guess which dynamic extent is which, and are wrong where there
/// are two. This keeps them away from such reshapes, also from those that other patterns make.
void guardDynamicReshapes(mlir::RewritePatternSet &patterns, mlir::Operation *root);

} // namespace foothill
