#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/Scope/Scope.h"
#include "compiler/Transforms/Entry/Builtins.h"
#include "compiler/Transforms/Entry/Passes.h"

#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Dominance.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_NORMALIZEKERNEL
#include "compiler/Transforms/Entry/Passes.h.inc"

namespace {

/// Replaces an op by its one block, which gets `arguments`, at the rewriter's insertion point.
void dissolve(IRRewriter &rewriter, Operation *op, ValueRange arguments) {
  Block &body = op->getRegion(0).front();
  Operation *terminator = body.getTerminator();
  rewriter.inlineBlockBefore(&body, rewriter.getInsertionBlock(), rewriter.getInsertionPoint(),
                             arguments);
  rewriter.replaceOp(op, terminator->getOperands());
  rewriter.eraseOp(terminator);
}

void makeSequential(IRRewriter &rewriter, scf::ParallelOp parallel) {
  SmallVector<Value> positions;
  for (auto [low, high, step] :
       llvm::zip(parallel.getLowerBound(), parallel.getUpperBound(), parallel.getStep())) {
    auto loop = rewriter.create<scf::ForOp>(parallel.getLoc(), low, high, step);
    positions.push_back(loop.getInductionVar());
    rewriter.setInsertionPointToStart(loop.getBody());
  }
  dissolve(rewriter, parallel, positions);
}

void lowerIndirect(IRRewriter &rewriter, Operation *op, const IndirectAccess &access) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  if (access.isWellFormed())
    rewriter.replaceOp(op, op->getNumResults() != 0 ? access.load(builder) : access.store(builder));
}

void normalize(IRRewriter &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  if (auto load = dyn_cast<hfusion::IndirectLoadOp>(op); load && op->getNumResults() != 0)
    return lowerIndirect(rewriter, op,
                         {load.getSrc(), load.getOffsets(), load.getOther(), load.getMask()});
  if (auto store = dyn_cast<hfusion::IndirectStoreOp>(op))
    return lowerIndirect(rewriter, op,
                         {store.getDst(), store.getOffsets(), store.getSrc(), store.getMask()});
  if (op->getName().getStringRef() == "gpu.barrier") {
    rewriter.replaceOpWithNewOp<hivm::PipeBarrierOp>(op, Pipe::All);
  } else if (isa<scope::ScopeOp>(op) && op->getRegion(0).hasOneBlock()) {
    dissolve(rewriter, op, {});
  } else if (auto parallel = dyn_cast<scf::ParallelOp>(op); parallel && op->getNumResults() == 0) {
    makeSequential(rewriter, parallel);
  } else if (auto reshape = dyn_cast<tensor::ReshapeOp>(op);
             reshape && reshape.getResult().getType().hasStaticShape()) {
    arrays::Builder builder(op->getLoc(), op);
    ArrayRef<int64_t> shape = reshape.getResult().getType().getShape();
    rewriter.replaceOp(op, arrays::reshape(builder, reshape.getSource(),
                                           getAsIndexOpFoldResult(op->getContext(), shape)));
  }
}

struct NormalizeKernel : impl::NormalizeKernelBase<NormalizeKernel> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    if (kernel.isExternal())
      return;
    if (!kernel.getBody().hasOneBlock()) {
      ControlFlowToSCFTransformation transformation;
      DominanceInfo dominance(kernel);
      if (failed(transformCFGToSCF(kernel.getBody(), transformation, dominance)))
        return signalPassFailure();
    }
    IRRewriter rewriter(&getContext());
    kernel.walk([&](Operation *op) { normalize(rewriter, op); });
    // Run alone, it is a kernel like any other, which needs transfers and synchronisation.
    kernel->removeAttr(hivm::VectorFunctionAttr::name);
    if (failed(arrays::decomposeVectors(kernel)))
      signalPassFailure();
  }
};

} // namespace
} // namespace foothill
