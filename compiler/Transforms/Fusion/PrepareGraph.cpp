#include "compiler/Conversion/Generalize/Passes.h"
#include "compiler/Conversion/HFusionToHIVM/Conversions.h"
#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Transforms/Fusion/Decompose.h"
#include "compiler/Transforms/Fusion/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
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

bool isProduct(Operation *op) { return isa<linalg::ContractionOpInterface>(op); }

/// Whether a generic only repeats or reorders one value, so that its users can do that themselves.
bool onlyArranges(Operation *op) {
  auto generic = dyn_cast_or_null<linalg::GenericOp>(op);
  return generic && generic.getBlock()->getOperations().size() == 1;
}

/// A reshape between two generics keeps them apart, unless one takes on the finer shape.
bool shouldExpand(OpOperand *operand) {
  auto isStaticGeneric = [](Operation *op) {
    auto generic = dyn_cast_or_null<linalg::GenericOp>(op);
    return generic && !generic.hasDynamicShape();
  };
  Operation *producer = operand->get().getDefiningOp();
  if (isa<tensor::ExpandShapeOp>(operand->getOwner()))
    return isStaticGeneric(producer) && producer->hasOneUse();
  Operation *beyond = producer->getOperand(0).getDefiningOp();
  return isStaticGeneric(operand->getOwner()) && isStaticGeneric(beyond);
}

struct PrepareGraph : impl::PrepareGraphBase<PrepareGraph> {
  void runOnOperation() override {
    if (failed(decompose()) || failed(generalizeRest()))
      return signalPassFailure();
    simplify();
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

    linalg::populateElementwiseOpsFusionPatterns(
        reshapes, [](OpOperand *operand) { return onlyArranges(operand->get().getDefiningOp()); });
    linalg::populateFoldReshapeOpsByExpansionPatterns(reshapes, shouldExpand);
    apply(std::move(reshapes));
  }
};

} // namespace
} // namespace foothill
