#pragma once

#include "mlir/IR/DialectRegistry.h"

namespace foothill {

/// Teaches One-Shot Bufferize the ops of hivm and annotation. hfusion's are converted before it
/// runs.
void registerBufferizationModels(mlir::DialectRegistry &registry);

} // namespace foothill
