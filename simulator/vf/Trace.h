// Every step that one call of a vector function runs, with the lanes of its accesses that matter.
#pragma once

#include "simulator/checker/Region.h"
#include "simulator/vf/Decoded.h"

#include <algorithm>
#include <bitset>

namespace foothill::vf {

using checker::Range;
using Lanes = std::bitset<registerBytes>;

/// Where one of a call's views lies in UB, in bits.
struct Window {
  Range buffer;
  Range hull; ///< From its first element to its last.
};

/// What is known of a predicate with no look at the data.
struct Bounds {
  Lanes may;
  Lanes must;

  Lanes unknown() const { return may & ~must; }
};

/// Integer lanes that are `first + lane * step`, whatever the data. None is negative.
struct Ramp {
  int32_t first = 0;
  int32_t step = 0;
};

/// One run of a step.
struct Event {
  uint32_t step = 0;
  uint32_t trip = 0;                                              ///< Index into Trace::trips.
  std::array<uint32_t, 4> inputs{absent, absent, absent, absent}; ///< The events that gave them.
  int64_t scalar = 0;
  int64_t stride = 0;
  std::optional<Ramp> indices; ///< Of a Gather or a Scatter, if they are known.
  Bounds mask;
  /// Those that may be stored, or loaded and go on to decide what is stored. For a step that gives
  /// a predicate, and until they are known, the lanes that depend on data.
  Lanes lanes;
};

struct Trip {
  uint32_t loop = absent; ///< Its step. The first trip is the function itself, and has none.
  uint32_t parent = absent;
  uint32_t depth = 0;
  int64_t number = 0;
};

class Trace {
public:
  Trace(const Decoded &function, const Supplies &supplies);

  const Step &stepOf(const Event &event) const { return function.code.steps[event.step]; }
  /// Whether data decides which of its lanes an access touches, or where.
  bool dependsOnData(const Event &event) const;
  /// Appends the bits of some lanes of an access, counted from the start of its buffer. A Gather
  /// or a Scatter must have `indices`.
  void appendRanges(const Event &event, const Lanes &lanes, std::vector<Range> &ranges) const;

  const Decoded &function;
  std::vector<Event> events;
  std::vector<Trip> trips{1};

private:
  void walk(size_t begin, size_t end, uint32_t trip);
  void record(Event event);
  Bounds predicateOf(const Event &event) const;
  std::optional<Ramp> rampFromScalar(const Event &event, int64_t step, const Register &reg) const;
  std::optional<Ramp> rampIn(const Event &event, const Register &source) const;
  std::optional<Ramp> rampOf(const Event &event) const;
  void findLiveLanes();

  const Supplies &supplies;
  std::vector<size_t> positions;
  std::array<uint32_t, registerCount> producers;
  std::array<Bounds, registerCount> predicates;
  std::array<std::optional<Ramp>, registerCount> ramps;
};

/// The element of memory that a Load or a Store pairs with a lane whose map gives `mapped`.
inline int64_t elementOf(const Step &step, int mapped, int64_t stride) {
  const int block = step.map.factor;
  return step.map.kind == LaneMap::Kind::Blocks ? mapped / block * stride + mapped % block : mapped;
}

/// Keeps sums of addresses from overflowing. What is this far out is out of bounds anyway.
inline int64_t withinReach(int64_t number) {
  constexpr int64_t farthest = int64_t{1} << 40;
  return std::clamp(number, -farthest, farthest);
}

} // namespace foothill::vf
