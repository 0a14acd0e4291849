#include "compiler/Dialect/Scope/Scope.h"
#include "compiler/Dialect/InlineFreely.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::scope;

ParseResult ScopeOp::parse(OpAsmParser &parser, OperationState &result) {
  FunctionType type;
  Region &body = *result.addRegion();
  if (parser.parseColonType(type) || parser.parseRegion(body) ||
      parser.parseOptionalAttrDict(result.attributes))
    return failure();
  result.addTypes(type.getResults());
  ensureTerminator(body, parser.getBuilder(), result.location);
  return success();
}

void ScopeOp::print(OpAsmPrinter &printer) {
  printer << " : ";
  printer.printFunctionalType(TypeRange(), getResultTypes());
  printer << ' ';
  printer.printRegion(getRegion());
  printer.printOptionalAttrDict((*this)->getAttrs());
}

void ScopeOp::getSuccessorRegions(RegionBranchPoint point,
                                  SmallVectorImpl<RegionSuccessor> &regions) {
  if (point.isParent())
    regions.emplace_back(&getRegion());
  else
    regions.emplace_back(getResults());
}

#include "compiler/Dialect/Scope/Dialect.cpp.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/Scope/Scope.cpp.inc"

void ScopeDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/Scope/Scope.cpp.inc"
      >();
  addInterfaces<foothill::InlineFreely>();
}
