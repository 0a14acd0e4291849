#include "compiler/Dialect/Foothill/Foothill.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace foothill;

template <typename Enum>
static ParseResult parseName(OpAsmParser &parser, IntegerAttr &attribute, StringRef what) {
  SMLoc location = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseKeyword(&name))
    return failure();
  std::optional<Enum> value = parseEnum<Enum>(name);
  if (!value)
    return parser.emitError(location, "unknown ") << what << " '" << name << "'";
  attribute = parser.getBuilder().getI32IntegerAttr(static_cast<int32_t>(*value));
  return success();
}

static ParseResult parseRounding(OpAsmParser &parser, IntegerAttr &attribute) {
  return parseName<Rounding>(parser, attribute, "rounding mode");
}

static ParseResult parsePipe(OpAsmParser &parser, IntegerAttr &attribute) {
  return parseName<Pipe>(parser, attribute, "pipe");
}

static void printPipe(OpAsmPrinter &printer, Operation *, IntegerAttr pipe) {
  printer << StringRef(nameOf(static_cast<Pipe>(pipe.getInt())));
}

static void printRounding(OpAsmPrinter &printer, ConvertOp op, IntegerAttr) {
  printer << StringRef(nameOf(op.getRounding()));
}

#include "compiler/Dialect/Foothill/Dialect.cpp.inc"

#define GET_OP_CLASSES
#include "compiler/Dialect/Foothill/Ops.cpp.inc"

void FoothillDialect::initialize() { addOperations<ConvertOp, GetBufOp, RlsBufOp, PrintOp>(); }

static LogicalResult verifyPipe(Operation *op, IntegerAttr pipe) {
  return pipe.getValue().ult(pipeCount) ? success() : op->emitOpError("must name one pipe");
}

LogicalResult GetBufOp::verify() { return verifyPipe(*this, getPipeAttr()); }
LogicalResult RlsBufOp::verify() { return verifyPipe(*this, getPipeAttr()); }

LogicalResult ConvertOp::verify() {
  if (getRoundingAttr().getValue().uge(enumCount<Rounding>))
    return emitOpError("has an unknown rounding mode");
  return success();
}
