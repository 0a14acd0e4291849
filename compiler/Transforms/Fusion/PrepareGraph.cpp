#include "compiler/Conversion/Generalize/Passes.h"
#include "compiler/Conversion/HFusionToHIVM/Conversions.h"
#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Support/Shaped.h"
#include "compiler/Transforms/Fusion/Decompose.h"
#include "compiler/Transforms/Fusion/DynamicReshapes.h"
#include "compiler/Transforms/Fusion/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace foothill {

#define GEN_PASS_DEF_PREPAREGRAPH
#include "compiler/Transforms/Fusion/Passes.h.inc"

namespace {

SmallVector<Operation *> opsOf(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) { ops.push_back(op); });
  return ops;
}

/// Whether a generic only repeats or reorders one value, so that its users can do that themselves.
bool onlyArranges(Operation *op) {
  auto generic = dyn_cast_or_null<linalg::GenericOp>(op);
  return generic && generic.getBlock()->getOperations().size() == 1;
}

/// 1 + tanh(x), the heart of GELU, is 2 / (1 + exp(-2x)): shorter, and free of cancellation.
LogicalResult shortenOnePlusTanh(arith::AddFOp sum, PatternRewriter &rewriter) {
  auto tanh = sum.getLhs().getDefiningOp<math::TanhOp>();
  if (!tanh || !matchPattern(sum.getRhs(), m_OneFloat()) || !sum.getType().isF32())
    return failure();
  arrays::Builder b(sum.getLoc(), rewriter);
  Value decay = b.create<math::ExpOp>(
      b.create<arith::MulFOp>(tanh.getOperand(), arrays::constant(b, sum.getType(), -2)));
  rewriter.replaceOpWithNewOp<arith::DivFOp>(sum, arrays::constant(b, sum.getType(), 2),
                                             b.create<arith::AddFOp>(decay, sum.getRhs()));
  return success();
}

/// Whether a producer should move into the body of its user.
bool shouldInline(OpOperand *operand) {
  Operation *producer = operand->get().getDefiningOp();
  auto starts = [](Operation *op) { return &op->getRegion(0).front().front(); };
  return onlyArranges(producer) ||
         (isa_and_nonnull<linalg::GenericOp>(producer) && producer->hasOneUse() &&
          isa<math::TanhOp>(starts(producer)) && isa<arith::AddFOp>(starts(operand->getOwner())));
}

/// A reshape between two generics keeps them apart, unless one takes on the finer shape.
bool shouldExpand(OpOperand *operand) {
  auto isStaticGeneric = [](Operation *op) {
    auto generic = dyn_cast_or_null<linalg::GenericOp>(op);
    return generic && !generic.hasDynamicShape();
  };
  Operation *producer = operand->get().getDefiningOp();
  if (isa<tensor::ExpandShapeOp>(operand->getOwner()))
    return isStaticGeneric(producer) && producer->hasOneUse() &&
           llvm::any_of(operand->getOwner()->getUsers(), isStaticGeneric);
  Operation *beyond = producer->getOperand(0).getDefiningOp();
  return isStaticGeneric(operand->getOwner()) && isStaticGeneric(beyond);
}

/// MLIR's patterns leave a collapse in front of the loops that are reduced.
LogicalResult reduceUncollapsed(linalg::GenericOp op, PatternRewriter &rewriter) {
  if (op.getNumReductionLoops() == 0 || op.getNumDpsInputs() != 1 || op.getNumResults() != 1 ||
      op.hasIndexSemantics() || op.hasDynamicShape())
    return failure();
  auto collapse = op.getInputs()[0].getDefiningOp<tensor::CollapseShapeOp>();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  SmallVector<unsigned> kept;
  op.getParallelDims(kept);
  if (!collapse || !collapse.getSrc().getDefiningOp<linalg::GenericOp>() || !maps[0].isIdentity() ||
      maps[1] != maps[0].getSubMap(kept))
    return failure();

  arrays::Builder b(op.getLoc(), rewriter);
  arrays::Extents fine = arrays::extentsOf(b, collapse.getSrc()), extents;
  SmallVector<unsigned> axes;
  for (unsigned loop : kept)
    for (int64_t axis : ReassociationIndices(collapse.getReassociationIndices()[loop])) {
      axes.push_back(axis);
      extents.push_back(fine[axis]);
    }
  Value init = op.getOutputs()[0];
  AffineMap all = b.getMultiDimIdentityMap(fine.size());
  auto iterators = llvm::map_to_vector(llvm::seq<unsigned>(fine.size()), [&](unsigned axis) {
    return llvm::is_contained(axes, axis) ? utils::IteratorType::parallel
                                          : utils::IteratorType::reduction;
  });
  Value start = arrays::reshape(b, init, extents);
  auto finer = b.create<linalg::GenericOp>(start.getType(), collapse.getSrc(), start,
                                           ArrayRef{all, all.getSubMap(axes)}, iterators);
  rewriter.inlineRegionBefore(op.getRegion(), finer.getRegion(), finer.getRegion().end());
  rewriter.replaceOp(op, arrays::reshape(b, finer.getResult(0), arrays::extentsOf(b, init)));
  return success();
}

struct PrepareGraph : impl::PrepareGraphBase<PrepareGraph> {
  void runOnOperation() override {
    if (failed(decompose()) || failed(generalizeRest()))
      return signalPassFailure();
    simplify();
    sinkReshapes();
  }

  /// An op runs no later than its first user, so an early reshape would keep it out of later
  /// groups.
  void sinkReshapes() {
    SmallVector<Operation *> ops = opsOf(getOperation());
    for (Operation *op : llvm::reverse(ops)) {
      if (!isa<tensor::ExpandShapeOp, tensor::CollapseShapeOp>(op))
        continue;
      Operation *first = op->getBlock()->getTerminator();
      for (Operation *user : op->getUsers())
        if (Operation *peer = op->getBlock()->findAncestorOpInBlock(*user);
            peer && peer->isBeforeInBlock(first))
          first = peer;
      op->moveBefore(first);
    }
  }

  LogicalResult decompose() {
    func::FuncOp function = getOperation();
    IRRewriter rewriter(&getContext());
    for (Operation *op : opsOf(function)) {
      if (isa<annotation::MarkOp, hivm::PipeBarrierOp, hfusion::BarrierOp, hivm::SetMaskNormOp>(
              op)) {
        op->erase();
        continue;
      }
      op = moveToTensors(op);
      if (isProduct(op)) {
        if (failed(normalizeProduct(cast<linalg::LinalgOp>(op), targetOf(function))))
          return failure();
      } else if (!decomposeForGraph(op) && isSpecialOp(op) &&
                 !isa<tensor::ConcatOp, hfusion::FlipOp>(op)) {
        rewriter.setInsertionPoint(op);
        if (failed(convertSpecialOp(op, rewriter)))
          return failure();
      }
    }
    return success();
  }

  /// The rewrites above may have made named ops.
  LogicalResult generalizeRest() {
    IRRewriter rewriter(&getContext());
    for (Operation *op : opsOf(getOperation()))
      if (isa<linalg::LinalgOp>(op) && !isa<linalg::GenericOp>(op) && !isProduct(op) &&
          failed(generalize(op, rewriter)))
        return failure();
    return success();
  }

  void apply(RewritePatternSet patterns) {
    memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
    guardDynamicReshapes(patterns, getOperation());
    GreedyRewriteConfig config;
    config.useTopDownTraversal = true;
    config.enableRegionSimplification = GreedySimplifyRegionLevel::Disabled;
    (void)applyPatternsAndFoldGreedily(getOperation(), std::move(patterns), config);
  }

  void simplify() {
    RewritePatternSet units(&getContext()), reshapes(&getContext());
    linalg::ControlDropUnitDims everywhere;
    linalg::populateFoldUnitExtentDimsPatterns(units, everywhere);
    apply(std::move(units));

    linalg::populateElementwiseOpsFusionPatterns(reshapes, shouldInline);
    reshapes.add(shortenOnePlusTanh).add(reduceUncollapsed);
    linalg::populateFoldReshapeOpsByExpansionPatterns(reshapes, shouldExpand);
    apply(std::move(reshapes));
  }
};

} // namespace
} // namespace foothill
