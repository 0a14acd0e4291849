#include "compiler/Dialect/HFusion/HFusion.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::hfusion;

static ParseResult parseAttributes(OpAsmParser &parser, NamedAttrList &attributes) {
  DictionaryAttr properties;
  if (succeeded(parser.parseOptionalLess())) {
    if (parser.parseAttribute(properties) || parser.parseGreater())
      return failure();
    attributes.append(properties);
  }
  return parser.parseOptionalAttrDict(attributes);
}

/// Unlike `attr-dict`, keeps an attribute that has its default value, as linalg does.
static void printAttributes(OpAsmPrinter &printer, Operation *, DictionaryAttr attributes) {
  printer.printOptionalAttrDict(attributes.getValue(), {"operandSegmentSizes"});
}

static ParseResult parseResults(OpAsmParser &parser, SmallVectorImpl<Type> &types) {
  return parser.parseOptionalArrowTypeList(types);
}

static void printResults(OpAsmPrinter &printer, Operation *, TypeRange types) {
  printer.printOptionalArrowTypeList(types);
}

static ParseResult parseGroup(OpAsmParser &parser, StringRef keyword, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<Type> types;
  SMLoc place = parser.getCurrentLocation();
  return failure(parser.parseKeyword(keyword) || parser.parseLParen() ||
                 parser.parseOperandList(operands) || parser.parseColonTypeList(types) ||
                 parser.parseRParen() ||
                 parser.resolveOperands(operands, types, place, state.operands));
}

/// A short load is left without its destination, which `completeShortLoads` adds.
static ParseResult parseTransfer(OpAsmParser &parser, OperationState &state, bool isLoad) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SMLoc place = parser.getCurrentLocation();
  if (parser.parseOperandList(operands) || parseAttributes(parser, state.attributes))
    return failure();
  int32_t inputs = 1;
  if (operands.empty()) {
    if (parseGroup(parser, "ins", state))
      return failure();
    inputs = static_cast<int32_t>(state.operands.size());
    if (parseGroup(parser, "outs", state) || parseResults(parser, state.types))
      return failure();
  } else {
    MemRefType memory;
    if (parser.parseColonType(memory))
      return failure();
    Type types[] = {RankedTensorType::get(memory.getShape(), memory.getElementType()), memory};
    if (isLoad)
      state.addTypes(types[0]);
    if (parser.resolveOperands(operands, ArrayRef(types).drop_front(isLoad), place, state.operands))
      return failure();
  }
  state.attributes.set("operandSegmentSizes",
                       parser.getBuilder().getDenseI32ArrayAttr(
                           {inputs, static_cast<int32_t>(state.operands.size()) - inputs}));
  return success();
}

template <typename Op>
static void printTransfer(OpAsmPrinter &printer, Op op) {
  printAttributes(printer, op, op->getAttrDictionary());
  printer << " ins(" << op.getInputs() << " : " << op.getInputs().getTypes() << ") outs("
          << op.getOutputs() << " : " << op.getOutputs().getTypes() << ')';
  printResults(printer, op, op.getResultTypes());
}

ParseResult LoadOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseTransfer(parser, state, /*isLoad=*/true);
}

ParseResult StoreOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseTransfer(parser, state, /*isLoad=*/false);
}

void LoadOp::print(OpAsmPrinter &printer) { printTransfer(printer, *this); }
void StoreOp::print(OpAsmPrinter &printer) { printTransfer(printer, *this); }

void hfusion::completeShortLoads(Operation *root) {
  root->walk([](LoadOp load) {
    if (load->getNumOperands() != 1 || load.getProperties().operandSegmentSizes[0] != 1 ||
        load.getProperties().operandSegmentSizes[1] != 0)
      return;
    Value source = load->getOperand(0);
    auto type = dyn_cast<MemRefType>(source.getType());
    if (!type)
      return;
    load.getContext()->loadDialect<memref::MemRefDialect, tensor::TensorDialect>();
    OpBuilder builder(load);
    load.getOutputsMutable().assign(builder.create<tensor::EmptyOp>(
        load.getLoc(), memref::getMixedSizes(builder, load.getLoc(), source),
        type.getElementType()));
  });
}

static ParseResult parseChannel(OpAsmParser &parser, IntegerAttr &channel) {
  int64_t number = -1;
  if (parser.parseOptionalKeyword("all") && parser.parseInteger(number))
    return failure();
  channel = parser.getBuilder().getI64IntegerAttr(number);
  return success();
}

static void printChannel(OpAsmPrinter &printer, Operation *, IntegerAttr channel) {
  printer << (channel.getInt() == -1 ? "all" : std::to_string(channel.getInt()));
}

static void buildNamedOp(OpBuilder &builder, OperationState &state, ValueRange inputs,
                         ValueRange outputs, ArrayRef<NamedAttribute> attributes) {
  state.addOperands(inputs);
  state.addOperands(outputs);
  state.addAttributes(attributes);
  state.attributes.set("operandSegmentSizes",
                       builder.getDenseI32ArrayAttr({static_cast<int32_t>(inputs.size()),
                                                     static_cast<int32_t>(outputs.size())}));
  llvm::copy_if(outputs.getTypes(), std::back_inserter(state.types), llvm::IsaPred<TensorType>);
}

static void addBufferEffects(Operation *op, std::optional<MutableOperandRange> written,
                             bool updates,
                             SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<BaseMemRefType>(operand.get().getType()))
      continue;
    bool writes =
        written && llvm::any_of(*written, [&](OpOperand &other) { return &other == &operand; });
    if (!writes || updates)
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
    if (writes)
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
  }
}

LogicalResult hfusion::reifyShapesOfInits(Operation *op, OpBuilder &builder,
                                          ReifiedRankedShapedTypeDims &shapes) {
  for (Value init : cast<DestinationStyleOpInterface>(op).getDpsInits())
    if (isa<TensorType>(init.getType()))
      shapes.push_back(tensor::getMixedSizes(builder, op->getLoc(), init));
  return success();
}

void hfusion::dropImpliedBodies(Operation *root) {
  root->walk([](Operation *op) {
    if (op->getNumRegions() != 1 || !isa_and_nonnull<HFusionDialect>(op->getDialect()))
      return;
    OperationState state(op->getLoc(), op->getName(), op->getOperands(), op->getResultTypes(),
                         op->getAttrDictionary().getValue());
    op->replaceAllUsesWith(OpBuilder(op).create(state));
    op->erase();
  });
}

#include "compiler/Dialect/HFusion/Dialect.cpp.inc"
#include "compiler/Dialect/HFusion/Enums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "compiler/Dialect/HFusion/Attributes.cpp.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/HFusion/Ops.cpp.inc"

namespace {
struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const override { return true; }
};
} // namespace

void HFusionDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "compiler/Dialect/HFusion/Attributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/HFusion/Ops.cpp.inc"
      >();
  addInterfaces<Inliner>();
}
