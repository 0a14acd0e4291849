#include "compiler/Transforms/Sync/RepairCores.h"

#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Transforms/Sync/KernelModel.h"

#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Support/Halves.h"

using namespace mlir;

namespace foothill {
namespace {

/// The ids from here up belong to `sync_block`.
constexpr int64_t firstBarrierId = 10;
constexpr unsigned mostRuns = 200;

/// One of the two accesses of a race.
struct Side {
  Operation *op;
  hivm::TCoreType core;
  Pipe pipe;

  static std::optional<Side> of(Operation *op) {
    std::optional<CoreKind> core = halfOf(op->getParentOfType<func::FuncOp>().getName());
    std::optional<PipeUse> pipes = sync::pipesUsedBy(op);
    if (!pipes || !core)
      return std::nullopt;
    return Side{op, core == CoreKind::Cube ? hivm::TCoreType::CUBE : hivm::TCoreType::VECTOR,
                pipes->read};
  }

  bool writesMemoryOf(const Side &other) const {
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      return hasEffect<MemoryEffects::Write>(op, operand) &&
             llvm::is_contained(llvm::map_range(other.op->getOperandTypes(), hivm::spaceOf),
                                hivm::spaceOf(operand.getType()));
    });
  }

  /// The op and those around it, from the inside. A flag may stand beside any of them.
  SmallVector<Operation *> anchors() const {
    SmallVector<Operation *> all;
    for (Operation *around = op; !isa<func::FuncOp>(around); around = around->getParentOp())
      all.push_back(around);
    return all;
  }
};

/// An id that no cross-core flag of the module has. Computed ones are taken to be low.
std::optional<int64_t> freeId(ModuleOp module) {
  int64_t ids = targetOf(module).sync.crossFlagIds;
  DenseSet<int64_t> used;
  bool anyComputed = false;
  module.walk([&](Operation *op) {
    llvm::TypeSwitch<Operation *>(op)
        .Case<hivm::SyncBlockSetOp, hivm::SyncBlockWaitOp>([&](auto flag) {
          std::optional<int64_t> id = getConstantIntValue(flag.getId());
          anyComputed |= !id;
          used.insert(id.value_or(0));
        })
        .Case([&](hivm::SyncBlockOp barrier) {
          ids = std::min(ids, firstBarrierId);
          if (barrier.getFlagIdAttr())
            used.insert(barrier.getFlagIdAttr().getValue().getSExtValue());
        });
  });
  for (int64_t step = 0; step < ids; ++step)
    if (int64_t id = anyComputed ? ids - 1 - step : step; !used.contains(id))
      return id;
  return std::nullopt;
}

class CoreRepairer {
public:
  CoreRepairer(ModuleOp module, function_ref<RaceSurvey()> survey)
      : module(module), survey(survey), found(survey()) {}

  unsigned run() {
    unsigned added = 0;
    // Each success gives a new list of races.
    while (!found.misusesFlags && llvm::any_of(decltype(found.races)(found.races), [&](auto race) {
      return mend(race.first, race.second);
    }))
      added += 2;
    return added;
  }

private:
  bool mend(Operation *one, Operation *other) {
    std::optional<Side> writer = Side::of(one), reader = Side::of(other);
    if (!writer || !reader || writer->core == reader->core)
      return false;
    if (reader->writesMemoryOf(*writer))
      std::swap(writer, reader);
    return order(*writer, *reader, /*nextIteration=*/false) ||
           order(*reader, *writer, /*nextIteration=*/true) ||
           order(*reader, *writer, /*nextIteration=*/false);
  }

  /// A wait at the end of a loop's body holds back its next iteration, and needs no set before the
  /// loop.
  bool order(const Side &first, const Side &second, bool nextIteration) {
    std::optional<int64_t> id = freeId(module);
    for (Operation *setter : first.anchors())
      for (Operation *waiter : second.anchors()) {
        if (!id || runs == mostRuns)
          return false;
        if (nextIteration && !isLoop(waiter->getParentOp()))
          continue;
        OpBuilder builder(setter->getNextNode());
        IntegerAttr number = builder.getI64IntegerAttr(*id);
        Operation *set = builder.create<hivm::SyncBlockSetOp>(setter->getLoc(), first.core,
                                                              first.pipe, second.pipe, number);
        builder.setInsertionPoint(nextIteration ? waiter->getBlock()->getTerminator() : waiter);
        Operation *wait = builder.create<hivm::SyncBlockWaitOp>(waiter->getLoc(), second.core,
                                                                first.pipe, second.pipe, number);
        ++runs;
        RaceSurvey after = survey();
        if (!after.misusesFlags && after.occurrences < found.occurrences) {
          found = std::move(after);
          return true;
        }
        set->erase();
        wait->erase();
      }
    return false;
  }

  ModuleOp module;
  function_ref<RaceSurvey()> survey;
  RaceSurvey found;
  unsigned runs = 0;
};

} // namespace

unsigned repairBetweenCores(ModuleOp module, function_ref<RaceSurvey()> survey) {
  bool isSplit = llvm::any_of(module.getOps<func::FuncOp>(), [](func::FuncOp function) {
    return halfOf(function.getName()) == CoreKind::Cube;
  });
  return isSplit ? CoreRepairer(module, survey).run() : 0;
}

} // namespace foothill
