#include "compiler/Conversion/HFusionToHIVM/Buffers.h"
#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/Instructions.h"
#include "compiler/Transforms/Bufferize/Passes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_CONVERTTOHIVMOP
#include "compiler/Transforms/Bufferize/Passes.h.inc"

namespace {

Space spaceOf(Value value) { return hivm::spaceOf(value.getType()); }

Value bufferInUBLike(OpBuilder &builder, Operation *user, Value model) {
  return createTemporary(builder, user, sizesOf(builder, model), getElementTypeOrSelf(model));
}

/// The constant with which an op fills all of a buffer.
Value constantFilledBy(Operation *op) {
  Value scalar;
  if (auto broadcast = dyn_cast<hivm::VBrcOp>(op))
    scalar = broadcast.getSrc();
  else if (auto generic = dyn_cast<linalg::GenericOp>(op);
           generic && llvm::hasSingleElement(*generic.getBody()))
    scalar = scalarBehind(generic, generic.getBody()->back().getOperand(0));
  return scalar && matchPattern(scalar, m_Constant()) ? scalar : Value();
}

/// DMA writes whole blocks, so the end of a short row must be told to keep the buffer's fill. This
/// is how Triton writes a masked load.
void padLikeFill(hivm::LoadOp load, const Target &target) {
  auto part = load.getDst().getDefiningOp<memref::SubViewOp>();
  auto whole = part ? part.getSource().getDefiningOp<memref::AllocOp>() : nullptr;
  if (!whole || !whole.getType().hasStaticShape() || !whole.getType().getLayout().isIdentity() ||
      whole.getType().getRank() == 0 || part.getType().getRank() != whole.getType().getRank() ||
      part.getStaticOffsets().back() != 0 || !part.hasUnitStride() ||
      whole.getType().getShape().back() * whole.getType().getElementTypeBitWidth() %
              (target.memory(Space::UB).alignment * 8) !=
          0)
    return;
  Operation *fill = nullptr;
  for (Operation *user : whole->getUsers()) {
    Operation *inBlock = load->getBlock()->findAncestorOpInBlock(*user);
    if (!inBlock || (user != part && inBlock->isBeforeInBlock(load) && std::exchange(fill, user)))
      return;
  }
  Value value = fill && part->hasOneUse() ? constantFilledBy(fill) : Value();
  if (!value)
    return;
  load.getPadValueMutable().assign(OpBuilder(load).clone(*value.getDefiningOp())->getResult(0));
  load.setPadModeAttr(hivm::PadModeAttr::get(load.getContext(), hivm::PadMode::PadValue));
}

/// The transfer that joins the memories of two buffers, one of them on the chip.
Operation *transfer(OpBuilder &builder, Location loc, Value source, Value destination) {
  if (spaceOf(source) == Space::GM)
    return builder.create<hivm::LoadOp>(loc, source, destination);
  if (spaceOf(source) == Space::L0C)
    return builder.create<hivm::FixpipeOp>(loc, source, destination);
  if (spaceOf(destination) == Space::GM)
    return builder.create<hivm::StoreOp>(loc, source, destination);
  return builder.create<hivm::CopyOp>(loc, source, destination);
}

/// Gives an op a copy in UB in place of each operand in GM that `isStaged`.
void stageThroughUB(Operation *op, function_ref<bool(OpOperand &)> isStaged) {
  OpBuilder before(op), after(op->getBlock(), std::next(op->getIterator()));
  auto dps = cast<DestinationStyleOpInterface>(op);
  auto generic = dyn_cast<linalg::GenericOp>(op);
  DenseMap<Value, Value> loaded;
  for (OpOperand &operand : op->getOpOperands()) {
    Value global = operand.get();
    if (spaceOf(global) != Space::GM || !isStaged(operand))
      continue;
    bool isRead = !dps.isDpsInit(&operand) ||
                  (generic && (generic.payloadUsesValueFromOperand(&operand) ||
                               !generic.getMatchingIndexingMap(&operand).isPermutation()));
    Value local = dps.isDpsInit(&operand) ? Value() : loaded.lookup(global);
    if (!local) {
      local = loaded[global] = bufferInUBLike(before, op, global);
      if (isRead)
        before.create<hivm::LoadOp>(op->getLoc(), global, local);
    }
    operand.set(local);
    if (dps.isDpsInit(&operand))
      after.create<hivm::StoreOp>(op->getLoc(), local, global);
  }
}

/// Whether a load, store or copy does more than to copy.
bool hasModes(Operation *op) {
  if (auto store = dyn_cast<hivm::StoreOp>(op))
    return store.isAtomic();
  return op->getNumOperands() > 2 || op->hasAttr("pad_mode");
}

void convertCopy(Operation *op, const Target &target) {
  Value source = op->getOperand(0), destination = op->getOperand(1);
  bool fromGM = spaceOf(source) == Space::GM, toGM = spaceOf(destination) == Space::GM;
  bool isRight = isa<hivm::LoadOp>(op)    ? fromGM && !toGM
                 : isa<hivm::StoreOp>(op) ? !fromGM && toGM
                                          : isa<hivm::CopyOp>(op) && !fromGM && !toGM;
  if (isRight)
    return;
  if (hasModes(op))
    return stageThroughUB(op, [&](OpOperand &operand) {
      return isa<hivm::CopyOp>(op) || (operand.getOperandNumber() == 0) == isa<hivm::StoreOp>(op);
    });

  OpBuilder builder(op);
  if (fromGM && toGM) {
    Value local = bufferInUBLike(builder, op, source);
    builder.create<hivm::LoadOp>(op->getLoc(), std::exchange(source, local), local);
  }
  auto load = dyn_cast<hivm::LoadOp>(transfer(builder, op->getLoc(), source, destination));
  op->erase();
  if (load)
    padLikeFill(load, target);
}

bool isVectorWork(Operation *op, const Target &target) {
  if (isa<linalg::GenericOp>(op)) {
    uint64_t bytes = 0;
    for (Value operand : op->getOperands())
      if (auto type = dyn_cast<MemRefType>(operand.getType()); type && type.hasStaticShape())
        bytes += type.getNumElements() * DataLayout().getTypeSize(type.getElementType());
    return bytes <= target.memory(Space::UB).bytes;
  }
  std::optional<hivm::InstructionKind> kind = hivm::instructionOf(op);
  return kind && isa<DestinationStyleOpInterface>(op) &&
         (unitOf(kind->opcode) == Unit::Vector || kind->opcode == Opcode::Move);
}

struct ConvertToHIVMOp : impl::ConvertToHIVMOpBase<ConvertToHIVMOp> {
  void runOnOperation() override {
    if (hacc::isHost(getOperation()))
      return;
    const Target &target = targetOf(getOperation());
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) {
      if (op->getNumResults() == 0 && isa<memref::CopyOp, DestinationStyleOpInterface>(op))
        ops.push_back(op);
    });
    for (Operation *op : ops) {
      if (isa<memref::CopyOp, hivm::LoadOp, hivm::StoreOp, hivm::CopyOp>(op))
        convertCopy(op, target);
      else if (isVectorWork(op, target))
        stageThroughUB(op, [](OpOperand &) { return true; });
    }
  }
};

} // namespace
} // namespace foothill
