#include "compiler/Pipelines/Registration.h"

#include "mlir/Transforms/Passes.h"

void foothill::registerPasses() { mlir::registerTransformsPasses(); }
