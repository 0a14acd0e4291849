// The sizes, kinds and lifetimes of buffers.
#include "compiler/Transforms/Compat/Support.h"
#include "compiler/Transforms/Layout/Retype.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_ALIGNALLOCSIZE
#define GEN_PASS_DEF_AUTOINFERBUFFERSIZE
#define GEN_PASS_DEF_SETBUFFERSIZE
#define GEN_PASS_DEF_ALLOCTOALLOCA
#define GEN_PASS_DEF_NORMALIZELOOPITERATOR
#define GEN_PASS_DEF_OPTFUNCOUTPUT
#include "compiler/Transforms/Compat/Passes.h.inc"

namespace {
using namespace compat;
using compat::Builder;

/// For each allocation, the number of which each extent must be a multiple.
class Multiples {
public:
  void require(Value view, int64_t axis, int64_t multiple) {
    Value root = view;
    while (auto part = root.getDefiningOp<memref::SubViewOp>())
      root = part.getSource();
    auto alloc = root.getDefiningOp<memref::AllocOp>();
    if (!alloc || axis < 0 || !isInUB(root) || arrays::rankOf(root) != arrays::rankOf(view))
      return;
    SmallVector<int64_t> &ofAxes = wanted[alloc];
    ofAxes.resize(arrays::rankOf(root), 1);
    ofAxes[axis] = std::lcm(ofAxes[axis], multiple);
  }

  void requireFor(Operation *op) {
    if (auto transpose = dyn_cast<hivm::VTransposeOp>(op))
      return requireFor(transpose);
    auto conversion = dyn_cast<hivm::VCastOp>(op);
    bool wraps = conversion && conversion.getRoundMode() == hivm::RoundMode::TRUNCWITHOVERFLOW &&
                 bitsOf(conversion.getDst()[0]) == 8;
    if (!wraps && !isa<hivm::VSortOp>(op))
      return;
    // The conversion transposes squares of bytes, and the sort takes runs of as many elements.
    for (Value operand : op->getOperands()) {
      if (!isa<MemRefType>(operand.getType()) ||
          operand == cast<hivm::ScratchOpInterface>(op).getTempBuffer())
        continue;
      int64_t last = arrays::rankOf(operand) - 1;
      require(operand, last, wraps ? blockBytes * 8 / bitsOf(operand) : blockBytes);
      if (wraps)
        require(operand, last - 1, blockBytes);
    }
  }

  void apply() {
    for (auto &[alloc, multiples] : wanted)
      padAllocation(alloc, multiples);
  }

private:
  void requireFor(hivm::VTransposeOp op) {
    ArrayRef<int64_t> order = op.getPermutation();
    int64_t last = std::ssize(order) - 1;
    if (op.getDisableAlign() || order.empty() || order.back() == last)
      return;
    int64_t block = blockBytes * 8 / bitsOf(op.getSrc());
    for (int64_t axis : {last, order.back()})
      require(op.getSrc(), axis, block);
    for (int64_t axis : {last, llvm::find(order, last) - order.begin()})
      require(op.getDst(), axis, block);
  }

  llvm::MapVector<memref::AllocOp, SmallVector<int64_t>> wanted;
};

struct AlignAllocSize : impl::AlignAllocSizeBase<AlignAllocSize> {
  void runOnOperation() override {
    Multiples multiples;
    getOperation().walk([&](Operation *op) { multiples.requireFor(op); });
    multiples.apply();
  }
};

struct AutoInferBufferSize : impl::AutoInferBufferSizeBase<AutoInferBufferSize> {
  void runOnOperation() override {
    bool mayGuess = getOperation()->hasAttr("enable_auto_mark_buffer_size");
    SmallVector<memref::AllocOp> marked, unmarked;
    for (auto alloc : opsIn<memref::AllocOp>(getOperation()))
      if (!alloc.getType().hasStaticShape())
        (markedElements(alloc) ? marked : unmarked).push_back(alloc);
    for (memref::AllocOp alloc : unmarked) {
      std::optional<int64_t> same, largest;
      for (memref::AllocOp model : marked) {
        largest = std::max(largest, markedElements(model));
        if (model.getType().getShape() == alloc.getType().getShape() &&
            llvm::equal(model.getDynamicSizes(), alloc.getDynamicSizes()))
          same = markedElements(model);
      }
      if (same || (mayGuess && largest))
        markElements(alloc, same ? *same : *largest);
    }
  }
};

/// Removes the marks, and gives the size on which they agree, or 0.
FailureOr<int64_t> takeMarkedBytes(Operation *allocation) {
  int64_t bytes = 0;
  for (Operation *mark : llvm::to_vector(allocation->getUsers())) {
    if (!isa<annotation::MarkOp>(mark) || !mark->hasAttr(bufferSizeAttrName))
      continue;
    auto size = dyn_cast<IntegerAttr>(mark->removeAttr(bufferSizeAttrName));
    if (!size || !size.getValue().isStrictlyPositive())
      return mark->emitError() << bufferSizeAttrName << " must be a positive integer";
    if (int64_t earlier = std::exchange(bytes, size.getValue().getSExtValue());
        earlier != 0 && earlier != bytes)
      return mark->emitError("this buffer is marked with both ")
             << earlier << " and " << bytes << " bytes";
    if (mark->getAttrDictionary().empty())
      mark->erase();
  }
  return bytes;
}

template <typename Allocation>
LogicalResult setSize(Allocation allocation) {
  MemRefType type = allocation.getType();
  if (!type.getLayout().isIdentity())
    return success();
  FailureOr<int64_t> bytes = takeMarkedBytes(allocation);
  if (failed(bytes) || *bytes == 0 || type.hasStaticShape())
    return bytes;
  Builder b(allocation.getLoc(), allocation);
  Value flat = b.create<Allocation>(
      MemRefType::get(*bytes, b.getI8Type(), AffineMap(), type.getMemorySpace()),
      allocation.getAlignmentAttr());
  allocation.getResult().replaceUsesWithIf(
      flat, [](OpOperand &use) { return isa<memref::DeallocOp>(use.getOwner()); });
  Value start = b.create<arith::ConstantIndexOp>(0);
  replace(allocation,
          b.create<memref::ViewOp>(type, flat, start, allocation.getDynamicSizes()).getResult());
  return success();
}

struct SetBufferSize : impl::SetBufferSizeBase<SetBufferSize> {
  void runOnOperation() override {
    auto isSet = [](auto allocation) { return succeeded(setSize(allocation)); };
    if (!llvm::all_of(opsIn<memref::AllocOp>(getOperation()), isSet) ||
        !llvm::all_of(opsIn<memref::AllocaOp>(getOperation()), isSet))
      signalPassFailure();
  }
};

struct AllocToAlloca : impl::AllocToAllocaBase<AllocToAlloca> {
  void runOnOperation() override {
    getOperation().walk([](memref::DeallocOp free) {
      if (isOnChip(hivm::spaceOf(free.getMemref().getType())))
        free.erase();
    });
    getOperation().walk([](memref::AllocOp alloc) {
      if (isOnChip(hivm::spaceOf(alloc.getType())))
        IRRewriter(alloc).replaceOpWithNewOp<memref::AllocaOp>(
            alloc, alloc.getType(), alloc.getDynamicSizes(), alloc.getSymbolOperands(),
            alloc.getAlignmentAttr());
    });
  }
};

/// Whether the buffer that an iteration got is read once the one that it yields has been begun.
bool overlapsItsSuccessor(scf::ForOp loop, BlockArgument carried) {
  Value next = loop.getTiedLoopYieldedValue(carried)->get();
  std::optional<SmallVector<OpOperand *>> reads = accessesOf(carried);
  if (!reads || llvm::any_of(*reads, mayWrite) || !next.getDefiningOp<memref::AllocOp>() ||
      next.getParentBlock() != loop.getBody() || llvm::count(loop.getYieldedValues(), next) != 1)
    return false;
  auto top = [&](Operation *op) { return loop.getBody()->findAncestorOpInBlock(*op); };
  return llvm::any_of(next.getUsers(), [&](Operation *user) {
    return !isa<annotation::MarkOp>(user) && llvm::any_of(*reads, [&](OpOperand *read) {
      return top(user)->isBeforeInBlock(top(read->getOwner()));
    });
  });
}

/// Whether nothing could tell a copy of a loop's first buffer from the buffer itself.
bool canStartOnCopy(scf::ForOp loop, BlockArgument carried) {
  Value first = loop.getTiedLoopInit(carried)->get();
  auto type = cast<MemRefType>(first.getType());
  std::optional<SmallVector<OpOperand *>> later = accessesOf(loop.getTiedLoopResult(carried));
  return isInUB(first) && type.hasStaticShape() && type.getLayout().isIdentity() && later &&
         llvm::none_of(*later, mayWrite) && first.getDefiningOp<memref::AllocOp>() &&
         llvm::all_of(first.getUses(), [&](OpOperand &use) {
           Operation *user = use.getOwner();
           if (user == loop || isa<annotation::MarkOp, memref::DeallocOp>(user))
             return true;
           Operation *peer = loop->getBlock()->findAncestorOpInBlock(*user);
           return isa<DestinationStyleOpInterface>(user) &&
                  (!mayWrite(&use) || !peer || peer->isBeforeInBlock(loop));
         });
}

struct NormalizeLoopIterator : impl::NormalizeLoopIteratorBase<NormalizeLoopIterator> {
  void runOnOperation() override {
    getOperation().walk([](scf::ForOp loop) {
      for (BlockArgument carried : loop.getRegionIterArgs()) {
        if (!isa<MemRefType>(carried.getType()) || !overlapsItsSuccessor(loop, carried) ||
            !canStartOnCopy(loop, carried))
          continue;
        Builder b(carried.getLoc(), loop);
        Value home = b.create<memref::AllocOp>(cast<MemRefType>(carried.getType()));
        for (OpOperand *use :
             {loop.getTiedLoopInit(carried), loop.getTiedLoopYieldedValue(carried)}) {
          b.setInsertionPoint(use->getOwner());
          b.create<hivm::CopyOp>(use->get(), home);
          use->set(home);
        }
      }
    });
  }
};

void dropReturnedArguments(func::FuncOp function, ModuleOp module) {
  SmallVector<func::ReturnOp> exits = opsIn<func::ReturnOp>(function);
  std::optional<SymbolTable::UseRange> uses = function.getSymbolUses(module);
  if (exits.empty() || !uses ||
      !llvm::all_of(*uses, [](auto &use) { return isa<func::CallOp>(use.getUser()); }))
    return;
  BitVector dropped(function.getNumResults());
  SmallVector<unsigned> argumentOf(function.getNumResults());
  for (auto [index, value] : llvm::enumerate(exits.front().getOperands())) {
    auto argument = dyn_cast<BlockArgument>(value);
    dropped[index] =
        argument && argument.getOwner() == &function.front() &&
        isa<BaseMemRefType>(value.getType()) &&
        llvm::all_of(exits, [&](auto exit) { return exit.getOperand(index) == argument; });
    argumentOf[index] = argument ? argument.getArgNumber() : 0;
  }
  if (dropped.none())
    return;
  function.eraseResults(dropped);
  for (func::ReturnOp exit : exits)
    exit->eraseOperands(dropped);
  for (const SymbolTable::SymbolUse &use : *uses) {
    Operation *call = use.getUser();
    auto shorter =
        OpBuilder(call).create<func::CallOp>(call->getLoc(), function, call->getOperands());
    shorter->setDiscardableAttrs(call->getDiscardableAttrDictionary());
    unsigned kept = 0;
    for (auto [index, result] : llvm::enumerate(call->getResults()))
      result.replaceAllUsesWith(dropped[index] ? call->getOperand(argumentOf[index])
                                               : shorter.getResult(kept++));
    call->erase();
  }
}

struct OptFuncOutput : impl::OptFuncOutputBase<OptFuncOutput> {
  void runOnOperation() override {
    for (auto function : opsIn<func::FuncOp>(getOperation()))
      dropReturnedArguments(function, function->getParentOfType<ModuleOp>());
  }
};

} // namespace
} // namespace foothill
