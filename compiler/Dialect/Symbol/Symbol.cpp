#include "compiler/Dialect/Symbol/Symbol.h"
#include "compiler/Dialect/InlineFreely.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::symbol;

// Printed in place: the usual printer would move the map out to an alias.
static void printInlineMap(OpAsmPrinter &printer, Operation *, AffineMapAttr map) {
  printer << "affine_map<" << map.getValue() << '>';
}

static ParseResult parseInlineMap(OpAsmParser &parser, AffineMapAttr &map) {
  return parser.parseAttribute(map);
}

void SymbolicIntOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getResult(), getSymbolName());
}

static LogicalResult verifyMap(Operation *op, AffineMap map, size_t symbols, size_t results) {
  if (map.getNumInputs() != symbols || map.getNumResults() != results)
    return op->emitOpError("expects a map from ")
           << symbols << " symbols to " << results << " sizes";
  return success();
}

LogicalResult SymbolicIntOp::verify() {
  std::optional<AffineMap> map = getIntExpressions();
  return map ? verifyMap(*this, *map, getIntSymbols().size(), 1) : success();
}

LogicalResult BindSymbolicShapeOp::verify() {
  return verifyMap(*this, getShapeExpressions(), getShapeSymbols().size(),
                   cast<ShapedType>(getOperand().getType()).getRank());
}

#include "compiler/Dialect/Symbol/Dialect.cpp.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/Symbol/Symbol.cpp.inc"

void SymbolDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/Symbol/Symbol.cpp.inc"
      >();
  addInterfaces<foothill::InlineFreely>();
}
