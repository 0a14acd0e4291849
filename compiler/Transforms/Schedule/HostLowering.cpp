#include "compiler/Transforms/Schedule/HostLowering.h"

#include "compiler/Transforms/Schedule/Matmul.h"
#include "compiler/Transforms/Schedule/VectorSearch.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace foothill::schedule {

using Index = GmView::Index;

static bool touchesTensors(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
}

HostLowering::HostLowering(func::FuncOp function, const Target &target, Tuner &tuner)
    : function(function), target(target), tuner(tuner), b(function.getLoc(), function) {}

LogicalResult HostLowering::run() {
  for (Block &block : function)
    if (failed(lowerBlock(block)))
      return failure();
  for (Operation *op : llvm::reverse(replaced)) {
    op->dropAllUses();
    op->erase();
  }
  return success();
}

GmView HostLowering::viewOf(Value tensor) { return views.at(tensor); }

Index HostLowering::sizeOf(Value tensor, unsigned dim) {
  // A result that stayed on chip has the shape of its destination.
  while (cast<ShapedType>(tensor.getType()).isDynamicDim(dim) && !views.contains(tensor)) {
    auto result = cast<OpResult>(tensor);
    tensor = cast<DestinationStyleOpInterface>(result.getOwner()).getTiedOpOperand(result)->get();
  }
  auto type = cast<ShapedType>(tensor.getType());
  return type.isDynamicDim(dim) ? views.at(tensor).dims[dim].size : b.index(type.getDimSize(dim));
}

SmallVector<Index> HostLowering::sizesOf(Value tensor) {
  return llvm::map_to_vector(llvm::seq<unsigned>(cast<ShapedType>(tensor.getType()).getRank()),
                             [&](unsigned dim) { return sizeOf(tensor, dim); });
}

GmView HostLowering::allocateLike(Value tensor) {
  return GmView::allocate(b, getElementTypeOrSelf(tensor), sizesOf(tensor));
}

void HostLowering::copy(const GmView &from, const GmView &to, AxisSet reversed) {
  scheduled &= succeeded(scheduleVectorKernel(b, copyKernel(b, from, to, reversed), target, tuner));
}

GmView HostLowering::copyOf(const GmView &view) {
  GmView fresh = GmView::allocate(b, view.element(), view.sizes());
  copy(view, fresh);
  return fresh;
}

SmallVector<GmView> HostLowering::destinationsOf(OpResult result) {
  const FusionGroup *group = groups->groupOf(result.getOwner());
  SmallVector<OpOperand *> outside;
  for (OpOperand &use : result.getUses())
    if (readsElements(use) && (!group || groups->groupOf(use.getOwner()) != group))
      outside.push_back(&use);
  if (outside.empty())
    return {};
  if (outside.size() == 1)
    if (std::optional<GmView> destination = directDestination(*outside.front()))
      return {views[result] = *destination};
  GmView home = allocateLike(result);
  return {views[result] = home};
}

LogicalResult HostLowering::lowerGroup(const FusionGroup &group) {
  TiledKernel kernel = buildKernel(b, group, *this);
  linalg::LinalgOp matmul = waitingMatmuls.lookup(&group);
  waitingMatmuls.erase(&group);
  if (!matmul)
    return scheduleVectorKernel(b, std::move(kernel), target, tuner);
  return scheduleMatmul(b, matmul, *this, viewOf(matmul->getResult(0)), std::move(kernel), target,
                        tuner);
}

LogicalResult HostLowering::lowerMatmul(linalg::LinalgOp op) {
  OpResult product = op->getResult(0);
  llvm::SmallPtrSet<const FusionGroup *, 2> readers;
  for (OpOperand &use : product.getUses())
    if (readsElements(use))
      readers.insert(use.getOwner()->getBlock() == op->getBlock() ? groups->groupOf(use.getOwner())
                                                                  : nullptr);
  if (readers.size() == 1 && *readers.begin() &&
      waitingMatmuls.try_emplace(*readers.begin(), op).second) {
    GmView home = allocateLike(product);
    views[product] = home;
    return success();
  }
  SmallVector<GmView> destinations = destinationsOf(product);
  return destinations.empty()
             ? success()
             : scheduleMatmul(b, op, *this, destinations.front(), {}, target, tuner);
}

LogicalResult HostLowering::lowerOp(Operation *op) {
  if (const FusionGroup *group = groups->groupOf(op))
    return op == group->members.back().op ? lowerGroup(*group) : success();
  if (isa<linalg::ContractionOpInterface>(op))
    return lowerMatmul(cast<linalg::LinalgOp>(op));
  if (std::optional<TiledKernel> kernel = buildLibraryKernel(b, op, *this))
    return scheduleVectorKernel(b, std::move(*kernel), target, tuner);
  if (lowerView(op) || lowerAssembly(op) || lowerElementAccess(op) || lowerMemRefBridge(op))
    return success(scheduled);
  return op->emitOpError("is not supported in a graph");
}

LogicalResult HostLowering::lowerBlock(Block &block) {
  FusionGroups ownGroups(block);
  llvm::SaveAndRestore<const FusionGroups *> scope(groups, &ownGroups);
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
    if (touchesTensors(op) || isa<memref::CopyOp>(op)) {
      if (failed(lowerOp(op)))
        return failure();
      replaced.push_back(op);
      continue;
    }
    for (Region &region : op->getRegions())
      for (Block &inner : region)
        if (failed(lowerBlock(inner)))
          return failure();
  }

  return success();
}

} // namespace foothill::schedule
