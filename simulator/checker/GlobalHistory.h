#pragma once

#include "simulator/checker/Findings.h"
#include "simulator/checker/SegmentMap.h"

#include <unordered_map>

namespace foothill::checker {

/// An access to GM, as a slot logs it during a round.
struct GlobalAccess {
  MemoryAccess access;
  Box box;             ///< In bytes from the start of the allocation.
  uint64_t allocation; ///< Its address.
  int64_t base;        ///< Where the buffer starts in the allocation.
  Clock clock;
  /// For the scalar unit, its clock when it first cached the line, unless that is the same.
  std::shared_ptr<const Clock> cachedAt;
};

/// The accesses of one launch to GM, from all blocks. It must be given them in an order that agrees
/// with happens-before.
///
/// An allocation is seen as rows of the pitch of its first access, so that a strided tile is a
/// rectangle. Bands of rows are cut into cells, and a cell lists the accesses that a later one
/// could still race with.
class GlobalHistory {
public:
  /// `chained` says whether the kernel has all-block flags or locks.
  GlobalHistory(unsigned blocks, bool chained, Findings &findings)
      : finished(blocks), chained(chained), findings(findings) {}

  void add(const GlobalAccess &logged);
  /// Records what a block published as one generation of a chain.
  void addRelease(uint32_t block, unsigned chain, uint64_t generation, const Clock &clock);
  void finishBlock(uint32_t block) { finished[block] = true; }

  /// Calls its argument with each running block and each clock that the block still holds.
  using LiveClocks = std::function<void(const std::function<void(uint32_t, const Clock &)> &)>;
  /// If the history has grown fourfold, merges neighbours that no clock can tell apart any more.
  void compact(const LiveClocks &liveClocks);

  /// The cells and releases held, for tests of growth.
  size_t size() const { return cellCount + releaseCount; }

private:
  using Cell = std::vector<MemoryAccess>;
  using Band = SegmentMap<Cell>;
  struct Grid {
    int64_t pitch;
    SegmentMap<Band> bands;
  };
  struct Release {
    uint64_t generation;
    Clock clock;
    bool needed = false;
  };
  struct Chain {
    unsigned index;
    std::vector<Release> releases;

    /// The first release that covers an access, or null.
    Release *firstCovering(const MemoryAccess &access);
  };
  class Compactor;

  void addRange(Grid &grid, Range bytes, const GlobalAccess &logged);
  void addRectangle(Grid &grid, Range rows, Range columns, const GlobalAccess &logged);
  void addToCell(Cell &cell, Range bytes, const GlobalAccess &logged);
  bool isOrdered(const MemoryAccess &earlier, const MemoryAccess &later, const Clock &clock);
  /// Whether no access to come can be ordered after this one.
  bool isIsolated(const MemoryAccess &access) const { return !chained && finished[access.block]; }

  static constexpr size_t leastLimit = 4096;

  std::unordered_map<uint64_t, Grid> grids;
  std::unordered_map<uint32_t, std::vector<Chain>> chainsOfBlock;
  std::vector<bool> finished;
  bool chained;
  Findings &findings;
  size_t cellCount = 0;
  size_t releaseCount = 0;
  size_t limit = leastLimit;
};

} // namespace foothill::checker
