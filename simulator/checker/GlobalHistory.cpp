#include "simulator/checker/GlobalHistory.h"

#include "simulator/checker/RaceReport.h"

namespace foothill::checker {
namespace {

/// The pitch of an allocation that is seen as one row.
constexpr int64_t endlessPitch = int64_t{1} << 60;

bool conflict(AccessKind a, AccessKind b) {
  if (a == AccessKind::Read || b == AccessKind::Read) {
    AccessKind other = a == AccessKind::Read ? b : a;
    return other == AccessKind::Write || other == AccessKind::Atomic;
  }
  return a != AccessKind::Atomic || b != AccessKind::Atomic;
}

} // namespace

void GlobalHistory::add(const GlobalAccess &logged) {
  const Box &box = logged.box;
  auto found = grids.find(logged.allocation);
  if (found == grids.end()) {
    bool isTile = box.rows > 1 && !logged.access.merged;
    found = grids.emplace(logged.allocation, Grid{isTile ? box.pitch : endlessPitch, {}}).first;
  }
  Grid &grid = found->second;
  if (box.rows == 1 || box.pitch != grid.pitch) {
    for (int64_t row = 0; row < box.rows; ++row)
      addRange(grid, box.row(row), logged);
    return;
  }
  int64_t row = box.begin / grid.pitch;
  int64_t column = box.begin % grid.pitch;
  int64_t wrapped = column + box.width - grid.pitch;
  addRectangle(grid, {row, row + box.rows}, {column, std::min(column + box.width, grid.pitch)},
               logged);
  if (wrapped > 0)
    addRectangle(grid, {row + 1, row + 1 + box.rows}, {0, wrapped}, logged);
}

void GlobalHistory::addRange(Grid &grid, Range bytes, const GlobalAccess &logged) {
  const int64_t pitch = grid.pitch;
  if (bytes.end <= pitch)
    return addRectangle(grid, {0, 1}, bytes, logged);
  for (int64_t position = bytes.begin; position < bytes.end;) {
    int64_t row = position / pitch;
    int64_t column = position % pitch;
    int64_t width = std::min(bytes.end - position, pitch - column);
    int64_t rows = width == pitch ? (bytes.end - position) / pitch : 1;
    addRectangle(grid, {row, row + rows}, {column, column + width}, logged);
    position += rows * width;
  }
}

void GlobalHistory::addRectangle(Grid &grid, Range rows, Range columns,
                                 const GlobalAccess &logged) {
  auto addToBand = [&](Range bandRows, Band &band) {
    int64_t start = bandRows.begin * grid.pitch - logged.base;
    band.update(
        columns,
        [&](Range part, Cell &cell) {
          addToCell(cell, {start + part.begin, start + part.end}, logged);
        },
        [&](const Cell &) { ++cellCount; });
  };
  grid.bands.update(rows, addToBand, [&](const Band &band) { cellCount += band.segments.size(); });
}

void GlobalHistory::addToCell(Cell &cell, Range bytes, const GlobalAccess &logged) {
  const MemoryAccess &access = logged.access;
  std::array<bool, 4> hasIsolated{};
  std::erase_if(cell, [&](const MemoryAccess &old) {
    bool conflicts = conflict(old.kind, access.kind);
    if (conflicts && !isOrdered(old, access, logged.clock))
      reportRace({old, access, Space::GM, bytes}, findings);
    else if (conflicts && logged.cachedAt && old.kind != AccessKind::Read &&
             !isOrdered(old, access, *logged.cachedAt))
      reportRace({old, access, Space::GM, bytes, /*staleLine=*/true}, findings);

    // Drop what can race only with accesses that also race with one that stays.
    if (access.kind == AccessKind::Write)
      return true;
    if (isIsolated(old))
      return std::exchange(hasIsolated[static_cast<size_t>(old.kind)], true);
    return old.kind == access.kind && ((old.block == access.block && old.lane == access.lane) ||
                                       isOrdered(old, access, logged.clock));
  });
  cell.push_back(access);
}

bool GlobalHistory::isOrdered(const MemoryAccess &earlier, const MemoryAccess &later,
                              const Clock &clock) {
  if (earlier.block == later.block) {
    if (clock.covers(earlier.lane, earlier.tick))
      return true;
    if (earlier.core == later.core &&
        (earlier.tick == later.tick ||
         (earlier.pipe == later.pipe && ordersItself(findings.target.sync, later.pipe))))
      return true;
  }
  if (!clock.knowsOtherBlocks())
    return false;
  auto found = chainsOfBlock.find(earlier.block);
  if (found == chainsOfBlock.end())
    return false;
  return std::ranges::any_of(found->second, [&](Chain &chain) {
    const Release *release = chain.firstCovering(earlier);
    return release && release->generation <= clock.generation(chain.index);
  });
}

GlobalHistory::Release *GlobalHistory::Chain::firstCovering(const MemoryAccess &access) {
  auto first = std::ranges::partition_point(releases, [&](const Release &release) {
    return !release.clock.covers(access.lane, access.tick);
  });
  return first == releases.end() ? nullptr : &*first;
}

void GlobalHistory::addRelease(uint32_t block, unsigned chain, uint64_t generation,
                               const Clock &clock) {
  std::vector<Chain> &chains = chainsOfBlock[block];
  auto found = std::ranges::find(chains, chain, &Chain::index);
  std::vector<Release> &releases =
      (found != chains.end() ? *found : chains.emplace_back(Chain{chain, {}})).releases;
  Release release{generation, clock};
  if (!releases.empty())
    release.clock.join(releases.back().clock);
  releases.push_back(std::move(release));
  ++releaseCount;
}

/// A clock to come is a join of those that exist and of ticks yet to be issued. So two accesses of
/// a lane are alike for ever unless an existing clock covers just one of them.
class GlobalHistory::Compactor {
public:
  Compactor(GlobalHistory &history, const LiveClocks &liveClocks) : history(history) {
    dropUnusedReleases();
    liveClocks([&](uint32_t block, const Clock &clock) { clocks[block].push_back(clock); });
  }

  void run() {
    history.cellCount = 0;
    for (auto &[address, grid] : history.grids) {
      for (auto &[row, band] : grid.bands.segments)
        band.coalesce([&](Cell &kept, const Cell &cell) { return absorb(kept, cell); });
      grid.bands.coalesce([&](Band &kept, const Band &band) { return absorb(kept, band); });
      for (auto &[row, band] : grid.bands.segments)
        history.cellCount += band.segments.size();
    }
  }

private:
  void dropUnusedReleases() {
    if (history.releaseCount == 0)
      return;
    for (auto &[address, grid] : history.grids)
      for (auto &[row, band] : grid.bands.segments)
        for (auto &[column, cell] : band.segments)
          for (const MemoryAccess &access : cell)
            for (Chain &chain : history.chainsOfBlock[access.block])
              if (Release *release = chain.firstCovering(access))
                release->needed = true;
    history.releaseCount = 0;
    for (auto &[block, chains] : history.chainsOfBlock)
      for (Chain &chain : chains) {
        std::erase_if(chain.releases, [](const Release &release) { return !release.needed; });
        for (Release &release : chain.releases)
          release.needed = false;
        history.releaseCount += chain.releases.size();
      }
  }

  bool alike(const MemoryAccess &a, const MemoryAccess &b) {
    if (a.instruction != b.instruction || a.kind != b.kind || a.buffer != b.buffer)
      return false;
    if (history.isIsolated(a) && history.isIsolated(b))
      return true;
    if (a.block != b.block || a.lane != b.lane)
      return false;
    for (const Clock &clock : clocks[a.block])
      if (clock.covers(a.lane, a.tick) != clock.covers(b.lane, b.tick))
        return false;
    return !history.chained ||
           std::ranges::all_of(history.chainsOfBlock[a.block], [&](Chain &chain) {
             return chain.firstCovering(a) == chain.firstCovering(b);
           });
  }

  bool alike(const Cell &a, const Cell &b) {
    return std::ranges::equal(
        a, b, [&](const MemoryAccess &x, const MemoryAccess &y) { return alike(x, y); });
  }

  static void merge(Cell &kept, const Cell &cell) {
    for (size_t index = 0; index < kept.size(); ++index) {
      MemoryAccess &access = kept[index];
      const MemoryAccess &other = cell[index];
      bool merged = access.merged || other.merged || access.tick != other.tick;
      uint32_t lastBlock = std::max({access.block, access.lastBlock, other.block, other.lastBlock});
      if (std::pair(other.block, other.tick) < std::pair(access.block, access.tick))
        access = other;
      access.merged = merged;
      access.lastBlock = lastBlock;
    }
  }

  bool absorb(Cell &kept, const Cell &cell) {
    if (!alike(kept, cell))
      return false;
    merge(kept, cell);
    return true;
  }

  bool absorb(Band &kept, const Band &band) {
    if (!std::ranges::equal(kept.segments, band.segments, [&](const auto &a, const auto &b) {
          return a.first == b.first && alike(a.second, b.second);
        }))
      return false;
    for (auto &[column, cell] : kept.segments)
      merge(cell, band.segments.at(column));
    return true;
  }

  GlobalHistory &history;
  std::unordered_map<uint32_t, std::vector<Clock>> clocks;
};

void GlobalHistory::compact(const LiveClocks &liveClocks) {
  if (size() < limit)
    return;
  Compactor(*this, liveClocks).run();
  limit = std::max(leastLimit, 4 * size());
}

} // namespace foothill::checker
