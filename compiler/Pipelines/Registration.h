#pragma once

#include "mlir/IR/DialectRegistry.h"

namespace foothill {

/// Adds every dialect that Foothill reads, with the interfaces that its passes need.
void registerDialects(mlir::DialectRegistry &registry);

/// Makes Foothill's passes and pipelines, and MLIR's general ones, available by name.
void registerPasses();

} // namespace foothill
