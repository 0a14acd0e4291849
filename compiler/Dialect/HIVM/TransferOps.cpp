#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/Verify.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::hivm;
using namespace mlir::hivm::detail;

using foothill::Space;

/// `groups` counts the operand groups of an op that records their sizes.
static void buildTransfer(OperationState &state, Value source, Value destination,
                          unsigned groups = 0) {
  state.addOperands({source, destination});
  state.addTypes(tensorTypesOf(destination));
  if (groups == 0)
    return;
  SmallVector<int32_t> sizes = {1, 1};
  sizes.resize(groups);
  state.addAttribute("operandSegmentSizes", DenseI32ArrayAttr::get(state.getContext(), sizes));
}

void LoadOp::build(OpBuilder &, OperationState &state, Value src, Value dst) {
  buildTransfer(state, src, dst, 6);
}

void StoreOp::build(OpBuilder &, OperationState &state, Value src, Value dst) {
  buildTransfer(state, src, dst);
}

void CopyOp::build(OpBuilder &, OperationState &state, Value src, Value dst) {
  buildTransfer(state, src, dst);
}

void ND2NZOp::build(OpBuilder &builder, OperationState &state, Value src, Value dst) {
  buildTransfer(state, src, dst, 4);
  state.addAttribute(getDstContinuousAttrName(state.name), builder.getUnitAttr());
}

void NZ2NDOp::build(OpBuilder &, OperationState &state, Value src, Value dst) {
  buildTransfer(state, src, dst);
}

void L12UBOp::build(OpBuilder &, OperationState &state, Value src, Value dst) {
  buildTransfer(state, src, dst);
}

void FixpipeOp::build(OpBuilder &builder, OperationState &state, Value src, Value dst) {
  buildTransfer(state, src, dst, 4);
  state.addAttribute(getDmaModeAttrName(state.name),
                     builder.getAttr<FixpipeDMAModeAttr>(FixpipeDMAMode::NZ2ND));
  Type element = getElementTypeOrSelf(dst);
  if (element == getElementTypeOrSelf(src))
    return;
  auto mode = element.isF16()    ? FixpipePreQuantMode::F322F16
              : element.isBF16() ? FixpipePreQuantMode::F322BF16
                                 : FixpipePreQuantMode::S322I8;
  state.addAttribute(getPreQuantAttrName(state.name),
                     builder.getAttr<FixpipePreQuantModeAttr>(mode));
}

// Older files say `enable_nz2nd` for `dma_mode = #hivm.dma_mode<nz2nd>`.
static ParseResult parseFixpipeModes(OpAsmParser &parser, NamedAttrList &attributes) {
  if (parser.parseOptionalAttrDict(attributes))
    return failure();
  if (attributes.erase("enable_nz2nd"))
    attributes.set("dma_mode", FixpipeDMAModeAttr::get(parser.getContext(), FixpipeDMAMode::NZ2ND));
  return success();
}

static void printFixpipeModes(OpAsmPrinter &printer, Operation *, DictionaryAttr attributes) {
  printer.printOptionalAttrDict(attributes.getValue(),
                                {"operandSegmentSizes", "dual_dst_mode", "unit_flag_mode"});
}

static LogicalResult verifySpace(Operation *op, StringRef role, Value value,
                                 ArrayRef<Space> allowed) {
  Space space = spaceOf(value.getType());
  if (!hasSpace(value.getType()) || llvm::is_contained(allowed, space))
    return success();
  InFlightDiagnostic error = op->emitOpError("expects its ") << role << " in ";
  llvm::interleave(
      allowed, [&](Space one) { error << StringRef(nameOf(one)); }, [&] { error << " or "; });
  return error << ", but it is in " << StringRef(nameOf(space));
}

static LogicalResult verifyPath(Operation *op, ArrayRef<Space> from, ArrayRef<Space> to) {
  return success(succeeded(verifySpace(op, "source", op->getOperand(0), from)) &&
                 succeeded(verifySpace(op, "destination", op->getOperand(1), to)));
}

static LogicalResult verifyConversionOfLayout(Operation *op, ArrayRef<Space> from, Space to) {
  return success(succeeded(verifyElementTypes(op, op->getOperand(0), op->getOperand(1))) &&
                 succeeded(verifyPath(op, from, to)));
}

/// With a pad mode the destination may be larger than the source.
static LogicalResult verifyCopy(Operation *op, bool pads, Value padValue) {
  Value source = op->getOperand(0);
  Value destination = op->getOperand(1);
  if (failed(verifyElementTypes(op, source, destination)) ||
      failed(verifyRank(op, source, destination)) ||
      (padValue && failed(verifyElementTypes(op, padValue, destination))))
    return failure();
  return pads ? success() : verifyShape(op, "a destination", destination, shapeOf(source));
}

LogicalResult LoadOp::verify() {
  bool padsWithValue = getPadModeAttr() && getPadModeAttr().getPadmode() == PadMode::PadValue;
  if ((padsWithValue || getInitOutBuffer()) && !getPadValue())
    return emitOpError("pads, and so needs a pad_value");
  return success(succeeded(verifyCopy(*this, getPadMode().has_value(), getPadValue())) &&
                 succeeded(verifyPath(*this, Space::GM, {Space::UB, Space::L1, Space::L0C})));
}

LogicalResult StoreOp::verify() {
  return success(succeeded(verifyCopy(*this, false, nullptr)) &&
                 succeeded(verifyPath(*this, {Space::UB, Space::L1}, Space::GM)));
}

LogicalResult CopyOp::verify() {
  return verifyCopy(*this, getPadMode().has_value(), getPadValue());
}

LogicalResult FixpipeOp::verify() {
  return verifyPath(*this, Space::L0C, {Space::GM, Space::L1, Space::UB});
}

LogicalResult ND2NZOp::verify() {
  if (getInitOutBuffer() && !getPadValue())
    return emitOpError("pads, and so needs a pad_value");
  return verifyConversionOfLayout(*this, {Space::GM, Space::UB}, Space::L1);
}

LogicalResult NZ2NDOp::verify() {
  // TileLang also writes this op for a plain fixpipe.
  if (spaceOf(getSrc().getType()) == Space::L0C)
    return verifyPath(*this, Space::L0C, Space::GM);
  return verifyConversionOfLayout(*this, Space::L1, Space::GM);
}

LogicalResult L12UBOp::verify() { return verifyConversionOfLayout(*this, Space::L1, Space::UB); }
LogicalResult AtomicCasOp::verify() { return verifyCount(*this, "sources", getSrc().size(), 2); }

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

static void getAtomicEffects(Operation *op, ArrayRef<OpOperand *> written, Effects &effects) {
  for (OpOperand &operand : op->getOpOperands()) {
    bool isWritten = llvm::is_contained(written, &operand);
    if (!isa<MemRefType>(operand.get().getType())) {
      if (isWritten)
        effects.emplace_back(MemoryEffects::Write::get());
      continue;
    }
    effects.emplace_back(MemoryEffects::Read::get(), &operand);
    if (isWritten)
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
  }
}

void AtomicCasOp::getEffects(Effects &effects) {
  getAtomicEffects(*this, &getDstMutable(), effects);
}

void AtomicXchgOp::getEffects(Effects &effects) {
  getAtomicEffects(*this, {&getSrcMutable(), &getDstMutable()}, effects);
}

void AtomicRMWOp::getEffects(Effects &effects) {
  getAtomicEffects(*this, &getDstMutable(), effects);
}

#define GET_OP_CLASSES
#include "compiler/Dialect/HIVM/TransferOps.cpp.inc"

void HIVMDialect::addTransferOps() {
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/HIVM/TransferOps.cpp.inc"
      >();
}
