#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/Instructions.h"
#include "compiler/Support/Cores.h"
#include "compiler/Support/Shaped.h"
#include "compiler/Transforms/Bufferize/Passes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_CONVERTTOHIVMOP
#include "compiler/Transforms/Bufferize/Passes.h.inc"

namespace {

Value bufferInUBLike(OpBuilder &builder, Operation *user, Value model) {
  return createTemporary(builder, user, sizesOf(builder, model), getElementTypeOrSelf(model));
}

/// The constant with which an op fills all of a buffer.
Value constantFilledBy(Operation *op) {
  Value scalar;
  if (auto broadcast = dyn_cast<hivm::VBrcOp>(op))
    scalar = broadcast.getSrc();
  else if (auto fill = dyn_cast<linalg::FillOp>(op))
    scalar = fill.value();
  else if (auto generic = dyn_cast<linalg::GenericOp>(op);
           generic && llvm::hasSingleElement(*generic.getBody()))
    scalar = scalarBehind(generic, generic.getBody()->back().getOperand(0));
  return scalar && matchPattern(scalar, m_Constant()) ? scalar : Value();
}

/// Whether something ahead of `op` in its block uses a view, or a view of that.
bool isUsedBefore(Operation *view, Operation *op) {
  return llvm::any_of(view->getUsers(), [&](Operation *user) {
    Operation *inBlock = op->getBlock()->findAncestorOpInBlock(*user);
    return inBlock ? inBlock->isBeforeInBlock(op) : isUsedBefore(user, op);
  });
}

/// DMA writes whole blocks, so the end of a short row must be told to keep the buffer's fill. This
/// is how Triton writes a masked load.
void padLikeFill(hivm::LoadOp load, const Target &target, bool padsLeft = false) {
  auto part = load.getDst().getDefiningOp<memref::SubViewOp>();
  auto whole = part ? part.getSource().getDefiningOp<memref::AllocOp>() : nullptr;
  if (!whole || !whole.getType().hasStaticShape() || !whole.getType().getLayout().isIdentity() ||
      whole.getType().getRank() == 0 || part.getType().getRank() != whole.getType().getRank() ||
      (part.getStaticOffsets().back() != 0 && !padsLeft) || !part.hasUnitStride() ||
      whole.getType().getShape().back() * whole.getType().getElementTypeBitWidth() %
              (target.memory(Space::UB).alignment * 8) !=
          0)
    return;
  Operation *fill = nullptr;
  for (Operation *user : whole->getUsers()) {
    Operation *inBlock = load->getBlock()->findAncestorOpInBlock(*user);
    // What happens outside the block cannot come between a fill and the load, except by a view.
    bool lendsView = llvm::any_of(user->getResultTypes(), llvm::IsaPred<MemRefType>);
    if (user != part && (inBlock ? inBlock->isBeforeInBlock(load) && std::exchange(fill, user)
                                 : lendsView && isUsedBefore(user, load)))
      return;
  }
  Value value = fill && part->hasOneUse() ? constantFilledBy(fill) : Value();
  if (!value)
    return;
  load.getPadValueMutable().assign(OpBuilder(load).clone(*value.getDefiningOp())->getResult(0));
  load.setPadModeAttr(hivm::PadModeAttr::get(load.getContext(), hivm::PadMode::PadValue));
  if (!padsLeft)
    return;
  OpBuilder builder(load);
  int64_t block = target.memory(Space::UB).alignment * 8 / whole.getType().getElementTypeBitWidth();
  OpFoldResult left = affine::makeComposedFoldedAffineApply(builder, load.getLoc(),
                                                            builder.getAffineSymbolExpr(0) % block,
                                                            {part.getMixedOffsets().back()});
  load.getLeftPaddingNumMutable().assign(
      getValueOrCreateConstantIndexOp(builder, load.getLoc(), left));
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

bool isUnplaced(func::FuncOp function) {
  auto omitsMemory = [](Value value) {
    return isa<TensorType>(value.getType()) ||
           (isa<MemRefType>(value.getType()) && !hivm::hasSpace(value.getType()) &&
            (isa<BlockArgument>(value) || value.getDefiningOp<memref::AllocOp>()));
  };
  return llvm::any_of(function.getArguments(), omitsMemory) ||
         function
             .walk([&](Operation *op) -> WalkResult {
               return failure(llvm::any_of(op->getResults(), omitsMemory));
             })
             .wasInterrupted();
}

bool isLocal(Value value) {
  if (hivm::hasSpace(value.getType()))
    return isOnChip(spaceOf(value));
  return isa<TensorType>(value.getType()) || !isGlobal(value);
}

void convertUnplacedCopy(Operation *op, bool inVectorFunction, const Target &target) {
  Value source = op->getOperand(0), destination = op->getOperand(1);
  bool fromChip = isLocal(source), toChip = isLocal(destination);
  if (op->getNumResults() != 0 || op->getParentOfType<scf::ForallOp>() || !(fromChip || toChip) ||
      !cast<ShapedType>(source.getType()).hasRank() ||
      (inVectorFunction && !(fromChip && toChip && isa<memref::CopyOp>(op))))
    return;
  OpBuilder builder(op);
  Operation *made =
      !fromChip ? builder.create<hivm::LoadOp>(op->getLoc(), source, destination)
      : toChip  ? builder.create<hivm::CopyOp>(op->getLoc(), source, destination)
                : builder.create<hivm::StoreOp>(op->getLoc(), source, destination).getOperation();
  StringRef transposes = "may_implicit_transpose_with_last_axis";
  if (op->hasAttr(transposes) && fromChip != toChip)
    made->setAttr(transposes, builder.getBoolAttr(true));
  auto policy = op->getAttrOfType<hivm::EvictionPolicyAttr>("eviction_policy");
  op->erase();
  if (auto load = dyn_cast<hivm::LoadOp>(made)) {
    load.setEvictionPolicy(policy ? policy.getValue() : hivm::EvictionPolicy::EvictFirst);
    padLikeFill(load, target, /*padsLeft=*/true);
  }
}

struct ConvertToHIVMOp : impl::ConvertToHIVMOpBase<ConvertToHIVMOp> {
  void runOnOperation() override {
    if (hacc::isHost(getOperation()))
      return;
    const Target &target = targetOf(getOperation());
    if (isUnplaced(getOperation())) {
      bool inVectorFunction = getOperation()->hasAttr(hivm::VectorFunctionAttr::name);
      return getOperation().walk([&](Operation *op) {
        if (isa<memref::CopyOp, bufferization::MaterializeInDestinationOp>(op))
          convertUnplacedCopy(op, inVectorFunction, target);
      });
    }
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
