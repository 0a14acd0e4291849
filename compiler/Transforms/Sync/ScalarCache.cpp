// The scalar unit's cache is coherent with no other pipe, so flags alone do not order it.
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Transforms/Sync/KernelModel.h"

using namespace mlir;

namespace foothill::sync {
namespace {

/// Who touches one buffer in GM.
struct Sharers {
  struct Scalar {
    Operation *op;
    bool writes;
  };
  SmallVector<Scalar> scalars;
  DenseSet<Operation *> aroundOthers; ///< The other ops that touch it, and the ops around those.
  bool othersWrite = false;
};

void flushAt(Operation *anchor, bool after) {
  if (isa_and_present<hivm::DCCIOp>(after ? anchor->getNextNode() : anchor->getPrevNode()))
    return;
  OpBuilder builder(after ? anchor->getNextNode() : anchor);
  builder.create<hivm::DCCIOp>(anchor->getLoc(), hivm::DCCIMode::ALL_CACHE_LINES,
                               hivm::DataCacheKind::ALL, Value());
}

} // namespace

void KernelModel::keepScalarCacheCoherent() {
  std::map<int, Sharers> buffers;
  auto visit = [&](auto handle) {
    for (auto [sequence, sequenceOps] : llvm::zip(model.sequences, ops))
      for (auto [step, op] : llvm::zip(sequence.steps, sequenceOps))
        for (const Access &access : step.accesses)
          handle(op, access, model.geometry.footprints[access.footprint].memory);
  };
  visit([&](Operation *op, const Access &access, int memory) {
    if (pipeOf(access.lane) == Pipe::S && llvm::any_of(op->getOperandTypes(), [](Type type) {
          return hivm::spaceOf(type) == Space::GM;
        }))
      buffers[memory].scalars.push_back({op, access.writes});
  });
  visit([&](Operation *op, const Access &access, int memory) {
    if (pipeOf(access.lane) == Pipe::S || memory < Footprint::anyGlobal)
      return;
    for (auto &[other, sharers] : buffers) {
      if (memory != other && memory != Footprint::anyGlobal && other != Footprint::anyGlobal)
        continue;
      sharers.othersWrite |= access.writes;
      for (Operation *around = op; around && sharers.aroundOthers.insert(around).second;)
        around = around->getParentOp();
    }
  });

  for (auto &[memory, sharers] : buffers) {
    if (sharers.aroundOthers.empty())
      continue;
    // A loop that only the scalar unit runs on this buffer needs one flush, not one for each turn.
    llvm::MapVector<Operation *, bool> anchors;
    for (auto [op, writes] : sharers.scalars) {
      while (!sharers.aroundOthers.contains(op->getParentOp()))
        op = op->getParentOp();
      anchors[op] |= writes;
    }
    for (auto [anchor, writes] : anchors) {
      if (sharers.othersWrite && (anchors.size() > 1 || loopBodyAround(anchor)))
        flushAt(anchor, /*after=*/false);
      if (writes)
        flushAt(anchor, /*after=*/true);
    }
  }
}

} // namespace foothill::sync
