#include "compiler/Cost/SimulatedCycles.h"

#include "compiler/Emit/Emit.h"
#include "simulator/execute/Simulate.h"

namespace foothill {

static std::vector<uint64_t> timeProgram(const Program &program, const Target &target) {
  GlobalMemory memory;
  std::vector<uint64_t> parameters = {0, 0, 0};
  for (const Parameter &parameter : program.parameters) {
    if (!parameter.isBuffer) {
      parameters.push_back(0);
      continue;
    }
    if (llvm::is_contained(parameter.shape, dynamicExtent))
      return {};
    uint64_t bytes = byteWidth(parameter.type);
    for (int64_t extent : parameter.shape)
      bytes *= extent;
    parameters.insert(parameters.end(), {memory.allocate(bytes).address, bytes});
    llvm::append_range(parameters, parameter.shape);
  }
  Report report =
      simulate(program, target, memory, parameters, {.values = false, .check = false}).report;
  if (report.hasErrors() || !report.timing)
    return {};
  std::vector<uint64_t> cycles;
  for (const LaunchTiming &launch : report.timing->launches)
    cycles.push_back(launch.cycles);
  return cycles;
}

mlir::FailureOr<std::vector<uint64_t>> simulatedCycles(mlir::ModuleOp module,
                                                       const Target &target) {
  mlir::FailureOr<Program> program = emitProgram(module, target);
  if (mlir::failed(program))
    return mlir::failure();
  try {
    return timeProgram(*program, target);
  } catch (const InputError &) {
    // The user's own run will meet the same limit, and report it.
    return std::vector<uint64_t>();
  }
}

} // namespace foothill
