#include "compiler/Conversion/Generalize/Passes.h"
#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/Scope/Scope.h"

using namespace mlir;

namespace foothill {

#define GEN_PASS_DEF_DECOMPOSELAYOUTOPS
#include "compiler/Conversion/Generalize/Passes.h.inc"

static bool isOnChip(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  auto space =
      dyn_cast_if_present<hivm::AddressSpaceAttr>(memref ? memref.getMemorySpace() : nullptr);
  return space && space.getAddressSpace() != hivm::AddressSpace::GM;
}

static void inlineScope(scope::ScopeOp scope, RewriterBase &rewriter) {
  Block &body = scope.getRegion().front();
  Operation *terminator = body.getTerminator();
  rewriter.inlineBlockBefore(&body, scope);
  rewriter.replaceOp(scope, terminator->getOperands());
  rewriter.eraseOp(terminator);
}

static LogicalResult decompose(Operation *op, RewriterBase &rewriter) {
  arrays::Rewrite rewrite(op, rewriter);
  if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op)) {
    if (!softmax.hasPureTensorSemantics())
      return op->emitOpError("is supported only on tensors");
    FailureOr<SmallVector<Value>> results = softmax.decomposeOperation(rewrite.b);
    return failed(results) ? op->emitOpError("is not supported")
                           : rewrite.withTensors({}, *results);
  }
  for (auto family :
       {arrays::decomposeLayoutOp, arrays::decomposeProduct, arrays::decomposeConvolution})
    if (arrays::Outcome outcome = family(rewrite))
      return *outcome;
  return success();
}

namespace {
struct DecomposeLayoutOpsPass : impl::DecomposeLayoutOpsBase<DecomposeLayoutOpsPass> {
  using DecomposeLayoutOpsBase::DecomposeLayoutOpsBase;

  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](scope::ScopeOp scope) { inlineScope(scope, rewriter); });
    WalkResult result = getOperation()->walk([&](Operation *op) -> WalkResult {
      if (!onChip && llvm::any_of(op->getOperandTypes(), [](Type type) { return isOnChip(type); }))
        return success();
      return decompose(op, rewriter);
    });
    if (result.wasInterrupted() || failed(arrays::decomposeVectors(getOperation())))
      signalPassFailure();
  }
};
} // namespace

} // namespace foothill
