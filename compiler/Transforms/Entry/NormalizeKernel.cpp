#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/RareOps.h"
#include "compiler/Dialect/Scope/Scope.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/Entry/Passes.h"

#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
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

/// Whether only ops on tensors use a buffer, or a view of it. `isRead` says that one reads it
/// through a cast.
bool holdsOnlyTensors(Value buffer, bool isCast, bool &isRead) {
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    if (isa<ViewLikeOpInterface>(user))
      return holdsOnlyTensors(user->getResult(0), isCast || isa<memref::MemorySpaceCastOp>(user),
                              isRead);
    isRead |= isCast && isa<bufferization::ToTensorOp>(user);
    return isa<bufferization::ToTensorOp, annotation::MarkOp, memref::DeallocOp>(user) ||
           isa<TensorType>(user->getOperand(0).getType());
  });
}

void dropSpace(Value buffer) {
  buffer.setType(MemRefType::Builder(cast<MemRefType>(buffer.getType())).setMemorySpace(nullptr));
  for (Operation *user : llvm::to_vector(buffer.getUsers())) {
    if (!isa<ViewLikeOpInterface>(user) || !isa<MemRefType>(user->getResult(0).getType()))
      continue;
    dropSpace(user->getResult(0));
    if (isa<memref::MemorySpaceCastOp>(user)) {
      user->getResult(0).replaceAllUsesWith(buffer);
      user->erase();
    }
  }
}

/// The vendor's passes say where a tensor is to go by a buffer in that memory. Ours decide that for
/// themselves, and any core may have to read the tensor on the way.
void forgetPlacement(memref::AllocOp buffer) {
  bool isRead = false;
  if (hivm::spaceOf(buffer.getType()) > Space::UB && holdsOnlyTensors(buffer, false, isRead) &&
      isRead)
    dropSpace(buffer);
}

void normalize(IRRewriter &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  if (op->getName().getStringRef() == "gpu.barrier") {
    rewriter.replaceOpWithNewOp<hivm::PipeBarrierOp>(op, Pipe::All);
  } else if (isa<scope::ScopeOp>(op) && op->getRegion(0).hasOneBlock()) {
    dissolve(rewriter, op, {});
  } else if (auto store = dyn_cast<hivm::LocalStoreOp>(op)) {
    arrays::Builder builder(op->getLoc(), op);
    arrays::store(builder, store.getData(), store.getAddr());
    rewriter.eraseOp(op);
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
    SmallVector<memref::AllocOp> buffers = opsIn<memref::AllocOp>(kernel);
    llvm::for_each(buffers, forgetPlacement);
    // Run alone, it is a kernel like any other, which needs transfers and synchronisation.
    kernel->removeAttr(hivm::VectorFunctionAttr::name);
    if (failed(arrays::decomposeVectors(kernel)))
      signalPassFailure();
  }
};

} // namespace
} // namespace foothill
