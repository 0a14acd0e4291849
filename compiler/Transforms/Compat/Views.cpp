// Reshapes, slices and empty tensors.
#include "compiler/Dialect/Symbol/Symbol.h"
#include "compiler/Transforms/Compat/Support.h"
#include "compiler/Transforms/Layout/Retype.h"

#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/Interfaces/TilingInterface.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_COMPOSECOLLAPSEEXPAND
#define GEN_PASS_DEF_RESHAPETOCOPY
#define GEN_PASS_DEF_BUBBLEUPEXTRACTSLICE
#define GEN_PASS_DEF_CLONETENSOREMPTY
#include "compiler/Transforms/Compat/Passes.h.inc"

namespace {
using namespace compat;
using compat::Builder;

bool haveOneShape(Value a, Value b) {
  auto bindingOf = [](Value value) {
    auto users =
        llvm::make_filter_range(value.getUsers(), llvm::IsaPred<symbol::BindSymbolicShapeOp>);
    return users.empty() ? nullptr : cast<symbol::BindSymbolicShapeOp>(*users.begin());
  };
  symbol::BindSymbolicShapeOp one = bindingOf(a), other = bindingOf(b);
  return a == b || (one && other && one.getShapeExpressions() == other.getShapeExpressions() &&
                    llvm::equal(one.getShapeSymbols(), other.getShapeSymbols()));
}

template <typename Expand, typename Collapse, typename Dim>
LogicalResult undoCollapse(Expand expand, PatternRewriter &rewriter) {
  auto collapse = expand.getSrc().template getDefiningOp<Collapse>();
  if (!collapse || collapse.getSrcType() != expand.getResultType())
    return failure();
  Extents sizes = getMixedValues(expand.getStaticOutputShape(), expand.getOutputShape(), rewriter);
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    if (isa<Attribute>(size))
      continue;
    auto extent = cast<Value>(size).template getDefiningOp<Dim>();
    if (!extent || extent.getConstantIndex() != static_cast<int64_t>(axis) ||
        !haveOneShape(extent.getSource(), collapse.getSrc()))
      return failure();
  }
  rewriter.replaceOp(expand, collapse.getSrc());
  return success();
}

struct ComposeCollapseExpand : impl::ComposeCollapseExpandBase<ComposeCollapseExpand> {
  template <typename Expand, typename Collapse, typename Dim>
  static void addPatterns(RewritePatternSet &patterns) {
    patterns.add(undoCollapse<Expand, Collapse, Dim>, /*benefit=*/2);
    Expand::getCanonicalizationPatterns(patterns, patterns.getContext());
    Collapse::getCanonicalizationPatterns(patterns, patterns.getContext());
  }

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    addPatterns<memref::ExpandShapeOp, memref::CollapseShapeOp, memref::DimOp>(patterns);
    addPatterns<tensor::ExpandShapeOp, tensor::CollapseShapeOp, tensor::DimOp>(patterns);
    (void)applyPatternsAndFoldGreedily(getOperation(), std::move(patterns));
  }
};

/// Whether a copy made where the view is would always hold what the view does.
bool canBeCopied(Operation *view) {
  std::optional<SmallVector<OpOperand *>> accesses = accessesOf(view->getResult(0));
  return accesses && llvm::none_of(*accesses, [&](OpOperand *use) {
           Operation *user = view->getBlock()->findAncestorOpInBlock(*use->getOwner());
           return !user || mayChangeBetween(view->getResult(0), view, user->getNextNode());
         });
}

void copyBeforeCollapse(memref::CollapseShapeOp collapse) {
  constexpr StringLiteral hintName = "maybeUnCollapsibleReshape";
  Value source = collapse.getSrc();
  SmallVector<ReassociationIndices> groups = collapse.getReassociationIndices();
  auto hints = llvm::to_vector(llvm::make_filter_range(
      collapse->getUsers(), [&](Operation *user) { return user->hasAttr(hintName); }));
  if (!isInUB(source) || !canBeCopied(collapse) ||
      (hints.empty() &&
       memref::CollapseShapeOp::isGuaranteedCollapsible(collapse.getSrcType(), groups)) ||
      !acceptsAnyStrides(collapse))
    return;
  for (Operation *hint : hints) {
    hint->removeAttr(hintName);
    if (isa<annotation::MarkOp>(hint) && hint->getAttrDictionary().empty())
      hint->erase();
  }
  Builder b(collapse.getLoc(), collapse);
  Value dense = temporaryLike(b, source, sizesOf(b, source));
  b.create<hivm::CopyOp>(source, dense);
  replaceWithOtherStrides(collapse, b.create<memref::CollapseShapeOp>(dense, groups));
  collapse.erase();
}

struct ReshapeToCopy : impl::ReshapeToCopyBase<ReshapeToCopy> {
  void runOnOperation() override {
    // Replacing a view erases the views of it.
    auto collapses = opsIn<memref::CollapseShapeOp>(getOperation());
    for (memref::CollapseShapeOp collapse : llvm::reverse(collapses))
      copyBeforeCollapse(collapse);
  }
};

/// The part of an operand from which a slice of the result is computed.
Value sliceFor(Builder &b, OpOperand &operand, tensor::ExtractSliceOp slice) {
  Operation *op = operand.getOwner();
  Extents offsets = slice.getMixedOffsets(), sizes = slice.getMixedSizes();
  auto listed = [&](StringRef name) {
    auto axes = op->getAttrOfType<DenseI64ArrayAttr>(name);
    return axes && !cast<DestinationStyleOpInterface>(op).isDpsInit(&operand) ? axes.asArrayRef()
                                                                              : ArrayRef<int64_t>();
  };
  for (StringRef name : {"transpose", "permutation"})
    for (auto [axis, sourceAxis] : llvm::enumerate(listed(name))) {
      offsets[sourceAxis] = slice.getMixedOffsets()[axis];
      sizes[sourceAxis] = slice.getMixedSizes()[axis];
    }
  for (StringRef name : {"broadcast", "broadcast_dims", "reduce_dims"})
    for (int64_t axis : listed(name))
      if (name != "broadcast" || cast<ShapedType>(operand.get().getType()).getDimSize(axis) == 1) {
        offsets[axis] = b.getIndexAttr(0);
        sizes[axis] = sizeOf(b, operand.get(), axis);
      }
  return sliceOf(b, operand.get(), offsets, sizes);
}

LogicalResult bubbleUp(tensor::ExtractSliceOp slice, PatternRewriter &rewriter) {
  Operation *producer = slice.getSource().getDefiningOp();
  int64_t rank = slice.getSourceType().getRank();
  if (!producer || producer->getNumResults() != 1 || !producer->hasOneUse() ||
      producer->getBlock() != slice->getBlock() || !isMemoryEffectFree(producer) ||
      !slice.hasUnitStride() || slice.getType().getRank() != rank)
    return failure();
  if (isa<linalg::LinalgOp>(producer)) {
    FailureOr<TilingResult> tiled =
        tensor::replaceExtractSliceWithTiledProducer(rewriter, slice, producer->getResult(0));
    if (failed(tiled))
      return failure();
    rewriter.replaceOp(slice, rewriter.createOrFold<tensor::CastOp>(slice.getLoc(), slice.getType(),
                                                                    tiled->tiledValues[0]));
    return success();
  }
  auto reduce = dyn_cast<hivm::VReduceOp>(producer);
  auto isKept = [&](int64_t axis) { return slice.getType().getDimSize(axis) == 1; };
  if (!isa<hivm::ElementwiseOpInterface, hivm::VBrcOp, hivm::VTransposeOp>(producer) &&
      !isPlainTransfer(producer) && !(reduce && llvm::all_of(reduce.getReduceDims(), isKept)))
    return failure();
  Builder b(producer->getLoc(), rewriter);
  SmallVector<Value> operands;
  for (OpOperand &operand : producer->getOpOperands()) {
    auto type = dyn_cast<RankedTensorType>(operand.get().getType());
    operands.push_back(type && type.getRank() == rank ? sliceFor(b, operand, slice)
                                                      : operand.get());
  }
  rewriter.replaceOp(slice, clone(rewriter, producer, slice.getType(), operands));
  return success();
}

struct BubbleUpExtractSlice : impl::BubbleUpExtractSliceBase<BubbleUpExtractSlice> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(bubbleUp);
    tensor::populateFoldTensorEmptyPatterns(patterns);
    tensor::populateMergeConsecutiveInsertExtractSlicePatterns(patterns);
    (void)applyPatternsAndFoldGreedily(getOperation(), std::move(patterns));
  }
};

struct CloneTensorEmpty : impl::CloneTensorEmptyBase<CloneTensorEmpty> {
  void runOnOperation() override {
    for (auto empty : opsIn<tensor::EmptyOp>(getOperation())) {
      std::optional<int64_t> room = markedElements(empty);
      for (OpOperand &use : llvm::make_early_inc_range(empty->getUses())) {
        Operation *user = use.getOwner();
        auto writer = dyn_cast<DestinationStyleOpInterface>(user);
        if (!isa<LoopLikeOpInterface>(user) &&
            !(writer && isa<hivm::HIVMDialect>(user->getDialect()) && writer.isDpsInit(&use)))
          continue;
        use.set(OpBuilder(user).clone(*empty)->getResult(0));
        if (room)
          markElements(use.get(), *room);
      }
      if (empty->use_empty())
        empty.erase();
    }
  }
};

} // namespace
} // namespace foothill
