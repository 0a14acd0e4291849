#include "compiler/Transforms/Sync/Synchronize.h"
#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Transforms/Sync/KernelModel.h"
#include "compiler/Transforms/Sync/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_INJECTSYNC
#define GEN_PASS_DEF_GRAPHSYNCSOLVER
#define GEN_PASS_DEF_INJECTBLOCKSYNC
#include "compiler/Transforms/Sync/Passes.h.inc"

namespace {

using sync::KernelModel;

bool isFence(Operation *op) {
  auto barrier = dyn_cast_if_present<hivm::PipeBarrierOp>(op);
  return barrier && hivm::toPipe(barrier.getPipe()) == Pipe::All;
}

void fenceBefore(Operation *op) {
  if (!isFence(op) && !isFence(op->getPrevNode()))
    OpBuilder(op).create<hivm::PipeBarrierOp>(op->getLoc(), Pipe::All);
}

template <typename Predicate>
bool anyOp(func::FuncOp function, Predicate holds) {
  return function.getBody()
      .walk([&](Operation *op) { return WalkResult(failure(holds(op))); })
      .wasInterrupted();
}

bool isUnstructured(func::FuncOp function) {
  return anyOp(function, [](Operation *op) { return op->getNumSuccessors() != 0; });
}

/// Whether an op may run any pipe on any buffer, for all that is known of it.
bool isOpaque(Operation *op) {
  return (touchesBuffers(op) || isa<func::CallOp>(op)) && !sync::pipesUsedBy(op) &&
         !isa<hivm::SyncBlockLockOp, hivm::SyncBlockUnlockOp, hivm::FreeLockVarOp>(op);
}

template <typename Base>
struct PipeSyncPass : Base {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = this->getOperation();
    const std::string &mode = this->syncMode;
    if (mode != "normal" && mode != "barrier-all") {
      function.emitError() << "unknown sync-mode '" << mode << "'; it is normal or barrier-all";
      return this->signalPassFailure();
    }
    if (!runsOnDevice(function))
      return;
    // The work under a lock must be over before another block gets it.
    function.walk([](hivm::SyncBlockUnlockOp unlock) { fenceBefore(unlock); });
    if (this->enableUnitFlag)
      sync::addUnitFlags(function, this->assumeAliveLoops);
    sync::orderPipes(function, mode == "barrier-all", this->assumeAliveLoops);
    if (anyOp(function, touchesBuffers))
      function.walk([](func::ReturnOp exit) { fenceBefore(exit); });
  }
};

struct InjectSync : PipeSyncPass<impl::InjectSyncBase<InjectSync>> {
  using PipeSyncPass::PipeSyncPass;
};

struct GraphSyncSolver : PipeSyncPass<impl::GraphSyncSolverBase<GraphSyncSolver>> {
  using PipeSyncPass::PipeSyncPass;
};

struct InjectBlockSync : impl::InjectBlockSyncBase<InjectBlockSync> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    auto joinsCubeAndVector = [](Operation *op) {
      auto set = dyn_cast<hivm::SyncBlockSetOp>(op);
      return set &&
             set.getTsyncInstrMode() == hivm::SyncBlockInstrMode::INTRA_BLOCK_SYNCHRONIZATION;
    };
    auto usesCube = [](Operation *op) {
      return llvm::any_of(op->getOperandTypes(),
                          [](Type type) { return hivm::spaceOf(type) > Space::UB; });
    };
    if (!runsOnDevice(function) || function->hasAttr(hivm::TPartOfMixAttr::name) ||
        !anyOp(function, usesCube))
      return;
    if (!disableAutoInject && !anyOp(function, joinsCubeAndVector)) {
      if (blockAllSync)
        meetAfterEachTransfer(function);
      else if (failed(orderCores(function)))
        return signalPassFailure();
    }
    Value address = hacc::findArgument(function, hacc::KernelArgType::kFFTSBaseAddr);
    if (address && address.getType().isSignlessInteger(64) &&
        (disableAutoInject || anyOp(function, joinsCubeAndVector)) &&
        !anyOp(function, llvm::IsaPred<hivm::SetFFTSBaseAddrOp>))
      OpBuilder::atBlockBegin(&function.front())
          .create<hivm::SetFFTSBaseAddrOp>(function.getLoc(), address);
  }

  /// The cores meet before an op as well if it writes into the other's memory.
  static void meetAfterEachTransfer(func::FuncOp function) {
    KernelModel(function, KernelModel::Between::Cores).keepScalarCacheCoherent();
    SetVector<Operation *> places;
    function.walk([&](Operation *op) {
      auto touches = [&](Space space) {
        return llvm::any_of(op->getOperandTypes(),
                            [&](Type type) { return hivm::spaceOf(type) == space; });
      };
      bool isDirect = touches(Space::UB) && (touches(Space::L1) || touches(Space::L0C));
      if (!touchesBuffers(op) || !(isDirect || touches(Space::GM)))
        return;
      if (isDirect)
        places.insert(op);
      Operation *next = op->getNextNode();
      places.insert(isa<hivm::DCCIOp>(next) ? next->getNextNode() : next);
    });
    using enum hivm::TCoreType;
    for (Operation *next : places) {
      fenceBefore(next);
      ImplicitLocOpBuilder builder(next->getLoc(), next);
      for (auto [id, setter, pipe, waiter] :
           {std::tuple(0, CUBE, Pipe::FIX, VECTOR), std::tuple(1, VECTOR, Pipe::MTE3, CUBE)}) {
        builder.create<hivm::SyncBlockSetOp>(setter, pipe, Pipe::S, builder.getI64IntegerAttr(id));
        builder.create<hivm::SyncBlockWaitOp>(waiter, pipe, Pipe::S, builder.getI64IntegerAttr(id));
      }
    }
  }

  LogicalResult orderCores(func::FuncOp function) {
    KernelModel model(function, KernelModel::Between::Cores);
    model.assumeLoopsRun(assumeAliveLoops);
    std::vector<sync::Edge> edges = sync::findEdges(model.problem());
    if (edges.empty())
      return success();
    if (anyOp(function, [](Operation *op) {
          if (op->getNumSuccessors() == 0 && !isOpaque(op))
            return false;
          op->emitOpError("cannot be ordered between the cube and vector cores");
          return true;
        }))
      return failure();
    std::optional<std::vector<sync::Insertion>> insertions =
        sync::assignFlags(model.problem(), edges);
    if (!insertions)
      return function.emitError("the cube and vector cores hand over more buffers than their flags "
                                "can count; split the kernel, or put repeated steps in a loop");
    model.insert(*insertions);
    model.keepScalarCacheCoherent();
    return success();
  }
};

} // namespace

void sync::orderPipes(func::FuncOp function, bool barrierAll, bool loopsRun) {
  barrierAll |= isUnstructured(function);
  SmallVector<Operation *> fenced;
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isOpaque(op))
      fenced.append({op, op->getNextNode()});
    else if (barrierAll && touchesBuffers(op))
      fenced.push_back(op);
    return touchesBuffers(op) ? WalkResult::skip() : WalkResult::advance();
  });
  llvm::for_each(fenced, fenceBefore);

  KernelModel model(function, KernelModel::Between::Pipes);
  model.assumeLoopsRun(loopsRun);
  if (!barrierAll)
    model.insert(*assignFlags(model.problem(), findEdges(model.problem())));
  model.keepScalarCacheCoherent();
}

void buildSyncPipeline(OpPassManager &manager) {
  manager.addNestedPass<func::FuncOp>(createGraphSyncSolver({.enableUnitFlag = true}));
  manager.addNestedPass<func::FuncOp>(createCSEPass());
}

} // namespace foothill
