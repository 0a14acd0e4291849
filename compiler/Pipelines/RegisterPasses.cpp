#include "compiler/Pipelines/Registration.h"

#include "compiler/Conversion/Generalize/Passes.h"
#include "compiler/Transforms/Memory/Passes.h"
#include "compiler/Transforms/Sync/Passes.h"

#include "mlir/Transforms/Passes.h"

void foothill::registerPasses() {
  mlir::registerTransformsPasses();
  registerGeneralizePasses();
  registerMemoryPasses();
  registerSyncPasses();
}
