#pragma once

#include "compiler/Transforms/Sync/Problem.h"

#include <tuple>

namespace foothill::sync {

/// Vector clocks along one or two runs of a sequence. Time 0 is its start, and each step takes one
/// unit, so the first run's step i ends at time i + 1.
class Timeline {
public:
  explicit Timeline(const Problem &problem);

  /// When the last step ended.
  int time() const { return static_cast<int>(history.size()) - 1; }
  /// The lanes whose later work follows what one of `sources` was given up to `time`.
  LaneSet followers(LaneSet sources, int time) const;
  /// Whether, at `moment`, `to` followed what `from` was given up to `time`.
  bool followedAt(int moment, Lane to, Lane from, int time) const {
    return history[moment][to][from] >= time;
  }
  /// The lanes whose work from before the sequence the later work of one of `waiters` follows.
  LaneSet awaited(LaneSet waiters) const;

  /// Takes in an edge that ends at the next step and, if it is a flag, was set at `setTime`.
  void add(const Edge &edge, int setTime);
  void pass(const Step &step);
  /// Begins a second run, in which `rotor` has the value that it had in the first.
  void repeat(int rotor);

private:
  using Clock = std::array<int, laneCount>;
  using Clocks = std::array<Clock, laneCount>;

  void acquire(Lane to, const Clock &clock);
  void fence();

  const Problem &problem;
  Clocks now;
  std::vector<Clocks> history;
  std::map<std::tuple<Lane, Lane, Linear>, Clock> givenSets;
};

} // namespace foothill::sync
