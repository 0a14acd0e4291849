#include "simulator/profile/Totals.h"

#include <algorithm>

namespace foothill::profile {
namespace {

using Kind = TimingEvent::Kind;

void addEvent(const LaunchRecord &launch, const Event &event, PipeSpent &pipe, SiteSpent &site) {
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
  } else if (event.kind == Kind::Stall) {
    pipe.stalled[static_cast<size_t>(event.stall)] += cycles;
    // These two come before an instruction, and are none of its doing.
    if (event.stall != Stall::Launch && event.stall != Stall::Issue)
      site.stalled[static_cast<size_t>(event.stall)] += cycles;
    if (event.stall == Stall::Flag)
      pipe.flagsFrom[static_cast<size_t>(launch.events[event.link].pipe)] += cycles;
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

  for (const Event &event : launch.events) {
    if (event.site == noIndex)
      continue;
    addEvent(launch, event, *pipes[event.core * pipeCount + static_cast<size_t>(event.pipe)],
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
