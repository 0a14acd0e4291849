// The locks under which blocks take turns.
#include "compiler/Support/Cores.h"
#include "compiler/Transforms/Compat/Support.h"
#include "compiler/Transforms/Mix/Passes.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_BINDSYNCBLOCKLOCKARG
#define GEN_PASS_DEF_LOWERCREATESYNCBLOCKLOCK
#define GEN_PASS_DEF_SYNCBLOCKHOISTING
#include "compiler/Transforms/Compat/Passes.h.inc"

namespace {
using namespace compat;
using compat::Builder;

constexpr int64_t bytesPerLock = 64;

LogicalResult bindLocks(func::FuncOp function) {
  for (auto lock : opsIn<hivm::CreateSyncBlockLockOp>(function)) {
    if (lock.getLockArg())
      continue;
    Value argument = hacc::findArgument(function, hacc::KernelArgType::kSyncBlockLock);
    if (!argument)
      return lock.emitOpError("is in a function with no argument of the role sync_block_lock");
    lock.getLockArgMutable().assign(argument);
  }
  return success();
}

struct BindSyncBlockLockArg : impl::BindSyncBlockLockArgBase<BindSyncBlockLockArg> {
  void runOnOperation() override {
    if (failed(bindLocks(getOperation())))
      signalPassFailure();
  }
};

void lowerLocks(func::FuncOp function) {
  int64_t offset = 0;
  for (auto lock : opsIn<hivm::CreateSyncBlockLockOp>(function)) {
    Builder b(lock.getLoc(), lock);
    MemRefType type = lock.getType();
    Value view = b.create<memref::ViewOp>(MemRefType(MemRefType::Builder(type).setMemorySpace(
                                              lock.getLockArg().getType().getMemorySpace())),
                                          lock.getLockArg(),
                                          b.create<arith::ConstantIndexOp>(offset), ValueRange());
    if (view.getType() != type)
      view = b.create<memref::MemorySpaceCastOp>(type, view);
    replace(lock, view);
    offset += bytesPerLock;
  }
}

struct LowerCreateSyncBlockLock : impl::LowerCreateSyncBlockLockBase<LowerCreateSyncBlockLock> {
  void runOnOperation() override {
    OpPassManager counting(ModuleOp::getOperationName());
    counting.addPass(createInsertInferLockFuncs());
    if (failed(runPipeline(counting, getOperation())))
      return signalPassFailure();
    for (auto function : opsIn<func::FuncOp>(getOperation())) {
      if (failed(bindLocks(function)))
        return signalPassFailure();
      lowerLocks(function);
    }
  }
};

/// Whether a lock exists before a loop, or could be made there.
bool isAvailableAt(Operation *loop, Value lock) {
  auto isOutside = [&](Value value) {
    return !loop->isAncestor(value.getParentBlock()->getParentOp());
  };
  auto maker = lock.getDefiningOp<hivm::CreateSyncBlockLockOp>();
  return isOutside(lock) || (maker && llvm::all_of(maker->getOperands(), isOutside));
}

void hoistLocks(Operation *loop) {
  if (contains(loop, llvm::IsaPred<hivm::SyncBlockOp, hivm::SyncBlockWaitOp, hivm::FreeLockVarOp>))
    return;
  llvm::MapVector<Value, SmallVector<Operation *>> turns;
  loop->walk([&](Operation *op) {
    if (isa<hivm::SyncBlockLockOp, hivm::SyncBlockUnlockOp>(op))
      turns[op->getOperand(0)].push_back(op);
  });
  for (auto &[lock, ops] : turns)
    if (!isAvailableAt(loop, lock) || !isa<hivm::SyncBlockLockOp>(ops.front()) ||
        !isa<hivm::SyncBlockUnlockOp>(ops.back()))
      return;
  for (auto &[lock, ops] : turns) {
    if (Operation *maker = lock.getDefiningOp(); maker && loop->isProperAncestor(maker))
      maker->moveBefore(loop);
    ops.front()->moveBefore(loop);
    ops.back()->moveAfter(loop);
    for (Operation *op : ArrayRef(ops).drop_front().drop_back())
      op->erase();
  }
}

struct SyncBlockHoisting : impl::SyncBlockHoistingBase<SyncBlockHoisting> {
  void runOnOperation() override {
    for (Operation *loop : opsIn<LoopLikeOpInterface>(getOperation()))
      if (isa<scf::ForOp, scf::WhileOp>(loop))
        hoistLocks(loop);
  }
};

} // namespace
} // namespace foothill
