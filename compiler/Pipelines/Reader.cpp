#include "compiler/Pipelines/Reader.h"

#include "mlir/Parser/Parser.h"

using namespace mlir;

OwningOpRef<ModuleOp> foothill::readModule(llvm::SourceMgr &sources, MLIRContext *context) {
  return parseSourceFile<ModuleOp>(sources, context);
}
