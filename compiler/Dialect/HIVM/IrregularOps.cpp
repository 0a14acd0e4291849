#include "compiler/Dialect/HIVM/RareOps.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::hivm;

#define GET_OP_CLASSES
#include "compiler/Dialect/HIVM/IrregularOps.cpp.inc"

void HIVMDialect::addIrregularOps() {
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/HIVM/IrregularOps.cpp.inc"
      >();
}
