#include "compiler/Dialect/AVE/AVE.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::hivmave;

#include "compiler/Dialect/AVE/Dialect.cpp.inc"
#include "compiler/Dialect/AVE/Enums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "compiler/Dialect/AVE/Attrs.cpp.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/AVE/AVE.cpp.inc"

void AVEDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "compiler/Dialect/AVE/Attrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/AVE/AVE.cpp.inc"
      >();
}
