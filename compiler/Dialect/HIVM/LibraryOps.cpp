#include "compiler/Dialect/HIVM/RareOps.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::hivm;

/// Reads `keyword(%a, %b : type {attributes}, type)` if it is there, and appends its size.
static ParseResult parseGroup(OpAsmParser &parser, OperationState &state, StringRef keyword,
                              SmallVectorImpl<int32_t> &sizes) {
  sizes.push_back(0);
  if (failed(parser.parseOptionalKeyword(keyword)))
    return success();
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<Type> types;
  SmallVector<Attribute> dictionaries;
  bool hasAttributes = false;
  auto parseType = [&]() -> ParseResult {
    NamedAttrList attributes;
    if (parser.parseType(types.emplace_back()) || parser.parseOptionalAttrDict(attributes))
      return failure();
    hasAttributes |= !attributes.empty();
    dictionaries.push_back(attributes.getDictionary(parser.getContext()));
    return success();
  };
  SMLoc where = parser.getCurrentLocation();
  if (parser.parseLParen() || parser.parseOperandList(operands) ||
      (!operands.empty() && (parser.parseColon() || parser.parseCommaSeparatedList(parseType))) ||
      parser.parseRParen())
    return failure();
  if (hasAttributes && keyword == "ins")
    state.attributes.set("arg_attrs", parser.getBuilder().getArrayAttr(dictionaries));
  sizes.back() = int32_t(operands.size());
  return parser.resolveOperands(operands, types, where, state.operands);
}

static ParseResult parseCustomOp(OpAsmParser &parser, OperationState &state) {
  std::string name;
  SmallVector<int32_t> sizes;
  if (parser.parseOptionalAttrDict(state.attributes) || parser.parseString(&name) ||
      parseGroup(parser, state, "ins", sizes) || parseGroup(parser, state, "outs", sizes) ||
      parseGroup(parser, state, "tmps", sizes) || parser.parseOptionalArrowTypeList(state.types) ||
      parseGroup(parser, state, "sync_related_args", sizes))
    return failure();
  state.attributes.set("name", parser.getBuilder().getStringAttr(name));
  state.attributes.set("operandSegmentSizes", parser.getBuilder().getDenseI32ArrayAttr(sizes));
  return success();
}

template <typename Custom>
static void printCustomOp(Custom op, OpAsmPrinter &printer) {
  auto printGroup = [&](StringRef keyword, ValueRange operands) {
    if (!operands.empty())
      printer << ' ' << keyword << '(' << operands << " : " << operands.getTypes() << ')';
  };
  printer.printOptionalAttrDict(op->getAttrs(), {"name", "operandSegmentSizes"});
  printer << ' ' << op.getNameAttr();
  printGroup("ins", op.getInputs());
  printGroup("outs", op.getOutputs());
  printGroup("tmps", op.getTempBuffers());
  printer.printOptionalArrowTypeList(op.getResultTypes());
  printGroup("sync_related_args", op.getSyncRelatedArgs());
}

#define GET_OP_CLASSES
#include "compiler/Dialect/HIVM/LibraryOps.cpp.inc"

void HIVMDialect::addLibraryOps() {
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/HIVM/LibraryOps.cpp.inc"
      >();
}
