#include "compiler/Conversion/Generalize/Passes.h"
#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/MemRefExt/MemRefExt.h"
#include "compiler/Support/Cores.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/Mix/Passes.h"
#include "compiler/Transforms/Mix/Rows.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_BINDSUBBLOCK
#include "compiler/Transforms/Mix/Passes.h.inc"

namespace {

/// One `arange` often numbers both rows and columns, which would tie the two together. So each
/// reader of a buffer that is made from nothing gets its own.
void copyForEachReader(linalg::LinalgOp maker) {
  if (maker.getNumDpsInits() != 1 ||
      maker.payloadUsesValueFromOperand(maker.getDpsInitOperand(0)) ||
      llvm::any_of(maker.getDpsInputs(),
                   [](Value input) { return isa<ShapedType>(input.getType()); }))
    return;
  auto buffer = maker.getDpsInits()[0].getDefiningOp<memref::AllocOp>();
  if (!buffer || hivm::spaceOf(buffer.getType()) != Space::UB ||
      llvm::any_of(buffer->getUsers(), [](Operation *user) { return !coreOf(user); }))
    return;
  SmallVector<OpOperand *> reads;
  bool isOverwritten = false;
  for (Operation *next = maker->getNextNode(); next && !isOverwritten; next = next->getNextNode()) {
    SmallVector<OpOperand *> uses;
    for (OpOperand &use : buffer->getUses())
      if (next->isAncestor(use.getOwner()))
        uses.push_back(&use);
    isOverwritten = llvm::any_of(uses, [](OpOperand *use) {
      auto reader = dyn_cast<linalg::LinalgOp>(use->getOwner());
      return !reader || !reader.isDpsInput(use);
    });
    if (!isOverwritten)
      reads.append(uses);
  }
  if (reads.empty())
    return;
  for (OpOperand *read : reads) {
    OpBuilder builder(read->getOwner());
    Value own = builder.clone(*buffer)->getResult(0);
    builder.clone(*maker)->replaceUsesOfWith(buffer, own);
    read->set(own);
  }
  if (buffer->hasOneUse()) {
    maker->erase();
    buffer.erase();
  }
}

struct BindSubBlock : impl::BindSubBlockBase<BindSubBlock> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    int64_t parts = targetOf(function).vectorCoresPerBlock();
    if (parts < 2 || !isMixed(function) || contains(function, needsSubBlocks) ||
        contains(function, llvm::IsaPred<hivm::SyncBlockSetOp, hivm::SyncBlockOp, hivm::SetFlagOp,
                                         hivm::SetAtomicOp>))
      return;
    if (failed(generalizeVectorWork(function)))
      return signalPassFailure();
    SmallVector<linalg::LinalgOp> makers = opsIn<linalg::LinalgOp>(function);
    llvm::for_each(makers, copyForEachReader);
    std::optional<RowSplit> split = findRowSplit(function, parts);
    if (!split)
      return;
    auto b = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
    splitRows(function, *split, parts,
              b.create<arith::IndexCastOp>(b.getIndexType(), b.create<hivm::GetSubBlockIdxOp>()));
  }
};

} // namespace

LogicalResult generalizeVectorWork(Operation *scope) {
  IRRewriter rewriter(scope->getContext());
  WalkResult generalized = scope->walk([&](Operation *op) -> WalkResult {
    bool isSimple =
        isa<hivm::ElementwiseOpInterface, hivm::VBrcOp, hivm::VReduceOp, hivm::VArangeOp>(op);
    return isSimple && coreOf(op) == CoreKind::Vector ? generalize(op, rewriter) : success();
  });
  return failure(generalized.wasInterrupted());
}

} // namespace foothill
