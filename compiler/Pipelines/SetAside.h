#pragma once

#include "mlir/Pass/PassManager.h"

namespace foothill {

/// Adds passes that see only the declarations of vector functions, whose bodies are final already.
void addWithoutVectorFunctions(mlir::OpPassManager &passes, llvm::function_ref<void()> add);

} // namespace foothill
