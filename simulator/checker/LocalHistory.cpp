#include "simulator/checker/LocalHistory.h"

#include <bit>

namespace foothill::checker {

void LocalHistory::clear() {
  for (PipeLists &lists : pipes) {
    lists.reads.clear();
    lists.writes.clear();
  }
}

void LocalHistory::findConflict(const MemoryAccess &access, const Box &box, const Clock &clock,
                                const SyncRules &rules, Conflict &conflict) const {
  for (const PipeLists &lists : pipes) {
    const unsigned core = lists.lane / lanesPerCore;
    if ((lists.lane == access.lane && ordersItself(rules, access.pipe)) ||
        (conflict.earlier && conflict.earlier->core != core))
      continue;
    const Tick covered = clock[lists.lane];
    const Tick own = core == access.core ? access.tick : 0;
    if (lists.writes.hasAfter(covered))
      lists.writes.findConflict(covered, own, box, conflict);
    if (access.kind != AccessKind::Read && lists.reads.hasAfter(covered))
      lists.reads.findConflict(covered, own, box, conflict);
  }
}

void LocalHistory::add(const MemoryAccess &access, const Box &box, Tick lastSync) {
  auto found = std::ranges::find(pipes, access.lane, &PipeLists::lane);
  PipeLists &lists = found != pipes.end() ? *found : pipes.emplace_back(PipeLists{access.lane});
  (access.kind == AccessKind::Read ? lists.reads : lists.writes).append(access, box, lastSync);
}

void LocalHistory::List::clear() {
  newest = 0;
  entries.clear();
  hulls.clear();
  limit = leastLimit;
}

void LocalHistory::List::findConflict(Tick after, Tick own, const Box &box,
                                      Conflict &conflict) const {
  const Range hull = box.hull();
  if (conflict.earlier)
    after = std::max(after, conflict.earlier->tick);
  for (size_t end = entries.size(); end > 0 && entries[end - 1].access.tick > after;) {
    size_t group = --end / groupSize;
    if (!hulls[group].overlaps(hull)) {
      end = group * groupSize;
      continue;
    }
    const Entry &entry = entries[end];
    if (entry.access.tick == own || !entry.box.hull().overlaps(hull))
      continue;
    if (std::optional<Range> shared = firstOverlap(entry.box, box)) {
      conflict = {&entry.access, *shared};
      return;
    }
  }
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
  // A loop over a few buffers comes back to the oldest entry.
  if (!entries.empty() && entries.size() <= reach && entries.front().box == box)
    entries.erase(entries.begin());
  else if (entries.size() >= limit)
    dropSuperseded();
  Entry &entry = entries.emplace_back();
  entry.box = box;
  entry.access = access;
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
