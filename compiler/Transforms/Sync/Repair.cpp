#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Transforms/Memory/Buffers.h"
#include "compiler/Transforms/Sync/Passes.h"
#include "compiler/Transforms/Sync/Synchronize.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <set>

using namespace mlir;

namespace foothill {
namespace {

using Pair = std::pair<Pipe, Pipe>;
using Flag = std::pair<Pair, int64_t>;

struct FlagOp {
  Pair pipes;
  std::optional<int64_t> id;
  bool sets = false;
};

std::optional<FlagOp> readFlag(Operation *op) {
  return llvm::TypeSwitch<Operation *, std::optional<FlagOp>>(op)
      .Case<hivm::SetFlagOp, hivm::WaitFlagOp>([](auto flag) {
        return FlagOp{{hivm::toPipe(flag.getSetPipe()).value_or(Pipe::All),
                       hivm::toPipe(flag.getWaitPipe()).value_or(Pipe::All)},
                      getConstantIntValue(flag.getId()),
                      isa<hivm::SetFlagOp>(*flag)};
      })
      .Default(std::optional<FlagOp>());
}

/// Finds the flags that are misused whenever their ops run, by following their levels.
class MisuseFinder {
public:
  explicit MisuseFinder(func::FuncOp function) {
    const Target &target = targetOf(function);
    function.walk([&](Operation *op) {
      if (auto mmad = dyn_cast<hivm::MmadL1Op>(op); mmad && !mmad.getSyncRelatedArgs().empty())
        uncounted.insert(
            {{Pipe::MTE2, Pipe::MTE1}, {Pipe::MTE1, Pipe::MTE2}, {Pipe::M, Pipe::MTE1}});
      std::optional<FlagOp> flag = readFlag(op);
      if (!flag)
        return;
      auto [from, to] = flag->pipes;
      if (!flag->id)
        uncounted.insert(flag->pipes);
      else if (*flag->id < 0 || *flag->id >= target.sync.flagIds || from == Pipe::All ||
               to == Pipe::All ||
               !(target.hasFlag(CoreKind::Vector, from, to) ||
                 target.hasFlag(CoreKind::Cube, from, to)))
        misused.insert({flag->pipes, *flag->id});
    });
    if (!function.getBody().hasOneBlock())
      return;
    Levels levels;
    walk(function.getBody(), levels);
    for (auto [flag, level] : levels)
      if (level.value_or(0) != 0)
        misused.insert(flag);
  }

  bool isMisused(Operation *op) const {
    std::optional<FlagOp> flag = readFlag(op);
    return flag && flag->id && misused.contains({flag->pipes, *flag->id});
  }

private:
  /// A flag that is absent is low. One without a level depends on the path taken.
  using Levels = std::map<Flag, std::optional<int>>;

  static std::optional<int> &levelOf(Levels &levels, Flag flag) {
    return levels.try_emplace(flag, 0).first->second;
  }

  void walk(Region &region, Levels &levels) {
    for (Operation &op : region.getOps()) {
      if (std::optional<FlagOp> flag = readFlag(&op); flag && !uncounted.contains(flag->pipes)) {
        std::optional<int> &level = levelOf(levels, {flag->pipes, *flag->id});
        // A wait that is issued before its set is legal, but the solver's flags could hold up that
        // set for good.
        if (level == int{flag->sets})
          misused.insert({flag->pipes, *flag->id});
        if (level)
          level = flag->sets;
      }
      Levels before = op.getNumRegions() != 0 ? levels : Levels();
      for (Region &body : op.getRegions()) {
        Levels inside = isLoop(&op) ? levels : before;
        walk(body, inside);
        for (auto [flag, level] : inside)
          if (level != levelOf(before, flag))
            levels[flag] = std::nullopt;
      }
    }
  }

  std::set<Pair> uncounted; ///< Some of their ids are known only at run time.
  std::set<Flag> misused;
};

unsigned countSynchronization(func::FuncOp function) {
  unsigned count = 0;
  function.walk([&](Operation *op) {
    count += isa<hivm::SetFlagOp, hivm::WaitFlagOp, hivm::PipeBarrierOp, hivm::DCCIOp>(op);
  });
  return count;
}

} // namespace

Repairs repairSynchronization(ModuleOp module) {
  module.getContext()->loadDialect<arith::ArithDialect, hivm::HIVMDialect>();
  Repairs repairs;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!runsOnDevice(function))
      continue;
    MisuseFinder finder(function);
    function.walk([&](Operation *op) {
      if (finder.isMisused(op)) {
        op->erase();
        ++repairs.removed;
      }
    });
    unsigned kept = countSynchronization(function);
    sync::orderPipes(function, /*barrierAll=*/false);
    repairs.added += countSynchronization(function) - kept;
  }
  return repairs;
}

} // namespace foothill
