#include "simulator/profile/CriticalPath.h"

#include <algorithm>
#include <map>

namespace foothill::profile {

static void appendPath(const LaunchRecord &launch, unsigned number, std::vector<Step> &path) {
  const size_t first = path.size();
  double reached = launch.end.cycles;
  auto extendTo = [&](double start, Reason reason, const Event &event) {
    if (start >= reached)
      return;
    path.push_back({launch.start + start, launch.start + reached, reason, launch.trackOf(event),
                    event.site, number, event.core});
    reached = start;
  };
  for (EventId id = launch.end.last; id != 0; id = launch.events[id].after) {
    const Event &event = launch.events[id];
    // The end of a launch is rounded up to a cycle. Its last step takes that in.
    if (path.size() != first || reached - event.end >= 1) {
      if (event.kind == TimingEvent::Kind::EndBlock)
        extendTo(event.end, Reason::Launch, {});
      extendTo(event.end, Reason::Signal, event);
    }
    if (event.start == event.end && event.kind != TimingEvent::Kind::Work)
      continue;
    extendTo(event.start, event.kind == TimingEvent::Kind::Issue ? Reason::Issue : Reason::Work,
             event);
  }
  extendTo(0, Reason::Launch, {});
  std::reverse(path.begin() + first, path.end());
}

std::vector<Step> findCriticalPath(const Recording &recording) {
  std::vector<Step> path;
  for (unsigned number = 0; number < recording.launches.size(); ++number)
    appendPath(recording.launches[number], number, path);
  return path;
}

unsigned mostCriticalCore(const Recording &recording, std::span<const Step> path, CoreKind kind) {
  struct Share {
    double own = 0;
    double block = 0;
    auto operator<=>(const Share &) const = default;
  };
  std::map<unsigned, Share> shares{{0, {}}};
  for (const Step &step : path) {
    if (step.reason == Reason::Launch)
      continue;
    const LaunchShape &shape = recording.launches[step.launch].shape;
    if (step.track.kind == kind)
      shares[step.track.core].own += step.end - step.start;
    else if (unsigned mates = shape.coresPerSlot(kind))
      shares[step.core / shape.coresPerSlot() * mates].block += step.end - step.start;
  }
  return std::ranges::max_element(shares, {}, &decltype(shares)::value_type::second)->first;
}

} // namespace foothill::profile
