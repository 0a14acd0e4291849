#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/Verify.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::hivm;
using namespace mlir::hivm::detail;

using Operand = OpAsmParser::UnresolvedOperand;

template <typename Id>
static ParseResult parseId(OpAsmParser &parser, Id &fixed, std::optional<Operand> &computed) {
  Operand operand;
  OptionalParseResult parsed = parser.parseOptionalOperand(operand);
  if (!parsed.has_value())
    return parser.parseCustomAttributeWithFallback(fixed);
  computed = operand;
  return *parsed;
}

static ParseResult parseEventId(OpAsmParser &parser, EventAttr &fixed,
                                std::optional<Operand> &computed) {
  return parseId(parser, fixed, computed);
}

static ParseResult parseFlagId(OpAsmParser &parser, IntegerAttr &fixed,
                               std::optional<Operand> &computed) {
  return parseId(parser, fixed, computed);
}

static void printEventId(OpAsmPrinter &printer, Operation *, EventAttr fixed, Value computed) {
  if (computed)
    printer << computed;
  else
    printer.printStrippedAttrOrType(fixed);
}

static void printFlagId(OpAsmPrinter &printer, Operation *, IntegerAttr fixed, Value computed) {
  if (computed)
    printer << computed;
  else
    printer << fixed.getValue().getSExtValue();
}

static IntegerAttr integerAttr(OpFoldResult id) {
  return cast_if_present<IntegerAttr>(dyn_cast<Attribute>(id));
}

static EventAttr eventAttr(OpFoldResult id) {
  IntegerAttr fixed = integerAttr(id);
  return fixed ? EventAttr::get(fixed.getContext(), EVENT(fixed.getInt())) : nullptr;
}

static OpFoldResult eventId(EventAttr fixed, Value computed) {
  if (computed)
    return computed;
  return Builder(fixed.getContext()).getI64IntegerAttr(int64_t(fixed.getEvent()));
}

static LogicalResult verifyId(Operation *op, Attribute fixed, Value computed) {
  if (bool(fixed) == bool(computed))
    return op->emitOpError("needs either a constant id or a computed one");
  return success();
}

LogicalResult SetFlagOp::verify() {
  return verifyId(*this, getStaticEventIdAttr(), getDynamicEventId());
}

LogicalResult WaitFlagOp::verify() {
  return verifyId(*this, getStaticEventIdAttr(), getDynamicEventId());
}

LogicalResult SyncBlockSetOp::verify() {
  return verifyId(*this, getStaticFlagIdAttr(), getDynamicFlagId());
}

LogicalResult SyncBlockWaitOp::verify() {
  return verifyId(*this, getStaticFlagIdAttr(), getDynamicFlagId());
}

void SyncBlockSetOp::build(OpBuilder &builder, OperationState &state, TCoreType core,
                           foothill::Pipe from, foothill::Pipe to, OpFoldResult id) {
  MLIRContext *context = builder.getContext();
  build(builder, state, TCoreTypeAttr::get(context, core), pipeAttr(context, from),
        pipeAttr(context, to), integerAttr(id), dyn_cast<Value>(id), Value(),
        SyncBlockInstrModeAttr());
}

void SyncBlockWaitOp::build(OpBuilder &builder, OperationState &state, TCoreType core,
                            foothill::Pipe from, foothill::Pipe to, OpFoldResult id) {
  MLIRContext *context = builder.getContext();
  build(builder, state, TCoreTypeAttr::get(context, core), pipeAttr(context, from),
        pipeAttr(context, to), integerAttr(id), dyn_cast<Value>(id), SyncBlockInstrModeAttr());
}

#define GET_OP_CLASSES
#include "compiler/Dialect/HIVM/SyncOps.cpp.inc"

void HIVMDialect::addSyncOps() {
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/HIVM/SyncOps.cpp.inc"
      >();
}
