#include "simulator/checker/LocalHistory.h"

#include "simulator/checker/RaceReport.h"

#include <bit>

namespace foothill::checker {

void LocalHistory::clear() {
  for (unsigned pipe = 0; pipe < pipeCount; ++pipe) {
    reads[pipe].clear();
    writes[pipe].clear();
  }
}

void LocalHistory::add(const MemoryAccess &access, const Box &box, const View &view,
                       const PipeClocks &clocks, Findings &findings) {
  const Clock &clock = clocks.of(access.pipe);
  const bool isRead = access.kind == AccessKind::Read;
  // To order a write after a read also orders it after the write that was read, so one finding
  // stands for both.
  Tick racingRead = 0;
  auto search = [&](const std::array<List, pipeCount> &lists, Tick oldest) {
    for (unsigned index = 0; index < pipeCount; ++index) {
      const auto pipe = static_cast<Pipe>(index);
      const Tick covered = std::max(oldest, clock[laneOf(access.core, pipe)]);
      if (lists[index].hasAfter(covered) &&
          !(pipe == access.pipe && ordersItself(findings.target.sync, pipe)))
        racingRead =
            std::max(racingRead, lists[index].findRaces(covered, access, box, view, findings));
    }
  };
  if (!isRead)
    search(reads, 0);
  search(writes, racingRead);
  (isRead ? reads : writes)[static_cast<size_t>(access.pipe)].append(access, box,
                                                                     clocks.lastSync(access.pipe));
}

void LocalHistory::List::clear() {
  newest = 0;
  entries.clear();
  hulls.clear();
  limit = leastLimit;
}

Tick LocalHistory::List::findRaces(Tick covered, const MemoryAccess &access, const Box &box,
                                   const View &view, Findings &findings) const {
  const Range hull = box.hull();
  Tick latest = 0;
  for (size_t end = entries.size(); end > 0 && entries[end - 1].access.tick > covered;) {
    size_t group = --end / groupSize;
    if (!hulls[group].overlaps(hull)) {
      end = group * groupSize;
      continue;
    }
    const Entry &entry = entries[end];
    if (entry.access.tick == access.tick || !entry.box.hull().overlaps(hull))
      continue;
    if (std::optional<Range> shared = firstOverlap(entry.box, box)) {
      auto base = static_cast<int64_t>(view.value);
      reportRace({entry.access, access, view.space, {shared->begin - base, shared->end - base}},
                 findings);
      latest = std::max(latest, entry.access.tick);
    }
  }
  return latest;
}

void LocalHistory::List::append(const MemoryAccess &access, const Box &box, Tick lastSync) {
  // A loop that walks a buffer between two synchronisations leaves one entry for each operand.
  constexpr size_t reach = 4;
  for (size_t back = 1; back <= std::min(reach, entries.size()); ++back) {
    Entry &entry = entries[entries.size() - back];
    if (entry.access.tick <= lastSync)
      break;
    if (entry.access.instruction == access.instruction && entry.access.buffer == access.buffer &&
        (entry.box == box || entry.box.extend(box))) {
      entry.access.merged |= entry.access.tick != access.tick;
      widenHull(entries.size() - back);
      return;
    }
  }
  if (entries.size() >= limit)
    dropSuperseded();
  entries.push_back({box, access});
  newest = access.tick;
  widenHull(entries.size() - 1);
}

void LocalHistory::List::widenHull(size_t index) {
  Range added = entries[index].box.hull();
  if (index / groupSize == hulls.size())
    hulls.push_back(added);
  Range &hull = hulls[index / groupSize];
  hull = {std::min(hull.begin, added.begin), std::max(hull.end, added.end)};
}

/// Whatever races with an entry also races with a later one of the same list on the same bytes.
void LocalHistory::List::dropSuperseded() {
  constexpr uint32_t none = ~0u;
  const size_t tableSize = std::bit_ceil(2 * entries.size());
  std::vector<uint32_t> table(tableSize, none);
  size_t kept = entries.size();
  for (size_t index = entries.size(); index-- > 0;) {
    const Box &box = entries[index].box;
    uint64_t hash = uint64_t(box.begin + (box.width << 20) + (box.rows << 40)) * 0x9E3779B97F4A7C15;
    size_t slot = hash >> (64 - std::countr_zero(tableSize));
    while (table[slot] != none && entries[table[slot]].box != box)
      slot = (slot + 1) & (tableSize - 1);
    if (table[slot] == none) {
      table[slot] = --kept;
      entries[kept] = entries[index];
    }
  }
  entries.erase(entries.begin(), entries.begin() + kept);
  limit = std::max(leastLimit, 2 * entries.size());
  hulls.clear();
  for (size_t index = 0; index < entries.size(); ++index)
    widenHull(index);
}

} // namespace foothill::checker
