#include "compiler/Dialect/Foothill/Foothill.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace foothill;

static ParseResult parseRounding(OpAsmParser &parser, IntegerAttr &attribute) {
  SMLoc location = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseKeyword(&name))
    return failure();
  std::optional<Rounding> rounding = parseEnum<Rounding>(name);
  if (!rounding)
    return parser.emitError(location, "unknown rounding mode '") << name << "'";
  attribute = parser.getBuilder().getI32IntegerAttr(static_cast<int32_t>(*rounding));
  return success();
}

static void printRounding(OpAsmPrinter &printer, ConvertOp op, IntegerAttr) {
  printer << StringRef(nameOf(op.getRounding()));
}

#include "compiler/Dialect/Foothill/Dialect.cpp.inc"

#define GET_OP_CLASSES
#include "compiler/Dialect/Foothill/Ops.cpp.inc"

void FoothillDialect::initialize() { addOperations<ConvertOp>(); }

LogicalResult ConvertOp::verify() {
  if (getRoundingAttr().getValue().uge(enumCount<Rounding>))
    return emitOpError("has an unknown rounding mode");
  return success();
}
