#pragma once

#include "simulator/vf/Plan.h"

namespace foothill::vf {

/// The buffer of one of a call's views.
struct Memory {
  std::byte *values = nullptr;
  std::byte *flags = nullptr; ///< As in Plane.
  int64_t bits = 0;
};

struct Arguments {
  std::span<const uint64_t> parameters;
  std::span<const Memory> inputs;
  std::span<const Memory> outputs;
  /// The plan's, or those of these very parameters if the function computes on its data.
  const Supplies &supplies;
  bool followsUndefined = false;
};

/// Runs a function's steps, and returns the faults that only the data shows. Safe on any thread.
std::vector<Fault> runSteps(const Decoded &function, const Plan &plan, const Arguments &arguments);

} // namespace foothill::vf
