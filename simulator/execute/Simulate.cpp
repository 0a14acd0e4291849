#include "simulator/execute/Simulate.h"

#include "simulator/execute/Host.h"
#include "simulator/execute/RedundantSync.h"
#include "simulator/execute/Support.h"

namespace foothill {

using namespace execute;

SimulationResult simulate(const Program &program, const Target &target, GlobalMemory &memory,
                          std::span<const uint64_t> parameters, const SimulationOptions &options) {
  if (program.routines.empty())
    throw InputError("the program has no host routine");
  if (size_t expected = program.routines[0].parameters.size(); parameters.size() != expected)
    throw InputError(concat(program.name, " takes ", counted(expected, "parameter"),
                            ", and was given ", parameters.size()));
  requireSupported(program, target);
  const bool repeats = options.check && options.warnRedundantSync;
  const GlobalMemory layout = repeats ? memory : GlobalMemory();
  LoadTape tape;
  std::shared_ptr<L2Contents> l2;
  if (options.warm && options.timing) {
    GlobalMemory sameBuffers = memory;
    const SimulationOptions rehearsal{
        .values = false, .check = false, .maxInstructions = options.maxInstructions};
    const Rerun warming{.l2 = &l2};
    Run run(program, target, sameBuffers, rehearsal, warming);
    runHost(run, parameters);
  }
  const Rerun first{.tape = repeats ? &tape : nullptr, .l2 = &l2};
  Run run(program, target, memory, options, first);
  SimulationResult result = runHost(run, parameters);
  if (repeats && !result.report.hasErrors())
    findRedundantSync({program, target, layout, parameters, tape, run.instructions}, result.report);
  return result;
}

} // namespace foothill
