// Where the cycles of a run went, by pipe, by instruction and by kernel.
#pragma once

#include "simulator/profile/CriticalPath.h"

#include <map>

namespace foothill::profile {

/// Cycles, summed over cores.
struct Spent {
  double busy = 0;
  double work = 0; ///< The part of `busy` that no other tiling or placement would save.
  std::array<double, enumCount<Stall>> stalled{};
};

struct PipeSpent : Spent {
  double available = 0; ///< The length of each launch, for each core that used the pipe in it.
  std::array<double, enumCount<Pipe>> flagsFrom{}; ///< Splits the stalls on flags.
};

struct SiteSpent : Spent {
  double issue = 0; ///< On the scalar unit. It is not part of `busy`.
  double critical = 0;
  uint64_t runs = 0; ///< Each part of an instruction counts.
  uint64_t gmBytes = 0;
  Pipe pipe = Pipe::S; ///< The last of its pipes.
};

/// What a roofline needs, summed over the launches of a kernel.
struct KernelWork {
  uint64_t cycles = 0;
  uint64_t gmBytes = 0;
  double memoryCycles = 0;
  std::array<double, enumCount<CoreKind>> operations{};
  std::array<double, enumCount<CoreKind>> work{}; ///< The cycles that those take at best.
};

struct Totals {
  std::map<std::pair<CoreKind, Pipe>, PipeSpent> pipes;
  std::vector<SiteSpent> sites;
  std::map<std::string, KernelWork> kernels;
};

Totals sumUp(const Recording &recording, std::span<const Step> criticalPath);

/// For each core of a launch and each pipe, whether it did any work. A scalar unit always does.
std::vector<std::array<bool, pipeCount>> pipesInUse(const LaunchRecord &launch);

} // namespace foothill::profile
