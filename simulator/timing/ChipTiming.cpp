#include "simulator/timing/ChipTiming.h"

#include "models/CostParameters.h"
#include "simulator/timing/Chip.h"

#include <algorithm>
#include <cmath>

namespace foothill {
namespace {

/// What can bound a launch.
enum class Limit : uint8_t { Launch, Memory, L2, Vector, Cube };
FOOTHILL_ENUM_NAMES(Limit, "launch", "memory", "L2", "vector", "cube")

using PipeSums = std::array<PipeModule::Totals, pipeCount>;

} // namespace

struct ChipTiming::State {
  State(const Target &target)
      : target(target), contents(std::make_shared<L2Contents>(target.l2Bytes, target.costs->l2Ways,
                                                              target.costs->l2FillBytes)) {}

  /// Adds the cores' totals to `timing`, and returns them by pipe.
  PipeSums collect(const Chip &chip);
  void addBound(const Chip &chip, const PipeSums &sums);

  const Target &target;
  std::shared_ptr<L2Contents> contents;
  TimingObservers observers;
  Timing timing;
  std::array<Cycles, enumCount<Limit>> bounds{}; ///< Each launch's, under what set it.
};

PipeSums ChipTiming::State::collect(const Chip &chip) {
  PipeSums sums;
  for (size_t pipe = 0; pipe < pipeCount; ++pipe) {
    PipeModule::Totals &sum = sums[pipe];
    unsigned cores = 0;
    for (const std::unique_ptr<CoreModule> &core : chip.cores) {
      const PipeModule *module = core->pipes[pipe].get();
      if (static_cast<Pipe>(pipe) == Pipe::S)
        module = core->scalar.get();
      if (!module)
        continue;
      const PipeModule::Totals &totals = module->totals;
      cores += totals.busy > 0 || totals.instructions > 0;
      sum.busy += totals.busy;
      sum.work += totals.work;
      timing.pipes[pipe].instructions += totals.instructions;
      timing.gmReadBytes += totals.readBytes;
      timing.gmWrittenBytes += totals.writtenBytes;
    }
    timing.pipes[pipe].busyCycles += std::llround(sum.busy);
    timing.pipes[pipe].cores = std::max(timing.pipes[pipe].cores, cores);
  }
  return sums;
}

void ChipTiming::State::addBound(const Chip &chip, const PipeSums &sums) {
  Cycles fixed = chip.startOfBlock(0);
  unsigned laterRounds = chip.lastStartedBlock / chip.launch.slots;
  Cycles starting = std::max(chip.startOfBlock(chip.lastStartedBlock) - fixed,
                             laterRounds * target.costs->nextBlockCycles);
  std::array<Cycles, enumCount<Limit>> least{
      starting, chip.memory.bandwidth.busyCycles(), chip.l2.bandwidth.busyCycles(),
      sums[static_cast<size_t>(Pipe::V)].work / target.vectorCores,
      sums[static_cast<size_t>(Pipe::M)].work / target.cubeCores};
  auto largest = std::ranges::max_element(least);
  bounds[largest - least.begin()] += *largest;
  bounds[static_cast<size_t>(Limit::Launch)] += fixed;
}

ChipTiming::ChipTiming(const Target &target, TimingObservers observers)
    : state(std::make_unique<State>(target)) {
  state->observers = observers;
}

ChipTiming::~ChipTiming() = default;

void ChipTiming::shareL2(std::shared_ptr<L2Contents> &contents) {
  if (!contents)
    contents = state->contents;
  state->contents = contents;
}

void ChipTiming::run(const LaunchShape &launch, TimingFeed &feed) {
  for (TimingObserver *observer : state->observers)
    observer->beginLaunch(launch, state->timing.cycles);
  Simulation simulation;
  Chip chip("chip", state->target, launch, feed, *state->contents, state->observers);
  do
    simulation.run();
  while (std::ranges::any_of(chip.locks, [](auto &lock) { return lock.second.admitLowest(); }));

  Token end{chip.startOfBlock(0)};
  auto reach = [&](const PipeModule *pipe) {
    if (pipe && pipe->endTime() > end.time)
      end = pipe->end();
  };
  for (const std::unique_ptr<CoreModule> &core : chip.cores) {
    reach(core->scalar.get());
    for (const std::unique_ptr<QueuedPipe> &pipe : core->pipes)
      reach(pipe.get());
  }
  auto cycles = static_cast<uint64_t>(std::ceil(end.time));
  state->timing.cycles += cycles;
  state->timing.launches.push_back({launch.kernel->name, launch.blocks, cycles});
  state->addBound(chip, state->collect(chip));
  for (TimingObserver *observer : state->observers)
    observer->endLaunch({cycles, end.by, chip.memory.bandwidth.busyCycles()});
}

Timing ChipTiming::finish() {
  Timing timing = state->timing;
  double cyclesPerUs = state->target.clockMHz;
  timing.timeUs = timing.cycles / cyclesPerUs;
  for (Cycles bound : state->bounds)
    timing.boundUs += bound / cyclesPerUs;
  timing.boundLimit =
      nameOf(static_cast<Limit>(std::ranges::max_element(state->bounds) - state->bounds.begin()));
  return timing;
}

} // namespace foothill
