#include "simulator/execute/Run.h"

#include "simulator/execute/Support.h"
#include "simulator/vf/Machine.h"

namespace foothill::execute {

Run::Run(const Program &program, const Target &target, GlobalMemory &memory,
         const SimulationOptions &options, const Rerun &rerun)
    : program(program), target(target), options(options), rerun(rerun), values(options.values),
      buffers(memory, options.check), findings(program, target), workers(options.threads),
      vectorCosts(std::clamp(options.threads, 1U, target.cubeCores + target.vectorCores)) {
  std::vector<RoutineFacts> facts = analyzeRoutines(program);
  routines.reserve(facts.size());
  for (size_t index = 0; index < facts.size(); ++index) {
    values |= facts[index].loadsSteer && !(rerun.tape && rerun.tape->replaying);
    routines.emplace_back(program.routines[index], std::move(facts[index]));
  }
  if (!program.vectorFunctions.empty())
    vectorFunctions = std::make_shared<vf::Machine>(program, routines, target);
}

LocalMemory &Run::memoryOf(CoreKind kind, unsigned index) {
  std::deque<LocalMemory> &list = memories[static_cast<size_t>(kind)];
  while (list.size() <= index)
    list.emplace_back(target, kind);
  return list[index];
}

std::vector<uint64_t> *Run::trackOf(unsigned core) {
  return rerun.tape ? &rerun.tape->tracks[{launches, core}] : nullptr;
}

void Run::addPrint(std::string line) {
  if (prints.size() < mostPrints)
    prints.push_back(std::move(line));
  else if (prints.size() == mostPrints)
    prints.push_back(concat("(only the first ", counted(mostPrints, "print"), " are shown)"));
}

void Run::requireWithinLimit(const Instruction &position) const {
  if (instructions > options.maxInstructions)
    throw InputError(concat("stopped here after ", counted(options.maxInstructions, "instruction"),
                            ": the loop may be endless"),
                     locationOf(program, position));
}

} // namespace foothill::execute
