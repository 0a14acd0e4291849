#include "simulator/profile/MemoryMap.h"

#include <algorithm>
#include <limits>

namespace foothill::profile {
namespace {

struct Use {
  double start = std::numeric_limits<double>::infinity();
  double end = 0;
  bool reads = false;
  bool isScratch = false; ///< Its value is of no use afterwards.
};

/// For each part of a core's stream, its Work, or 0.
std::vector<uint32_t> workOfParts(const LaunchRecord &launch, unsigned core) {
  std::vector<uint32_t> issues, work(launch.cores[core].parts);
  for (uint32_t id = 1; id < launch.events.size(); ++id) {
    const Event &event = launch.events[id];
    if (event.core != core)
      continue;
    if (event.kind == TimingEvent::Kind::Issue)
      issues.push_back(id);
    else if (event.kind == TimingEvent::Kind::Work)
      if (size_t part = std::ranges::lower_bound(issues, event.link) - issues.begin();
          part < work.size())
        work[part] = id;
  }
  return work;
}

/// Adds a Use for each instruction of a core and each place of `owner` that it touches.
void collectUses(const LaunchRecord &launch, unsigned core, unsigned owner,
                 std::map<Place, std::vector<Use>> &uses) {
  const std::vector<uint32_t> work = workOfParts(launch, core);
  std::vector<Touch> touches;
  std::ranges::copy_if(launch.cores[core].touches, std::back_inserter(touches),
                       [&](const Touch &touch) { return touch.owner == owner; });
  std::map<Place, Use> current;
  for (size_t index = 0; index < touches.size(); ++index) {
    const Touch &touch = touches[index];
    Use &use = current[{touch.space, touch.address, touch.bytes, touch.buffer}];
    use.reads |= touch.role == Touch::Role::Input;
    use.isScratch |= touch.role == Touch::Role::Scratch;
    for (uint32_t id : std::span(work).subspan(touch.firstPart, touch.parts))
      if (const Event &event = launch.events[id]; id != 0 && event.pipe == touch.pipe) {
        use.start = std::min(use.start, launch.start + event.start);
        use.end = std::max(use.end, launch.start + event.end);
      }
    if (index + 1 < touches.size() && touches[index + 1].firstPart == touch.firstPart)
      continue;
    for (const auto &[place, merged] : current)
      if (merged.start <= merged.end)
        uses[place].push_back(merged);
    current.clear();
  }
}

} // namespace

std::map<Place, std::vector<Lifetime>> mapMemory(const Recording &recording, unsigned cubeCore,
                                                 unsigned vectorCore) {
  std::map<Place, std::vector<Lifetime>> map;
  for (const LaunchRecord &launch : recording.launches) {
    std::map<Place, std::vector<Use>> uses;
    const LaunchShape &shape = launch.shape;
    for (unsigned core = 0; core < shape.cores(); ++core) {
      if (shape.indexInKind(core) != (shape.kindOf(core) == CoreKind::Cube ? cubeCore : vectorCore))
        continue;
      // The other cores of its block may write to its memories too.
      const unsigned owner = core % shape.coresPerSlot();
      for (unsigned mate = 0; mate < shape.coresPerSlot(); ++mate)
        collectUses(launch, core - owner + mate, owner, uses);
    }
    for (auto &[place, list] : uses) {
      std::ranges::stable_sort(list, {}, &Use::start);
      std::vector<Lifetime> &lifetimes = map[place];
      bool wasRead = false;
      for (const Use &use : list) {
        if (&use == list.data() || (wasRead && !use.reads)) {
          lifetimes.push_back({use.start, use.start, use.start});
          wasRead = false;
        }
        Lifetime &last = lifetimes.back();
        wasRead |= use.reads || use.isScratch;
        last.end = std::max(last.end, use.end);
        if (!wasRead)
          last.written = last.end;
      }
    }
  }
  return map;
}

} // namespace foothill::profile
