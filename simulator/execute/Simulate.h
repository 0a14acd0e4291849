#pragma once

#include "models/Target.h"
#include "simulator/functional/GlobalMemory.h"
#include "simulator/program/Issued.h"
#include "simulator/report/Report.h"

#include <functional>

namespace foothill {

class TimingObserver;

/// When the effects of an instruction reach memory.
enum class Schedule : uint8_t { InOrder, Late, Random };
FOOTHILL_ENUM_NAMES(Schedule, "in-order", "late", "random")

struct SimulationOptions {
  bool values = true; ///< If off, only the values that a branch or an address needs are computed.
  bool check = true;
  bool timing = true;
  /// Time a second run, which finds L2 as the first left it. Where values steer the kernel, both
  /// runs change memory.
  bool warm = false;
  bool warnRedundantSync = false;
  Schedule schedule = Schedule::InOrder;
  uint64_t seed = 0;
  unsigned threads = 1;
  uint64_t maxInstructions = 4'000'000'000; ///< Ends an endless loop.
  std::vector<TimingObserver *> observers;  ///< Such as those of simulator/profile.
  /// Called now and then, on the calling thread.
  std::function<void(uint64_t instructions, uint64_t blocksDone, uint64_t blocks)> progress;
};

struct SimulationResult {
  Report report;
  std::vector<View> results;            ///< What the host routine returned, in `memory`.
  std::vector<uint64_t> writtenBuffers; ///< The address of each GM allocation that was written.
};

/// Runs a Program's host routine on these parameters. Throws InputError if the Program needs what
/// the target lacks, or passes a limit. A fault of the Program is a finding.
SimulationResult simulate(const Program &program, const Target &target, GlobalMemory &memory,
                          std::span<const uint64_t> parameters, const SimulationOptions &options);

} // namespace foothill
