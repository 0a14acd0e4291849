#include "compiler/Transforms/Sync/Timeline.h"

#include <algorithm>
#include <bit>

namespace foothill::sync {

Timeline::Timeline(const Problem &problem) : problem(problem) {
  for (Clock &clock : now)
    clock.fill(-1);
  history.push_back(now);
}

LaneSet Timeline::followers(LaneSet sources, int time) const {
  LaneSet lanes = 0;
  for (; sources; sources &= sources - 1)
    for (Lane to = 0; to < laneCount; ++to)
      lanes |= now[to][std::countr_zero(sources)] >= time ? only(to) : 0;
  return lanes;
}

LaneSet Timeline::awaited(LaneSet waiters) const {
  LaneSet lanes = 0;
  for (; waiters; waiters &= waiters - 1)
    for (Lane from = 0; from < laneCount; ++from)
      lanes |= now[std::countr_zero(waiters)][from] >= 0 ? only(from) : 0;
  return lanes;
}

void Timeline::acquire(Lane to, const Clock &clock) {
  LaneSet held = only(to) | problem.rules.stalls[to];
  for (Lane lane = 0; lane < laneCount; ++lane)
    if (held & only(lane))
      for (Lane from = 0; from < laneCount; ++from)
        now[lane][from] = std::max(now[lane][from], clock[from]);
}

void Timeline::fence() {
  for (Clock &clock : now)
    clock.fill(time());
}

void Timeline::add(const Edge &edge, int setTime) {
  if (edge.kind == Edge::Fence) {
    fence();
  } else if (edge.kind == Edge::Barrier) {
    now[edge.to][edge.to] = time();
  } else {
    Clock clock = history[setTime][edge.from];
    clock[edge.from] = setTime;
    acquire(edge.to, clock);
  }
}

void Timeline::pass(const Step &step) {
  if (const std::optional<Given> &given = step.given) {
    std::tuple flag(given->from, given->to, given->id);
    switch (given->kind) {
    case SyncKind::Set:
      (givenSets[flag] = now[given->from])[given->from] = time();
      break;
    case SyncKind::Wait:
      // A flag holds one set, so a wait takes the latest before it, or a later one.
      if (auto set = givenSets.find(flag); set != givenSets.end())
        acquire(given->to, set->second);
      break;
    case SyncKind::Barrier:
      now[given->from][given->from] = time();
      break;
    case SyncKind::Fence:
      fence();
      break;
    }
  }
  history.push_back(now);
}

void Timeline::repeat(int rotor) {
  std::erase_if(givenSets, [&](const auto &set) {
    return std::ranges::any_of(std::get<Linear>(set.first).terms, [&](const auto &term) {
      return term.first != rotor && problem.geometry.symbols[term.first].loop != none;
    });
  });
}

} // namespace foothill::sync
