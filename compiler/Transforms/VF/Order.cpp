// Puts tile ops next to one another, and those of one shape together.

#include "compiler/Dialect/HIVM/Instructions.h"
#include "compiler/Transforms/VF/Commute.h"

using namespace mlir;

namespace foothill::vfir {
namespace {

/// An op on buffers, by what it reads and writes.
struct Step {
  Operation *op;
  Pipe pipe;
  std::vector<std::pair<View, bool>> views; ///< Those in UB, and whether each is written.
  bool readsElsewhere = false, writesElsewhere = false;
  std::optional<SmallVector<Extent, 4>> shape; ///< If it has a form in registers.

  bool conflictsWith(const Step &other) const {
    if ((writesElsewhere && (other.readsElsewhere || other.writesElsewhere)) ||
        (readsElsewhere && other.writesElsewhere))
      return true;
    for (const auto &[view, isWritten] : views)
      for (const auto &[otherView, isOtherWritten] : other.views)
        if ((isWritten || isOtherWritten) && mayShareBuffer(view, otherView))
          return true;
    return false;
  }

  bool conflictsWith(ArrayRef<Step> others) const {
    return llvm::any_of(others, [&](const Step &other) { return conflictsWith(other); });
  }

  /// Whether it reads a whole tile that one of the others has in registers.
  bool takesTileFrom(ArrayRef<Step> others) const {
    for (const auto &[view, isWritten] : views)
      for (const Step &other : others)
        for (const auto &[otherView, isOtherWritten] : other.views)
          if (!isWritten && view.dims.size() == shape->size() && mayShareBuffer(view, otherView))
            return true;
    return false;
  }
};

/// Nothing for an op that others may not pass: one with other effects, or of another core.
std::optional<Step> readStep(Operation *op, ViewReader &views, const Target &target) {
  std::optional<PipeUse> pipes =
      isa<DestinationStyleOpInterface>(op) ? hivm::pipesOf(op) : std::nullopt;
  if (!pipes || op->getNumResults() != 0 ||
      !llvm::is_contained({Pipe::V, Pipe::MTE2, Pipe::MTE3}, pipes->read))
    return std::nullopt;
  Step step{op, pipes->read};
  for (Value operand : op->getOperands()) {
    if (!isa<BaseMemRefType>(operand.getType()))
      continue;
    bool isWritten = hasEffect<MemoryEffects::Write>(op, operand);
    auto type = dyn_cast<MemRefType>(operand.getType());
    if (hivm::spaceOf(operand.getType()) != Space::UB)
      (isWritten ? step.writesElsewhere : step.readsElsewhere) = true;
    else if (type && isStrided(type) && type.getElementType().isIntOrFloat())
      step.views.emplace_back(views.read(operand), isWritten);
    else
      return std::nullopt;
  }
  if (std::optional<TileOp> tile = readTileOp(op, views, target))
    step.shape = tile->extents;
  return step.views.empty() ? std::nullopt : std::optional(std::move(step));
}

/// Of the ops that are ready, takes the first of the last one's shape, or else the first.
SmallVector<Operation *> orderByShape(ArrayRef<Step> run) {
  std::vector<SmallVector<size_t>> followers(run.size());
  SmallVector<unsigned> waits(run.size());
  for (size_t later = 0; later < run.size(); ++later)
    for (size_t earlier = 0; earlier < later; ++earlier)
      if (run[later].conflictsWith(run[earlier])) {
        followers[earlier].push_back(later);
        ++waits[later];
      }
  auto left = llvm::to_vector(llvm::seq(run.size()));
  SmallVector<Operation *> order;
  for (size_t last = 0; !left.empty();) {
    auto *next = llvm::find_if(left, [&](size_t index) {
      return waits[index] == 0 && run[index].shape == run[last].shape;
    });
    next = next == left.end() ? left.begin() : next;
    order.push_back(run[last = *next].op);
    left.erase(next);
    for (size_t follower : followers[last])
      --waits[follower];
  }
  return order;
}

class BlockOrderer {
public:
  BlockOrderer(BufferFlow &flow, const Target &target) : views(flow), target(target) {}

  void order(Block &block) {
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block)))
      if (!isTransparent(op))
        add(readStep(op, views, target));
    close();
  }

private:
  void add(std::optional<Step> step) {
    if (!step)
      return close();
    if (run.size() == Run::mostOps)
      close();
    bool followsHeld = step->conflictsWith(held);
    // After a store, a load or work on other tiles begins the next stage of the kernel, for which
    // the store must not wait.
    bool holdsStore =
        llvm::any_of(held, [](const Step &other) { return other.pipe == Pipe::MTE3; });
    if (step->shape ? followsHeld || (holdsStore && !step->takesTileFrom(run))
                    : holdsStore && step->pipe == Pipe::MTE2)
      close();
    if (step->shape) {
      run.push_back(std::move(*step));
      heldInside = held.size();
    } else if (!run.empty() && (followsHeld || step->conflictsWith(run))) {
      held.push_back(std::move(*step));
    }
  }

  /// The run gathers where its last op is. Ops that it passes on its way there stay before it.
  void close() {
    if (!run.empty()) {
      Operation *anchor = run.back().op->getNextNode();
      SmallVector<Operation *> order = orderByShape(run);
      bool isInOrder = llvm::equal(order, llvm::map_range(run, std::mem_fn(&Step::op)));
      for (const Step &step : ArrayRef(held).take_front(heldInside))
        order.push_back(step.op);
      auto isInTheWay = [&](Operation &op) {
        return !isTransparent(&op) && !llvm::is_contained(order, &op);
      };
      if (!isInOrder || heldInside != 0 ||
          std::any_of(run.front().op->getIterator(), anchor->getIterator(), isInTheWay))
        for (Operation *op : order)
          op->moveBefore(anchor);
    }
    run.clear();
    held.clear();
    heldInside = 0;
  }

  ViewReader views;
  const Target &target;
  std::vector<Step> run;
  std::vector<Step> held; ///< Other ops, which must come after the run.
  size_t heldInside = 0;  ///< Those of them that now stand before its last op.
};

} // namespace

void orderOps(Search &search, func::FuncOp kernel) {
  BufferFlow flow(kernel);
  kernel.walk([&](Block *block) { BlockOrderer(flow, *search.target).order(*block); });
  if (search.isThorough)
    for (const SmallVector<Operation *> &ops : findRuns(kernel, flow, *search.target))
      commuteWithReductions(search, ops, flow);
}

} // namespace foothill::vfir
