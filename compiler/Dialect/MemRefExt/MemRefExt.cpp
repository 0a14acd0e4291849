#include "compiler/Dialect/MemRefExt/MemRefExt.h"
#include "compiler/Dialect/InlineFreely.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::memref_ext;

LogicalResult AllocWorkspaceOp::verify() {
  if (getDynamicSize().size() != size_t(getType().getNumDynamicDims()))
    return emitOpError("needs one size for each dynamic axis of ") << getType();
  return success();
}

#include "compiler/Dialect/MemRefExt/Dialect.cpp.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/MemRefExt/MemRefExt.cpp.inc"

void MemRefExtDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/MemRefExt/MemRefExt.cpp.inc"
      >();
  addInterfaces<foothill::InlineFreely>();
}
