// The written forms of torch's ops. Each is a string of steps, which one parser and one printer
// follow.

#include "compiler/Dialect/Torch/Torch.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"

using namespace mlir;
using namespace mlir::torch;

namespace {

enum Step : char {
  Operands = 'o',
  /// `%tensor, [%symbols], map`
  ShapeBinding = 'b',
  /// `%condition, "message"`
  Condition = 'c',
  /// `(%operands)`
  Arguments = 'p',
  Literal = 'v',
  Real = 'r',
  /// `(attribute)`
  Elements = 'e',
  Attributes = 'a',
  /// `: types -> types`
  Types = 't',
  /// `: type to type`
  CastTypes = 'x',
  /// `: (types) -> types`
  Signature = 'f',
  /// `: type`
  ResultType = 'y',
};

struct Form {
  StringRef name;
  StringRef steps;
  /// The attribute that the steps spell out, and the keyword of a result type that they do not.
  StringRef attribute = "";
  StringRef result = "";
};

constexpr Form general = {"", "oat"};
constexpr Form forms[] = {
    {"torch.constant.int", "va", "value", "int"},
    {"torch.constant.bool", "va", "value", "bool"},
    {"torch.constant.float", "ra", "value", "float"},
    {"torch.constant.str", "va", "value", "str"},
    {"torch.constant.device", "va", "value", "Device"},
    {"torch.constant.none", "a", "", "none"},
    {"torch.vtensor.literal", "eay", "value"},
    {"torch.prim.ListConstruct", "oaf"},
    {"torch.operator", "vpaf", "name"},
    {"torch.symbolic_int", "vay", "symbol_name"},
    {"torch.bind_symbolic_shape", "ba", "shape_expressions"},
    {"torch.runtime.assert", "ca", "message"},
    {"torch.tensor_static_info_cast", "oax"},
    {"torch.derefine", "oax"},
};

const Form &formOf(StringRef name) {
  const Form *found = llvm::find_if(forms, [&](const Form &form) { return form.name == name; });
  return found == std::end(forms) ? general : *found;
}

class FormParser {
public:
  FormParser(OpAsmParser &parser, OperationState &state)
      : parser(parser), state(state), form(formOf(state.name.getStringRef())) {}

  ParseResult parse() {
    for (char step : form.steps)
      if (parse(Step(step)))
        return failure();
    if (form.steps.front() == ShapeBinding) {
      if (parser.parseColonTypeList(types))
        return failure();
      types.resize(operands.size(), named("int"));
    }
    if (!form.result.empty())
      state.addTypes(named(form.result));
    return parser.resolveOperands(operands, types, parser.getNameLoc(), state.operands);
  }

private:
  Type named(StringRef keyword) { return NamedType::get(parser.getContext(), keyword, {}); }

  ParseResult parseLiteral() {
    Attribute value;
    // Read as an attribute, a string would take the type that follows it.
    std::string text;
    if (succeeded(parser.parseOptionalString(&text)))
      value = parser.getBuilder().getStringAttr(text);
    else if (parser.parseAttribute(value))
      return failure();
    state.addAttribute(form.attribute, value);
    return success();
  }

  ParseResult parse(Step step) {
    using Delimiter = OpAsmParser::Delimiter;
    FunctionType signature;
    switch (step) {
    case Operands:
      return parser.parseOperandList(operands);
    case Arguments:
      return parser.parseOperandList(operands, Delimiter::Paren);
    case ShapeBinding:
      return failure(parser.parseOperand(operands.emplace_back()) || parser.parseComma() ||
                     parser.parseOperandList(operands, Delimiter::Square) || parser.parseComma() ||
                     parseLiteral());
    case Condition:
      types.push_back(named("bool"));
      return failure(parser.parseOperand(operands.emplace_back()) || parser.parseComma() ||
                     parseLiteral());
    case Literal:
      return parseLiteral();
    case Real: {
      Attribute value;
      return parser.parseAttribute(value, parser.getBuilder().getF64Type(), form.attribute,
                                   state.attributes);
    }
    case Elements:
      return failure(parser.parseLParen() || parseLiteral() || parser.parseRParen());
    case Attributes:
      return parser.parseOptionalAttrDict(state.attributes);
    case Types:
      return failure(parser.parseColon() || (!operands.empty() && parser.parseTypeList(types)) ||
                     ((operands.empty() || succeeded(parser.parseOptionalArrow())) &&
                      parser.parseTypeList(state.types)));
    case CastTypes:
      return failure(parser.parseColonTypeList(types) ||
                     parser.parseKeywordType("to", state.types.emplace_back()));
    case Signature:
      if (parser.parseColonType(signature))
        return failure();
      llvm::append_range(types, signature.getInputs());
      state.addTypes(signature.getResults());
      return success();
    case ResultType:
      return parser.parseColonTypeList(state.types);
    }
    return failure();
  }

  OpAsmParser &parser;
  OperationState &state;
  const Form &form;
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<Type> types;
};

ParseResult parseAnyOp(OpAsmParser &parser, OperationState &state) {
  return FormParser(parser, state).parse();
}

void printStep(Step step, const Form &form, Operation *op, OpAsmPrinter &printer) {
  Attribute value = form.attribute.empty() ? Attribute() : op->getAttr(form.attribute);
  switch (step) {
  case Operands:
    printer << (op->getNumOperands() ? " " : "") << op->getOperands();
    break;
  case Arguments:
    printer << '(' << op->getOperands() << ')';
    break;
  case ShapeBinding:
    printer << ' ' << op->getOperand(0) << ", [" << op->getOperands().drop_front() << "], "
            << value;
    break;
  case Condition:
    printer << ' ' << op->getOperands() << ", " << value;
    break;
  case Literal:
  case Real:
    printer << ' ';
    printer.printAttributeWithoutType(value);
    break;
  case Elements:
    printer << '(' << value << ')';
    break;
  case Attributes:
    printer.printOptionalAttrDict(op->getAttrs(), {form.attribute});
    break;
  case Types:
    printer << " : " << op->getOperandTypes()
            << (op->getNumOperands() && op->getNumResults() ? " -> " : "") << op->getResultTypes();
    break;
  case CastTypes:
    printer << " : " << op->getOperandTypes() << " to " << op->getResultTypes();
    break;
  case Signature:
    printer << " : ";
    printer.printFunctionalType(op);
    break;
  case ResultType:
    printer << " : " << op->getResultTypes();
    break;
  }
}

} // namespace

std::optional<Dialect::ParseOpHook> TorchDialect::getParseOperationHook(StringRef) const {
  return ParseOpHook(parseAnyOp);
}

llvm::unique_function<void(Operation *, OpAsmPrinter &)>
TorchDialect::getOperationPrinter(Operation *op) const {
  const Form &form = formOf(op->getName().getStringRef());
  // What came in generic form and does not fit its own goes out that way again.
  if (op->getNumRegions() > 0 || (!form.attribute.empty() && !op->hasAttr(form.attribute)) ||
      (form.steps.front() == ShapeBinding && op->getNumOperands() == 0))
    return nullptr;
  return [&form](Operation *printed, OpAsmPrinter &printer) {
    for (char step : form.steps)
      printStep(Step(step), form, printed, printer);
    if (form.steps.front() == ShapeBinding)
      printer << " : " << printed->getOperand(0).getType();
  };
}
