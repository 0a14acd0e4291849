#pragma once

#include "simulator/checker/Flags.h"
#include "simulator/checker/Mutexes.h"
#include "simulator/checker/RaceDetector.h"
#include "simulator/checker/UnitFlags.h"
#include "simulator/execute/DelayedEffects.h"
#include "simulator/execute/Locks.h"
#include "simulator/timing/ChipTiming.h"

#include <list>

namespace foothill::execute {

/// What every block of a launch starts from.
struct LaunchPlan {
  LaunchShape shape;
  std::vector<uint64_t> parameters;
  std::vector<size_t> undefinedParameters;
  std::optional<TaintSource> undefinedSource;
};

/// An operation whose pipe is held by a wait.
struct Pending {
  Operation operation;
  Clock issuer; ///< The scalar unit's clock when it issued it.
  Tick issuerSync = 0;
};

/// A core with its pipes. An operation retires as soon as it is issued, unless its pipe waits for a
/// set that has yet to come; then it joins that pipe's queue.
struct PipedCore {
  PipedCore(Run &run, const DecodedRoutine &code, const Core::Seat &seat, Findings &findings,
            std::vector<std::string> &prints)
      : core(run, code, seat, findings, prints), clocks(seat.core), flags(findings),
        mutexes(run.options.check, findings), unitFlags(findings) {}

  std::list<Pending> &queue(Pipe pipe) { return queues[static_cast<size_t>(pipe)]; }

  Core core;
  PipeClocks clocks;
  PipeFlags flags;
  Mutexes mutexes;
  UnitFlags unitFlags;
  std::optional<RaceDetector> races;
  /// An operation that uses two pipes is in both queues.
  std::array<std::list<Pending>, pipeCount> queues;
  size_t queued = 0;
  Operation current;
  bool stalled = false; ///< The scalar unit itself waits, at `current`.
  bool returned = false;
  int64_t fuel = 0;
  std::vector<TimedInstruction> stream; ///< What it has issued in this round.
};

/// The cores of one block, which run that slot's blocks one after another. Within a round a slot
/// shares nothing with the others but the bytes of GM, and the locks.
class Slot {
public:
  Slot(Run &run, const LaunchPlan &plan, Locks &locks, unsigned index);

  /// Runs each core until its fuel is spent. Returns whether anything happened.
  bool runRound(VectorCostCache &threadsCache);
  bool isFinished() const { return block >= plan.shape.blocks; }
  /// Whether a core will issue nothing more.
  bool hasEnded(unsigned core) const;
  /// Makes the delayed writes, when the slot will run no further.
  void stop();
  /// Calls `visitor` on each clock that the running block holds.
  void visit(const ClockVisitor &visitor) const;

  uint32_t block;
  Findings findings;
  std::vector<std::string> prints;
  std::vector<GlobalAccess> log;
  std::deque<PipedCore> cores;
  CrossFlags crossFlags;

  /// The most operations that wait in a core's queues before its scalar unit stalls.
  static constexpr size_t mostQueued = 4096;

private:
  void startBlock();
  void finishBlock();
  bool advance(PipedCore &core);
  void issue(PipedCore &core);
  bool dispatch(PipedCore &core);
  bool drain(PipedCore &core);
  bool canRetire(PipedCore &core, const Operation &operation);
  void retire(PipedCore &core, const Operation &operation, const Clock &issuer, Tick issuerSync);
  void retireSync(PipedCore &core, const Operation &operation);
  void retireAccess(PipedCore &core, const Operation &operation);
  void observeSync(PipedCore &core, const Operation &operation);

  Run &run;
  const LaunchPlan &plan;
  Locks &locks;
  std::unique_ptr<DelayedEffects> delayed;
  VectorCostCache *vectorCosts = nullptr;
  bool keepsClocks;
  Footprint footprint;
};

} // namespace foothill::execute
