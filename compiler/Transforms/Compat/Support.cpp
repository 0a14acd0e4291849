#include "compiler/Transforms/Compat/Support.h"

using namespace mlir;

namespace foothill::compat {

bool isInUB(Value memref) {
  if (hivm::hasSpace(memref.getType()))
    return hivm::spaceOf(memref.getType()) == Space::UB;
  return isa_and_present<memref::AllocOp, memref::AllocaOp>(stripViews(memref).getDefiningOp());
}

int64_t bitsOf(Value shaped) {
  Type element = getElementTypeOrSelf(shaped);
  return element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 64;
}

bool isPlainTransfer(Operation *op) {
  auto pads = [](auto move) {
    return move.getPadModeAttr() && move.getPadModeAttr().getPadmode() != hivm::PadMode::PadNull;
  };
  if (auto load = dyn_cast<hivm::LoadOp>(op))
    return !pads(load) && !load.getInitOutBuffer();
  auto copy = dyn_cast<hivm::CopyOp>(op);
  return copy && !pads(copy) && !copy.getCollapseReassociation();
}

std::optional<SmallVector<OpOperand *>> accessesOf(Value buffer) {
  SmallVector<OpOperand *> accesses;
  for (OpOperand &use : buffer.getUses()) {
    Operation *user = use.getOwner();
    if (isa<annotation::MarkOp, memref::DimOp, memref::DeallocOp>(user))
      continue;
    if (isa<DestinationStyleOpInterface, memref::LoadOp, memref::StoreOp, memref::CopyOp,
            hivm::DebugOp>(user)) {
      accesses.push_back(&use);
      continue;
    }
    auto further = isa<ViewLikeOpInterface>(user) ? accessesOf(user->getResult(0)) : std::nullopt;
    if (!further)
      return std::nullopt;
    accesses.append(*further);
  }
  return accesses;
}

bool mayWrite(OpOperand *use) {
  auto effects = dyn_cast<MemoryEffectOpInterface>(use->getOwner());
  return !effects || effects.getEffectOnValue<MemoryEffects::Write>(use->get());
}

/// As everywhere in Foothill, different arguments are different memory.
static bool mayAlias(Value a, Value b) {
  auto isDistinct = [](Value root) {
    Operation *maker = root.getDefiningOp();
    return maker ? isa<memref::AllocOp, memref::AllocaOp>(maker)
                 : isa<func::FuncOp>(root.getParentBlock()->getParentOp());
  };
  if (hivm::hasSpace(a.getType()) && hivm::hasSpace(b.getType()) &&
      hivm::spaceOf(a.getType()) != hivm::spaceOf(b.getType()))
    return false;
  Value one = stripViews(a), other = stripViews(b);
  return one == other || !isDistinct(one) || !isDistinct(other);
}

bool mayChangeBetween(Value view, Operation *first, Operation *last) {
  auto changes = [&](Operation *op) -> WalkResult {
    if (op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() || isa<annotation::MarkOp>(op))
      return success();
    return failure(!isa<MemoryEffectOpInterface>(op) ||
                   llvm::any_of(op->getOpOperands(), [&](OpOperand &use) {
                     return isa<BaseMemRefType>(use.get().getType()) && mayWrite(&use) &&
                            mayAlias(use.get(), view);
                   }));
  };
  for (Operation *op = first->getNextNode(); op && op != last; op = op->getNextNode())
    if (op->walk(changes).wasInterrupted())
      return true;
  return false;
}

std::optional<int64_t> markedElements(Value shaped) {
  for (Operation *user : shaped.getUsers())
    if (auto bytes = user->getAttrOfType<IntegerAttr>(bufferSizeAttrName);
        bytes && isa<annotation::MarkOp>(user) && user->getOperand(0) == shaped)
      return bytes.getValue().getSExtValue() * 8 / bitsOf(shaped);
  return std::nullopt;
}

void markElements(Value shaped, int64_t elements) {
  OpBuilder builder(shaped.getContext());
  builder.setInsertionPointAfterValue(shaped);
  int64_t bytes = llvm::divideCeilSigned(elements * bitsOf(shaped), int64_t{8});
  builder.create<annotation::MarkOp>(shaped.getLoc(), shaped)
      ->setAttr(bufferSizeAttrName, builder.getI64IntegerAttr(bytes));
}

Value temporaryLike(Builder &b, Value model, const Extents &sizes) {
  auto type = dyn_cast<MemRefType>(model.getType());
  if (!type)
    return b.create<tensor::EmptyOp>(sizes, getElementTypeOrSelf(model));
  return b.create<memref::AllocOp>(sizes, type.getElementType(), type.getMemorySpace());
}

Value sliceOf(Builder &b, Value shaped, const Extents &offsets, const Extents &sizes) {
  Extents steps(sizes.size(), b.getIndexAttr(1));
  if (isa<TensorType>(shaped.getType()))
    return b.create<tensor::ExtractSliceOp>(shaped, offsets, sizes, steps);
  return b.create<memref::SubViewOp>(shaped, offsets, sizes, steps);
}

Value writeSlice(Builder &b, Value whole, const Extents &offsets, const Extents &sizes,
                 function_ref<Operation *(Value)> write) {
  Operation *writer = write(sliceOf(b, whole, offsets, sizes));
  if (!isa<TensorType>(whole.getType()))
    return whole;
  return b.create<tensor::InsertSliceOp>(writer->getResult(0), whole, offsets, sizes,
                                         Extents(sizes.size(), b.getIndexAttr(1)));
}

} // namespace foothill::compat
