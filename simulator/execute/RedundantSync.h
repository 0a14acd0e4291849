#pragma once

#include "simulator/execute/Run.h"

namespace foothill::execute {

/// A finished run that found no error, and what it takes to repeat it.
struct CleanRun {
  const Program &program;
  const Target &target;
  const GlobalMemory &memory; ///< As it was laid out before the run.
  std::span<const uint64_t> parameters;
  LoadTape &tape;
  uint64_t instructions;
};

/// Warns of each barrier, and each group of sets and waits, without which the run is still free of
/// races. It finds them by running again with no values, leaving out one more each time, so all
/// that it names can be removed together. If the report has a time, it prices them the same way.
void findRedundantSync(const CleanRun &run, Report &report);

} // namespace foothill::execute
