#include "compiler/Dialect/Torch/Torch.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"

using namespace mlir;
using namespace mlir::torch;

#include "compiler/Dialect/Torch/Dialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "compiler/Dialect/Torch/Types.cpp.inc"

void TorchDialect::initialize() {
  addTypes<ValueTensorType, NamedType>();
  allowUnknownOperations();
}

static Type parseValueTensor(AsmParser &parser) {
  MLIRContext *context = parser.getContext();
  Type element = NoneType::get(context);
  if (parser.parseOptionalLess())
    return ValueTensorType::get(context, UnrankedTensorType::get(element));
  SmallVector<int64_t> shape;
  auto parseExtent = [&]() -> ParseResult {
    int64_t &extent = shape.emplace_back(ShapedType::kDynamic);
    if (succeeded(parser.parseOptionalQuestion()))
      return success();
    if (parser.parseInteger(extent))
      return failure();
    return extent < 0 ? parser.emitError(parser.getCurrentLocation(), "an extent is negative")
                      : ParseResult(success());
  };
  bool isRanked = failed(parser.parseOptionalStar());
  if ((isRanked && parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseExtent)) ||
      parser.parseComma() || (parser.parseOptionalKeyword("unk") && parser.parseType(element)) ||
      parser.parseGreater())
    return {};
  return ValueTensorType::get(context, isRanked ? TensorType(RankedTensorType::get(shape, element))
                                                : UnrankedTensorType::get(element));
}

/// A type within another leaves out the dialect's name.
static Type parseBare(AsmParser &parser) {
  StringRef keyword;
  Type type;
  if (parser.parseOptionalKeyword(&keyword))
    return parser.parseType(type) ? Type() : type;
  if (keyword == "vtensor")
    return parseValueTensor(parser);
  if (keyword == "tensor") {
    parser.emitError(parser.getNameLoc(), "mutable tensors are not supported: export the graph "
                                          "with value semantics, as !torch.vtensor");
    return {};
  }
  SmallVector<Type> contents;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::OptionalLessGreater, [&] {
        return failure(!contents.emplace_back(parseBare(parser)));
      }))
    return {};
  return NamedType::get(parser.getContext(), keyword, contents);
}

static void printBare(Type type, AsmPrinter &printer) {
  if (auto named = dyn_cast<NamedType>(type)) {
    printer << named.getKeyword();
    if (named.getContents().empty())
      return;
    printer << '<';
    llvm::interleaveComma(named.getContents(), printer,
                          [&](Type inner) { printBare(inner, printer); });
    printer << '>';
    return;
  }
  auto value = dyn_cast<ValueTensorType>(type);
  if (!value)
    return printer.printType(type);
  TensorType tensor = value.getTensor();
  bool hasElement = !isa<NoneType>(tensor.getElementType());
  printer << "vtensor";
  if (!tensor.hasRank() && !hasElement)
    return;
  printer << '<';
  if (tensor.hasRank()) {
    printer << '[';
    llvm::interleave(
        tensor.getShape(),
        [&](int64_t extent) {
          printer << (ShapedType::isDynamic(extent) ? "?" : std::to_string(extent));
        },
        [&] { printer << ','; });
  }
  printer << (tensor.hasRank() ? "]," : "*,");
  if (hasElement)
    printer << tensor.getElementType() << '>';
  else
    printer << "unk>";
}

Type TorchDialect::parseType(DialectAsmParser &parser) const { return parseBare(parser); }

void TorchDialect::printType(Type type, DialectAsmPrinter &printer) const {
  printBare(type, printer);
}
