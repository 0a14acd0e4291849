#pragma once

#include "runtime/Tensor.h"
#include "simulator/execute/Simulate.h"

namespace foothill {

/// The blocks to launch. All zeros leave the choice to the Program.
using Grid = std::array<int64_t, 3>;

struct LaunchResult {
  Report report;
  std::vector<Tensor> results; ///< Empty if values were off.
  std::vector<bool> written;   ///< For each argument.
};

/// Throws InputError unless the Program takes so many.
void requireArgumentCount(const Program &program, size_t count);

/// Runs a Program on the simulator, which works on the arguments' own bytes. Arguments that
/// overlap on the host do so on the device. Throws InputError, also if the values of all buffers
/// would take more than `hostBytes`.
LaunchResult launch(const Program &program, const Target &target,
                    const std::vector<Tensor> &arguments, const Grid &grid,
                    const SimulationOptions &options, uint64_t hostBytes = UINT64_MAX);

/// What the host routine is sure to allocate, for results and workspaces, whatever its arguments.
uint64_t leastAllocatedBytes(const Program &program);

/// Whether the contents of a buffer could reach a register, and so a branch or an address.
bool readsDataIntoRegisters(const Program &program);

} // namespace foothill
