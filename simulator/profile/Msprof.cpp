#include "simulator/profile/Msprof.h"

#include <algorithm>

namespace foothill::profile {

void Msprof::Counters::add(const Counters &other) {
  cycles += other.cycles;
  for (unsigned pipe = 0; pipe < pipeCount; ++pipe) {
    busy[pipe] += other.busy[pipe];
    bytes[pipe] += other.bytes[pipe];
    queueFull[pipe] += other.queueFull[pipe];
  }
  flagWaits += other.flagWaits;
  crossWaits += other.crossWaits;
}

void Msprof::beginLaunch(const LaunchShape &shape, uint64_t start) {
  bool isFirst = firstTasks.try_emplace(shape.kernel, tasks.size()).second;
  tasks.push_back({shape, start});
  if (isFirst)
    tasks.back().blocks.resize(size_t{shape.blocks} * shape.coresPerSlot());
  cores.assign(shape.cores(), {});
  for (unsigned core = 0; core < cores.size(); ++core)
    cores[core].block = core / shape.coresPerSlot();
}

void Msprof::addEvent(const TimingEvent &event) {
  using Kind = TimingEvent::Kind;
  Running &running = cores[event.core];
  Counters &counters = running.counters;
  const auto pipe = static_cast<size_t>(event.pipe);
  const double cycles = std::max(0.0, event.end - event.ownFrom);
  if (event.kind == Kind::Issue) {
    running.start = running.start.value_or(event.start);
    counters.busy[pipe] += cycles;
  } else if (event.kind == Kind::Work) {
    counters.busy[pipe] += cycles;
    counters.bytes[pipe] += gmBytesOf(*event.part);
  } else if (event.kind == Kind::EndBlock) {
    endBlock(event.core, event.end);
  } else if (event.kind == Kind::Stall && event.pipe == Pipe::S) {
    if (event.stall == Stall::QueueFull)
      counters.queueFull[static_cast<size_t>(event.part->pipe)] += cycles;
    else if (event.stall == Stall::Flag)
      counters.flagWaits += cycles;
    else if (event.stall == Stall::CrossFlag)
      counters.crossWaits += cycles;
  }
}

void Msprof::endBlock(unsigned core, double time) {
  Task &task = tasks.back();
  Running &running = cores[core];
  const size_t perSlot = task.shape.coresPerSlot();
  running.counters.cycles = time - running.start.value_or(time);
  task.sums[static_cast<size_t>(task.shape.kindOf(core))].add(running.counters);
  if (size_t row = running.block * perSlot + core % perSlot; row < task.blocks.size())
    task.blocks[row] = running.counters;
  running = {running.block + task.shape.slots};
}

void Msprof::endLaunch(const LaunchEnd &end) {
  tasks.back().cycles = end.cycles;
  // An error may have stopped some cores within a block.
  for (unsigned core = 0; core < cores.size(); ++core)
    if (cores[core].start)
      endBlock(core, end.cycles);
}

} // namespace foothill::profile
