#pragma once

#include "simulator/checker/Findings.h"
#include "simulator/checker/Region.h"

namespace foothill::checker {

/// The accesses to one on-chip memory, kept by pipe in order of issue. A new access is compared
/// only with the tail of each list that its clock does not cover, which in a sound kernel is short.
class LocalHistory {
public:
  void clear();

  /// Reports the races of an access to some bytes of the buffer at `base`, and remembers it.
  void add(const MemoryAccess &access, const Box &box, const View &view, const PipeClocks &clocks,
           Findings &findings);

private:
  struct Entry {
    Box box;
    MemoryAccess access;
  };

  class List {
  public:
    void clear();
    bool hasAfter(Tick tick) const { return newest > tick; }
    void append(const MemoryAccess &access, const Box &box, Tick lastSync);
    /// Returns the tick of the latest entry that races, or 0.
    Tick findRaces(Tick covered, const MemoryAccess &access, const Box &box, const View &view,
                   Findings &findings) const;

  private:
    static constexpr size_t groupSize = 16;
    static constexpr size_t leastLimit = 64;

    void widenHull(size_t index);
    void dropSuperseded();

    Tick newest = 0;
    std::vector<Entry> entries;
    std::vector<Range> hulls; ///< Of each group of entries, so that a search can skip it.
    size_t limit = leastLimit;
  };

  std::array<List, pipeCount> reads;
  std::array<List, pipeCount> writes;
};

} // namespace foothill::checker
