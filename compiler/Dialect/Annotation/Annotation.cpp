#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/InlineFreely.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

// The attributes are only read and printed, so no other file needs their classes.
#include "compiler/Dialect/Annotation/Enums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "compiler/Dialect/Annotation/Attrs.h.inc"

using namespace mlir;
using namespace mlir::annotation;

LogicalResult MarkOp::verify() {
  size_t keys = getKeysAttr() ? getKeysAttr().size() : 0;
  if (keys != 0 && keys != getValues().size())
    return emitOpError("has ") << keys << " keys but " << getValues().size() << " values";
  return success();
}

#include "compiler/Dialect/Annotation/Dialect.cpp.inc"
#include "compiler/Dialect/Annotation/Enums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "compiler/Dialect/Annotation/Attrs.cpp.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/Annotation/Annotation.cpp.inc"

void AnnotationDialect::initialize() {
  addAttributes<EffectModeAttr, FilterPassesAttr>();
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/Annotation/Annotation.cpp.inc"
      >();
  addInterfaces<foothill::InlineFreely>();
}
