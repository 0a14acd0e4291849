#include "compiler/Conversion/HFusionToHIVM/Passes.h"

#include "compiler/Conversion/HFusionToHIVM/Conversions.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/HIVM.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_CONVERTHFUSIONTOHIVM
#define GEN_PASS_DEF_LOWERTOLOOPS
#include "compiler/Conversion/HFusionToHIVM/Passes.h.inc"

namespace {

SmallVector<linalg::LinalgOp> linalgOpsOnBuffers(Operation *root) {
  SmallVector<linalg::LinalgOp> ops;
  root->walk([&](linalg::LinalgOp op) {
    if (op.hasPureBufferSemantics())
      ops.push_back(op);
  });
  return ops;
}

struct ConvertHFusionToHIVM : impl::ConvertHFusionToHIVMBase<ConvertHFusionToHIVM> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    WalkResult walk = getOperation()->walk([&](Operation *op) -> WalkResult {
      return success(!isSpecialOp(op) || succeeded(convertSpecialOp(op, rewriter)));
    });
    if (walk.wasInterrupted())
      return signalPassFailure();

    const Target &target = targetOf(getOperation());
    for (linalg::LinalgOp op : linalgOpsOnBuffers(getOperation())) {
      rewriter.setInsertionPoint(op);
      if (auto generic = dyn_cast<linalg::GenericOp>(*op))
        convertGeneric(generic, target);
      else if (FailureOr<linalg::GenericOp> general = linalg::generalizeNamedOp(rewriter, op);
               succeeded(general))
        convertGeneric(*general, target);
    }
  }
};

struct LowerToLoops : impl::LowerToLoopsBase<LowerToLoops> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    for (linalg::LinalgOp op : linalgOpsOnBuffers(getOperation())) {
      rewriter.setInsertionPoint(op);
      if (failed(linalg::linalgOpToLoops(rewriter, op))) {
        op.emitOpError("cannot be written as loops");
        return signalPassFailure();
      }
      rewriter.eraseOp(op);
    }
  }
};

} // namespace
} // namespace foothill
