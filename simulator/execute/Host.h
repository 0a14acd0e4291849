#pragma once

#include "simulator/execute/Run.h"

namespace foothill::execute {

/// Runs a Program's host routine, and through it the kernels. It stops at a deadlock or a failed
/// assertion of its own, and then has no results.
SimulationResult runHost(Run &run, std::span<const uint64_t> parameters);

} // namespace foothill::execute
