#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/InlineFreely.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::annotation;

Value MarkOp::lookupValue(StringRef key) {
  if (ArrayAttr keys = getKeysAttr())
    for (auto [name, value] : llvm::zip(keys.getAsValueRange<StringAttr>(), getValues()))
      if (name == key)
        return value;
  return nullptr;
}

LogicalResult MarkOp::verify() {
  size_t keys = getKeysAttr() ? getKeysAttr().size() : 0;
  if (keys != 0 && keys != getValues().size())
    return emitOpError("has ") << keys << " keys but " << getValues().size() << " values";
  return success();
}

#include "compiler/Dialect/Annotation/Dialect.cpp.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/Annotation/Annotation.cpp.inc"

void AnnotationDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/Annotation/Annotation.cpp.inc"
      >();
  addInterfaces<foothill::InlineFreely>();
}
