#include "compiler/Transforms/Layout/Retype.h"

#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Support/IR.h"
#include "compiler/Support/Shaped.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"

using namespace mlir;

namespace foothill {
namespace {

bool mergesOnlyUnitAxes(memref::CollapseShapeOp collapse) {
  return llvm::all_of(collapse.getReassociationIndices(), [&](ReassociationIndicesRef group) {
    return llvm::count_if(group, [&](int64_t axis) {
             return collapse.getSrcType().getDimSize(axis) != 1;
           }) <= 1;
  });
}

/// A subview's type once its source has other strides. `dropped` is from before.
MemRefType subViewType(memref::SubViewOp subview, const llvm::SmallBitVector &dropped) {
  auto full = cast<MemRefType>(
      memref::SubViewOp::inferResultType(subview.getSourceType(), subview.getStaticOffsets(),
                                         subview.getStaticSizes(), subview.getStaticStrides()));
  auto [strides, offset] = getStridesAndOffset(full);
  SmallVector<int64_t> kept;
  for (auto [axis, stride] : llvm::enumerate(strides))
    if (!dropped.test(axis))
      kept.push_back(stride);
  return MemRefType::Builder(subview.getType())
      .setLayout(StridedLayoutAttr::get(subview.getContext(), offset, kept));
}

/// Gives a collapse of unit axes the form that takes any strides.
Value asSubView(memref::CollapseShapeOp collapse, Value source) {
  OpBuilder builder(collapse);
  SmallVector<bool> isDropped(collapse.getSrcType().getRank(), true);
  for (ReassociationIndicesRef group : collapse.getReassociationIndices())
    isDropped[*llvm::find_if(group, [&](int64_t axis) {
      return collapse.getSrcType().getDimSize(axis) != 1 || axis == group.back();
    })] = false;
  return dropUnitAxes(builder, collapse.getLoc(), source, isDropped);
}

/// The same view of another buffer.
Value viewLike(Operation *view, Value source) {
  if (isa<memref::CastOp>(view))
    return source;
  if (auto collapse = dyn_cast<memref::CollapseShapeOp>(view))
    return asSubView(collapse, source);
  Operation *copy = OpBuilder(view).clone(*view);
  copy->setOperand(0, source);
  auto sourceType = cast<MemRefType>(source.getType());
  MemRefType type =
      MemRefType::Builder(sourceType).setElementType(getElementTypeOrSelf(view->getResult(0)));
  if (auto subview = dyn_cast<memref::SubViewOp>(view))
    type = subViewType(cast<memref::SubViewOp>(copy), subview.getDroppedDims());
  else if (auto expand = dyn_cast<memref::ExpandShapeOp>(view))
    type = *memref::ExpandShapeOp::computeExpandedType(
        sourceType, expand.getResultType().getShape(), expand.getReassociationIndices());
  copy->getResult(0).setType(type);
  return copy->getResult(0);
}

} // namespace

bool acceptsAnyStrides(Value buffer) {
  return llvm::all_of(buffer.getUsers(), [](Operation *user) {
    if (auto collapse = dyn_cast<memref::CollapseShapeOp>(user))
      return mergesOnlyUnitAxes(collapse) && acceptsAnyStrides(collapse);
    if (auto cast = dyn_cast<memref::CastOp>(user)) {
      auto from = dyn_cast<MemRefType>(cast.getSource().getType());
      auto to = dyn_cast<MemRefType>(cast.getType());
      return from && to && from.getShape() == to.getShape() && acceptsAnyStrides(cast);
    }
    if (isa<memref::SubViewOp, memref::ExpandShapeOp, hivm::BitcastOp>(user))
      return acceptsAnyStrides(user->getResult(0));
    // What such a load writes beside its destination depends on where the rows are.
    if (auto load = dyn_cast<hivm::LoadOp>(user))
      return !load.getLeftPaddingNum() && !load.getRightPaddingNum();
    return isa<DestinationStyleOpInterface, memref::LoadOp, memref::StoreOp, memref::DimOp,
               memref::DeallocOp, annotation::MarkOp, hivm::DebugOp>(user);
  });
}

void replaceWithOtherStrides(Value buffer, Value replacement) {
  for (OpOperand &use : llvm::make_early_inc_range(buffer.getUses())) {
    Operation *user = use.getOwner();
    if (isa<ViewLikeOpInterface>(user)) {
      replaceWithOtherStrides(user->getResult(0), viewLike(user, replacement));
      user->erase();
    } else {
      // Marks, such as that for several slots, are about the allocation.
      bool wantsAllocation = isa<annotation::MarkOp, memref::DeallocOp>(user) &&
                             buffer.getDefiningOp<memref::AllocOp>();
      use.set(wantsAllocation ? stripViews(replacement) : replacement);
    }
  }
}

Value cornerOf(OpBuilder &builder, Value buffer, ArrayRef<OpFoldResult> sizes) {
  SmallVector<OpFoldResult> zeros(sizes.size(), builder.getIndexAttr(0));
  SmallVector<OpFoldResult> ones(sizes.size(), builder.getIndexAttr(1));
  return builder.create<memref::SubViewOp>(buffer.getLoc(), buffer, zeros, sizes, ones);
}

bool padAllocation(memref::AllocOp alloc, ArrayRef<int64_t> multiples) {
  MemRefType type = alloc.getType();
  if (!type.getLayout().isIdentity() || !acceptsAnyStrides(alloc))
    return false;
  OpBuilder builder(alloc);
  SmallVector<OpFoldResult> sizes =
      getMixedValues(type.getShape(), alloc.getDynamicSizes(), builder);
  sizes.resize(multiples.size(), builder.getIndexAttr(1));
  SmallVector<OpFoldResult> padded = sizes;
  for (auto [size, multiple] : llvm::zip(padded, multiples))
    if (multiple > 1)
      size = affine::makeComposedFoldedAffineApply(
          builder, alloc.getLoc(), builder.getAffineSymbolExpr(0).ceilDiv(multiple) * multiple,
          {size});
  if (isEqualConstantIntOrValueArray(padded, sizes))
    return true;
  auto whole = builder.create<memref::AllocOp>(alloc.getLoc(), padded, type.getElementType(),
                                               type.getMemorySpace());
  whole.setAlignmentAttr(alloc.getAlignmentAttr());
  SmallVector<bool> isAdded(type.getRank(), false);
  isAdded.resize(multiples.size(), true);
  replaceWithOtherStrides(
      alloc, dropUnitAxes(builder, alloc.getLoc(), cornerOf(builder, whole, sizes), isAdded));
  alloc.erase();
  return true;
}

} // namespace foothill
