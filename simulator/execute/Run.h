// What the host and all the cores of one simulation share.
#pragma once

#include "simulator/checker/Findings.h"
#include "simulator/checker/GlobalBuffers.h"
#include "simulator/execute/LocalMemory.h"
#include "simulator/execute/ScalarUnit.h"
#include "simulator/execute/Simulate.h"
#include "simulator/execute/WorkerPool.h"
#include "simulator/timing/VectorCostCache.h"

#include <deque>

namespace foothill::vf {
class Call;
class Machine;
} // namespace foothill::vf

namespace foothill {
class L2Contents;
} // namespace foothill

namespace foothill::execute {

using namespace checker;

/// The loaded values that steered a run. With them it can be run again with no values, and so with
/// no change to memory.
struct LoadTape {
  static constexpr size_t longestTrack = 1 << 16;

  bool replaying = false;
  /// By launch, counting from 1 with the host as 0, and by core.
  std::map<std::pair<uint64_t, unsigned>, std::vector<uint64_t>> tracks;
};

/// What a run does beyond its options when it is one of several on the same input.
struct Rerun {
  LoadTape *tape = nullptr;
  bool stopOnError = false;
  /// Told of each SetFlag with the WaitFlag that takes it, and of each Barrier with itself.
  std::function<void(const Instruction &, const Instruction &)> observeSync;
  /// Carries the contents of L2 from one run to the next.
  std::shared_ptr<L2Contents> *l2 = nullptr;
};

struct Run {
  Run(const Program &program, const Target &target, GlobalMemory &memory,
      const SimulationOptions &options, const Rerun &rerun);

  /// The memories of a core of the chip, which keep their bytes from one launch to the next.
  LocalMemory &memoryOf(CoreKind kind, unsigned index);
  std::vector<uint64_t> *trackOf(unsigned core);
  void addPrint(std::string line);
  /// Throws InputError if the run has passed its limit on instructions.
  void requireWithinLimit(const Instruction &position) const;

  const Program &program;
  const Target &target;
  const SimulationOptions &options;
  const Rerun &rerun;
  std::vector<DecodedRoutine> routines;
  std::shared_ptr<vf::Machine> vectorFunctions; ///< Null if the Program has none.
  bool values; ///< Whether they are computed, on request or because they steer.
  GlobalBuffers buffers;
  Findings findings;
  std::vector<std::string> prints;
  std::vector<std::string> remarks;
  WorkerPool workers;
  std::vector<VectorCostCache> vectorCosts; ///< For each thread.
  uint64_t instructions = 0;
  uint64_t launches = 0;

  /// Further lines are dropped, so that a Print in a long loop cannot fill the host's memory.
  static constexpr size_t mostPrints = 10'000;

private:
  std::array<std::deque<LocalMemory>, enumCount<CoreKind>> memories;
};

} // namespace foothill::execute
