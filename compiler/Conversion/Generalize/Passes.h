#pragma once

#include "mlir/IR/PatternMatch.h"
#include "mlir/Pass/Pass.h"

namespace foothill {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/Conversion/Generalize/Passes.h.inc"

/// Does to one op what `-foothill-generalize` does, building in front of it. An op that the pass
/// leaves alone is a success; a failure comes with a diagnostic.
mlir::LogicalResult generalize(mlir::Operation *op, mlir::RewriterBase &rewriter,
                               const GeneralizeOptions &options = {});

} // namespace foothill
