#include "simulator/profile/Recording.h"

#include "simulator/report/Text.h"

#include <algorithm>

namespace foothill::profile {
namespace {

double operationsOf(const Issued &issued) {
  if (issued.opcode() == Opcode::Mmad) {
    double operations = 2;
    for (const View &extent : issued.inputs.subspan(3, 3))
      operations *= std::max<int64_t>(extent.value, 0);
    return operations;
  }
  int64_t elements = 0;
  if (issued.pipes.write == Pipe::V)
    for (std::span<const View> views : {issued.inputs, issued.outputs})
      for (const View &view : views)
        if (view.isView())
          elements = std::max(elements, view.elementCount());
  return elements;
}

} // namespace

void Recording::beginLaunch(const LaunchShape &shape, uint64_t start) {
  launches.push_back({shape, start});
  launches.back().cores.resize(shape.cores());
  isOpen = true;
}

void Recording::addInstruction(unsigned core, const Issued &issued, size_t parts) {
  if (!isOpen)
    return;
  CoreRecord &record = launches.back().cores[core];
  record.operations += operationsOf(issued);
  auto touch = [&](std::span<const View> views, Pipe pipe, Touch::Role role) {
    for (const View &view : views)
      if (isOnChip(view.space) && view.bytes > 0 && view.elementCount() > 0)
        record.touches.push_back({record.parts, uint32_t(parts), view.buffer, uint32_t(view.value),
                                  uint32_t(view.bytes), view.space, pipe, role, view.core});
  };
  touch(issued.inputs, issued.pipes.read, Touch::Role::Input);
  touch(issued.outputs, issued.pipes.write, Touch::Role::Output);
  touch(issued.scratch, issued.pipes.write, Touch::Role::Scratch);
  record.parts += parts;
}

void Recording::addEvent(const TimingEvent &event) {
  const TimedInstruction &part = *event.part;
  auto [site, isNew] = siteNumbers.try_emplace(part.instruction, sites.size());
  if (isNew)
    sites.push_back(part.instruction);
  instructions += event.kind == TimingEvent::Kind::Issue;
  bool isWork = event.kind == TimingEvent::Kind::Work;
  launches.back().events.push_back({event.start, event.end, event.ownFrom, uint32_t(event.after),
                                    uint32_t(event.link), site->second,
                                    isWork ? uint32_t(gmBytesOf(part)) : 0, isWork ? part.work : 0,
                                    uint16_t(event.core), event.pipe, event.kind, event.stall});
}

void Recording::endLaunch(const LaunchEnd &end) {
  LaunchRecord &launch = launches.back();
  launch.end = end;
  isOpen = false;
  if (isFull())
    throw InputError(concat("stopped here: the page holds at most ", counted(limit, "instruction"),
                            ". Profile a smaller case, or use --msprof or --trace, which have no "
                            "limit"),
                     originOf(program, *sites[launch.events.back().site]).location);
}

} // namespace foothill::profile
