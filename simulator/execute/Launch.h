#pragma once

#include "simulator/execute/Backlog.h"
#include "simulator/execute/Slot.h"

namespace foothill::execute {

/// Runs a kernel on its blocks, in rounds. In a round each slot runs on its own for a while, on any
/// thread. Between rounds, in a fixed order, their accesses to GM are checked against one another
/// and their all-block flags meet. So nothing that is reported depends on the number of threads.
/// The timing model works through one round while the other threads run the next.
class Launch final : public TimingFeed {
public:
  Launch(Run &run, LaunchPlan plan);
  ~Launch() override { run.workers.finish(); }

  /// Runs rounds until the timing model has something for a core.
  std::span<const TimedInstruction> next(unsigned core) override;
  /// Runs what is left, and hands the findings to the run. Returns false if the launch cannot end.
  bool finish();

  /// The slots that a target gives to so many blocks of a kernel.
  static LaunchShape shapeOf(const Kernel &kernel, unsigned blocks, const Target &target);

private:
  bool isOver() const { return halted || blocksDone == plan.shape.blocks; }
  void step();
  /// Unless `force` is set, a core that is far ahead of the timing model sits the round out.
  void beginRound(bool force);
  /// Returns whether anything happened.
  bool endRound();
  void runSlot(unsigned index, unsigned thread);
  void collect(unsigned slot);
  uint32_t lastBlockOf(const Slot &slot) const;
  bool joinAllBlockFlags();
  bool joinAllBlockFlag(CoreKind kind, unsigned id);

  Run &run;
  LaunchPlan plan;
  std::optional<GlobalHistory> history;
  std::optional<Locks> locks;
  std::deque<Slot> slots;
  std::vector<unsigned> order;       ///< In which the slots run and are collected.
  std::vector<uint32_t> firstOpen;   ///< Each slot's first block that is not known to be finished.
  std::vector<uint64_t> generations; ///< Of each all-block flag.
  std::vector<Backlog> backlogs;     ///< Of each core.
  std::optional<std::mt19937_64> random;
  std::vector<std::exception_ptr> slotFailures;
  std::atomic<bool> moved = false; ///< In this round.
  size_t roundLength = 0;          ///< The operations that a core may issue in one.
  bool isInRound = false;
  bool serial = false;
  bool hasAllBlockFlags = false;
  bool halted = false;
  uint64_t blocksDone = 0;
  std::exception_ptr failure;
};

} // namespace foothill::execute
