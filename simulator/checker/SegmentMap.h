#pragma once

#include "simulator/checker/Region.h"

#include <map>
#include <ranges>

namespace foothill::checker {

/// A value for every position from 0 up, held as segments of equal values.
template <typename Value>
class SegmentMap {
public:
  /// Each key starts a segment that lasts until the next.
  using Segments = std::map<int64_t, Value>;

  /// Calls `visit(range, value)` for the segments of a range, which it first cuts at both ends.
  /// `copied` is told of each value that this duplicates.
  template <typename Visit, typename Copied>
  void update(Range range, Visit &&visit, Copied &&copied) {
    auto segment = cut(std::prev(segments.upper_bound(range.begin)), range.begin, copied);
    while (segment->first < range.end) {
      auto next = std::next(segment);
      if (next == segments.end() || next->first > range.end)
        next = cut(segment, range.end, copied);
      visit(Range{segment->first, next->first}, segment->second);
      segment = next;
    }
  }

  /// Removes each segment for which `absorb(previous, value)` holds.
  template <typename Absorb>
  void coalesce(Absorb &&absorb) {
    for (auto previous = segments.begin(), next = std::next(previous); next != segments.end();) {
      if (absorb(previous->second, next->second))
        next = segments.erase(next);
      else
        previous = next++;
    }
  }

  Segments segments{{0, Value()}};

private:
  template <typename Copied>
  Segments::iterator cut(Segments::iterator segment, int64_t position, Copied &copied) {
    if (segment->first == position)
      return segment;
    copied(segment->second);
    return segments.emplace_hint(std::next(segment), position, segment->second);
  }
};

} // namespace foothill::checker
