#include "simulator/profile/Totals.h"

#include <algorithm>

namespace foothill::profile {
namespace {

using Kind = TimingEvent::Kind;

/// The stalls of a core's scalar unit so far, in order.
using ScalarStalls = std::vector<const Event *>;

void addStall(const LaunchRecord &launch, const Event &stall, double cycles, PipeSpent &pipe) {
  pipe.stalled[static_cast<size_t>(stall.stall)] += cycles;
  if (stall.stall == Stall::Flag)
    pipe.flagsFrom[static_cast<size_t>(launch.events[stall.link].pipe)] += cycles;
}

/// A pipe with an empty queue waits for whatever the scalar unit waits for.
void addStarvation(const LaunchRecord &launch, const Event &stall, const ScalarStalls &scalar,
                   PipeSpent &pipe) {
  double rest = stall.end - stall.start;
  for (auto cause = std::ranges::upper_bound(scalar, stall.start, {}, &Event::end);
       cause != scalar.end() && (*cause)->start < stall.end; ++cause) {
    double overlap = std::min((*cause)->end, stall.end) - std::max((*cause)->start, stall.start);
    addStall(launch, **cause, overlap, pipe);
    rest -= overlap;
  }
  addStall(launch, stall, rest, pipe);
}

void addEvent(const LaunchRecord &launch, const Event &event, ScalarStalls &scalar, PipeSpent &pipe,
              SiteSpent &site) {
  double cycles = std::max(0.0, event.end - event.ownFrom);
  if (event.kind == Kind::Issue) {
    pipe.busy += cycles;
    pipe.work += cycles;
    site.issue += cycles;
    ++site.runs;
  } else if (event.kind == Kind::Work) {
    double work = event.pipe == Pipe::S ? cycles : event.work;
    for (Spent *spent : std::array<Spent *, 2>{&pipe, &site}) {
      spent->busy += cycles;
      spent->work += work;
    }
    site.gmBytes += event.gmBytes;
    site.pipe = event.pipe;
  } else if (event.kind == Kind::Stall && event.stall == Stall::Issue) {
    addStarvation(launch, event, scalar, pipe);
  } else if (event.kind == Kind::Stall) {
    addStall(launch, event, cycles, pipe);
    if (event.pipe == Pipe::S)
      scalar.push_back(&event);
    // These two come before an instruction, and are none of its doing.
    if (event.stall != Stall::Launch && event.stall != Stall::QueueFull)
      site.stalled[static_cast<size_t>(event.stall)] += cycles;
  } else {
    site.pipe = event.pipe;
  }
}

void addLaunch(const LaunchRecord &launch, Totals &totals) {
  KernelWork &kernel = totals.kernels[launch.shape.kernel->name];
  kernel.cycles += launch.end.cycles;
  kernel.memoryCycles += launch.end.memoryCycles;

  // What a pipe with no work waits for is not a loss, and is left out.
  PipeSpent unused;
  std::vector<PipeSpent *> pipes(launch.cores.size() * pipeCount, &unused);
  const auto inUse = pipesInUse(launch);
  for (unsigned core = 0; core < launch.cores.size(); ++core) {
    CoreKind kind = launch.shape.kindOf(core);
    kernel.operations[static_cast<size_t>(kind)] += launch.cores[core].operations;
    for (unsigned pipe = 0; pipe < pipeCount; ++pipe) {
      if (!inUse[core][pipe])
        continue;
      pipes[core * pipeCount + pipe] = &totals.pipes[{kind, static_cast<Pipe>(pipe)}];
      pipes[core * pipeCount + pipe]->available += launch.end.cycles;
    }
  }

  std::vector<ScalarStalls> scalarStalls(launch.cores.size());
  for (const Event &event : launch.events) {
    if (event.site == noIndex)
      continue;
    addEvent(launch, event, scalarStalls[event.core],
             *pipes[event.core * pipeCount + static_cast<size_t>(event.pipe)],
             totals.sites[event.site]);
    kernel.gmBytes += event.gmBytes;
    if (event.pipe == Pipe::V || event.pipe == Pipe::M)
      kernel.work[static_cast<size_t>(launch.shape.kindOf(event.core))] += event.work;
  }
}

} // namespace

std::vector<std::array<bool, pipeCount>> pipesInUse(const LaunchRecord &launch) {
  std::vector<std::array<bool, pipeCount>> inUse(launch.cores.size());
  for (const Event &event : launch.events)
    if (event.kind == Kind::Work || event.kind == Kind::Issue)
      inUse[event.core][static_cast<size_t>(event.pipe)] = true;
  return inUse;
}

Totals sumUp(const Recording &recording, std::span<const Step> criticalPath) {
  Totals totals;
  totals.sites.resize(recording.sites.size());
  for (const LaunchRecord &launch : recording.launches)
    addLaunch(launch, totals);
  for (const Step &step : criticalPath)
    if (step.site != noIndex)
      totals.sites[step.site].critical += step.end - step.start;
  return totals;
}

} // namespace foothill::profile
