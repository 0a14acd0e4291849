#pragma once

#include "simulator/checker/Region.h"
#include "simulator/checker/Site.h"

namespace foothill::checker {

/// The accesses to one on-chip memory, kept by lane in order of issue. A new access is compared
/// only with the tail of each list that its clock does not cover, which in a sound kernel is short.
class LocalHistory {
public:
  void clear();

  struct Conflict {
    const MemoryAccess *earlier = nullptr; ///< Valid until the next `add`.
    Range bytes;
  };

  /// Finds the latest access that races with this one, if it is later than the one in `conflict`.
  /// One by another core than that one's is left for the next call.
  void findConflict(const MemoryAccess &access, const Box &box, const Clock &clock,
                    const SyncRules &rules, Conflict &conflict) const;
  /// `lastSync` is that of the access's pipe.
  void add(const MemoryAccess &access, const Box &box, Tick lastSync);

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
    void findConflict(Tick after, Tick own, const Box &box, Conflict &conflict) const;

  private:
    static constexpr size_t groupSize = 16;
    static constexpr size_t leastLimit = 2 * groupSize;

    void widenHull(size_t index);
    void dropSuperseded();

    Tick newest = 0;
    std::vector<Entry> entries;
    std::vector<Range> hulls; ///< Of each group of entries, so that a search can skip it.
    size_t limit = leastLimit;
  };

  /// For each lane in use, as few reach one memory.
  struct PipeLists {
    Lane lane;
    List reads;
    List writes;
  };
  std::vector<PipeLists> pipes;
};

} // namespace foothill::checker
