#include "compiler/Transforms/Fusion/DynamicReshapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace foothill {
namespace {

/// Whether the op splits one axis into several of dynamic extent, or merges such.
bool groupsDynamicAxes(Operation *op) {
  auto hasTwo = [](ShapedType fine, ArrayRef<ReassociationIndices> groups) {
    return llvm::any_of(groups, [&](const ReassociationIndices &group) {
      return llvm::count_if(group, [&](int64_t axis) { return fine.isDynamicDim(axis); }) > 1;
    });
  };
  if (auto expand = dyn_cast_or_null<tensor::ExpandShapeOp>(op))
    return hasTwo(expand.getResultType(), expand.getReassociationIndices());
  auto collapse = dyn_cast_or_null<tensor::CollapseShapeOp>(op);
  return collapse && hasTwo(collapse.getSrcType(), collapse.getReassociationIndices());
}

class Guarded : public RewritePattern {
public:
  explicit Guarded(std::unique_ptr<RewritePattern> pattern)
      : RewritePattern(pattern->getRootKind()->getStringRef(), pattern->getBenefit(),
                       pattern->getContext()),
        pattern(std::move(pattern)) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    if (groupsDynamicAxes(op) || groupsDynamicAxes(op->getOperand(0).getDefiningOp()))
      return failure();
    return pattern->matchAndRewrite(op, rewriter);
  }

private:
  std::unique_ptr<RewritePattern> pattern;
};

} // namespace

void guardDynamicReshapes(RewritePatternSet &patterns, Operation *root) {
  auto guesses = [](const std::unique_ptr<RewritePattern> &pattern) {
    return pattern->getDebugName().contains("FoldDimOfExpandShape") ||
           pattern->getDebugName().contains("ComposeExpandOfCollapseOp");
  };
  // The user's own reshapes may also move a dynamic extent from one axis to another.
  WalkResult ambiguous = root->walk([](tensor::ExpandShapeOp expand) {
    return WalkResult(failure(expand.getResultType().getNumDynamicDims() > 1));
  });
  if (ambiguous.wasInterrupted())
    std::erase_if(patterns.getNativePatterns(), guesses);
  for (std::unique_ptr<RewritePattern> &pattern : patterns.getNativePatterns())
    if (guesses(pattern) || pattern->getDebugName().contains("ComposeCollapseOfExpandOp"))
      pattern = std::make_unique<Guarded>(std::move(pattern));
}

} // namespace foothill
