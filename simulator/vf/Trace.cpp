#include "simulator/vf/Trace.h"

#include "simulator/report/Text.h"

#include <utility>

namespace foothill::vf {
namespace {

Lanes firstLanes(int64_t count) {
  return ~Lanes() >> (registerBytes - std::clamp<int64_t>(count, 0, registerBytes));
}

bool isLane(int64_t lane) { return lane >= 0 && lane < registerBytes; }

/// The lanes whose mapped lanes, moved by `shift`, are among `from`.
Lanes pull(const Lanes &from, const std::vector<int> &map, int64_t shift = 0) {
  Lanes lanes;
  for (size_t lane = 0; lane < map.size(); ++lane)
    lanes[lane] = map[lane] >= 0 && isLane(map[lane] + shift) && from[map[lane] + shift];
  return lanes;
}

/// The mapped lanes of `lanes`, moved by `shift`.
Lanes push(const Lanes &lanes, const std::vector<int> &map, int64_t shift = 0) {
  Lanes mapped;
  for (size_t lane = 0; lane < map.size(); ++lane)
    if (lanes[lane] && map[lane] >= 0 && isLane(map[lane] + shift))
      mapped.set(map[lane] + shift);
  return mapped;
}

/// Nothing if a lane would be negative or wrap.
std::optional<Ramp> rampIfFits(int64_t first, int64_t step, const Register &reg) {
  if (isFloat(reg.type))
    return std::nullopt;
  const int64_t end = int64_t{1} << (std::min<int>(bitWidth(reg.type), 32) - 1);
  auto fits = [&](int64_t value) { return value >= 0 && value < end; };
  if (!fits(first) || !fits(std::abs(step)) || !fits(first + (reg.lanes - 1) * step))
    return std::nullopt;
  return Ramp{static_cast<int32_t>(first), static_cast<int32_t>(step)};
}

/// Which lanes of each register may still decide what is stored.
class Liveness {
public:
  void need(const Register &reg, const Lanes &lanes) {
    if (!reg || lanes.none())
      return;
    Entry &entry = entries[reg.index];
    // Lanes of different widths do not line up.
    entry.count = entry.lanes.none() || entry.count == reg.lanes ? reg.lanes : 0;
    entry.lanes |= lanes & firstLanes(reg.lanes);
  }

  Lanes take(const Register &reg) {
    const Entry entry = std::exchange(entries[reg.index], {});
    return entry.count == reg.lanes || entry.lanes.none() ? entry.lanes : firstLanes(reg.lanes);
  }

private:
  struct Entry {
    Lanes lanes;
    unsigned count = 0;
  };
  std::array<Entry, registerCount> entries;
};

} // namespace

Trace::Trace(const Decoded &function, const Supplies &supplies)
    : function(function), supplies(supplies), positions(function.steps.size()) {
  producers.fill(absent);
  walk(0, function.steps.size(), 0);
  findLiveLanes();
}

void Trace::walk(size_t begin, size_t end, uint32_t trip) {
  if (events.size() + trips.size() > Decoded::mostSteps)
    function.refuse(concat("runs over ", Decoded::mostSteps, " instructions in one launch"));
  for (uint32_t index = begin; index < end; ++index) {
    const Step &step = function.code.steps[index];
    const size_t position = positions[index]++;
    const int64_t scalar = function.supplied(supplies, step.scalar, position);
    if (!step.hasBody()) {
      record({.step = index,
              .trip = trip,
              .scalar = withinReach(scalar),
              .stride = withinReach(function.supplied(supplies, step.stride, position))});
      continue;
    }
    for (int64_t number = 0; number < scalar; ++number) {
      trips.push_back({index, trip, trips[trip].depth + 1, number});
      walk(index + 1, index + 1 + step.length, trips.size() - 1);
    }
    index += step.length;
  }
}

void Trace::record(Event event) {
  const Step &step = stepOf(event);
  const Register &subject = subjectOf(step);
  const Lanes all = firstLanes(subject.lanes);
  for (size_t index = 0; index < step.sources.size(); ++index)
    if (step.sources[index])
      event.inputs[index] = producers[step.sources[index].index];
  event.mask = {all, all};
  if (step.mask) {
    event.inputs.back() = producers[step.mask.index];
    const Bounds &mask = predicates[step.mask.index];
    const std::vector<int> &map = function.steps[event.step].map;
    event.mask =
        step.mask.lanes == subject.lanes ? mask : Bounds{pull(mask.may, map), pull(mask.must, map)};
  }
  if (step.isIndexed())
    event.indices = rampIn(event, step.sources[0]);
  if (step.result) {
    event.lanes = all;
    ramps[step.result.index] = event.mask.must == all ? rampOf(event) : std::nullopt;
    if (step.result.type == DType::I1) {
      predicates[step.result.index] = predicateOf(event);
      event.lanes = predicates[step.result.index].unknown();
    }
    producers[step.result.index] = events.size();
  }
  events.push_back(event);
}

Bounds Trace::predicateOf(const Event &event) const {
  const Step &step = stepOf(event);
  const Bounds &mask = event.mask;
  if (step.op == Op::Mask) {
    Lanes lanes = firstLanes(step.scalar == absent ? step.map.start : event.scalar);
    for (int lane = 0; step.map.factor > 1 && lane < step.result.lanes; ++lane)
      lanes[lane] = lanes[lane] && lane % step.map.factor == 0;
    return {lanes & mask.may, lanes & mask.must};
  }
  const bool isOfPredicates = !step.sources.empty() && step.sources[0].type == DType::I1 &&
                              step.sources.front() && step.sources.back();
  if (!isOfPredicates)
    return {step.op == Op::Select ? firstLanes(step.result.lanes) : mask.may};
  const Bounds &a = predicates[step.sources.front().index];
  const Bounds &b = predicates[step.sources.back().index];
  if (step.op == Op::Select)
    return {(a.may & mask.may) | (b.may & ~mask.must), (a.must & mask.must) | (b.must & ~mask.may)};
  Bounds result{~Lanes()};
  const std::vector<int> &map = function.steps[event.step].map;
  if (step.op == Op::Move)
    result = a;
  else if (step.op == Op::Shuffle && step.sources.size() == 1)
    result = {pull(a.may, map, event.scalar), pull(a.must, map, event.scalar)};
  else if (step.op == Op::Compute && step.function == Function::Not)
    result = {~a.must, ~a.may};
  else if (step.op == Op::Compute && step.function == Function::And)
    result = {a.may & b.may, a.must & b.must};
  else if (step.op == Op::Compute && step.function == Function::Or)
    result = {a.may | b.may, a.must | b.must};
  else if (step.op == Op::Compute && step.function == Function::Xor)
    result = {(a.may | b.may) & ~(a.must & b.must), (a.must & ~b.may) | (b.must & ~a.may)};
  return {result.may & mask.may, result.must & mask.must};
}

std::optional<Ramp> Trace::rampFromScalar(const Event &event, int64_t step,
                                          const Register &reg) const {
  const uint32_t slot = stepOf(event).scalar;
  if (slot == absent || function.holdsData[slot])
    return std::nullopt;
  return rampIfFits(event.scalar, step, reg);
}

std::optional<Ramp> Trace::rampIn(const Event &event, const Register &source) const {
  if (!source)
    return rampFromScalar(event, 0, source);
  if (!ramps[source.index])
    return std::nullopt;
  const Register &made = stepOf(events[producers[source.index]]).result;
  const bool linesUp = bitWidth(made.type) == bitWidth(source.type) && source.lanes <= made.lanes;
  return linesUp ? ramps[source.index] : std::nullopt;
}

std::optional<Ramp> Trace::rampOf(const Event &event) const {
  const Step &step = stepOf(event);
  if (step.op == Op::Iota)
    return rampFromScalar(event, step.map.factor, step.result);
  if (step.op == Op::Move)
    return step.sources[0].type == step.result.type ? rampIn(event, step.sources[0]) : std::nullopt;
  if (step.op != Op::Compute || step.sources.size() != 2)
    return std::nullopt;
  const std::optional<Ramp> a = rampIn(event, step.sources[0]), b = rampIn(event, step.sources[1]);
  if (!a || !b)
    return std::nullopt;
  const int64_t first = a->first, pitch = a->step;
  if (step.function == Function::Add)
    return rampIfFits(first + b->first, pitch + b->step, step.result);
  if (step.function == Function::Mul && (pitch == 0 || b->step == 0))
    return rampIfFits(first * b->first, first * b->step + pitch * b->first, step.result);
  return std::nullopt;
}

void Trace::findLiveLanes() {
  Liveness live;
  for (auto event = events.rbegin(); event != events.rend(); ++event) {
    const Step &step = stepOf(*event);
    const DecodedStep &decoded = function.steps[event->step];
    if (step.op == Op::Barrier)
      continue;
    Lanes wanted = step.writes() ? ~Lanes() : live.take(step.result) & event->lanes;
    if (step.op == Op::Squeeze ? wanted.any() : step.op == Op::Reduce && wanted[0])
      wanted.set();
    else if (step.op == Op::Reduce)
      wanted.reset();
    const Lanes undecided = wanted & event->mask.unknown();
    const bool masksLanes = step.mask.lanes == subjectOf(step).lanes;
    live.need(step.mask, masksLanes || undecided.none() ? undecided : push(undecided, decoded.map));

    const Lanes active = event->lanes = wanted & event->mask.may;
    for (size_t index = 0; index < step.sources.size(); ++index) {
      const Register &source = step.sources[index];
      if (step.op == Op::Select && index == 1) {
        live.need(source, wanted & ~event->mask.must);
      } else if (step.op == Op::Shuffle) {
        live.need(source, push(active, decoded.map, event->scalar - int64_t(index * source.lanes)));
      } else if (decoded.isStraight) {
        live.need(source, active);
      } else if (&source == &subjectOf(step)) {
        Lanes stored;
        for (size_t lane = 0; lane < decoded.map.size(); ++lane)
          stored[lane] = active[lane] && decoded.map[lane] >= 0;
        live.need(source, stored);
      } else {
        live.need(source, push(active, decoded.map));
      }
    }
  }
}

bool Trace::dependsOnData(const Event &event) const {
  const Step &step = stepOf(event);
  return (step.isIndexed() && !event.indices) || (step.writes() && event.mask.unknown().any());
}

void Trace::appendRanges(const Event &event, const Lanes &lanes, std::vector<Range> &ranges) const {
  const Step &step = stepOf(event);
  const DecodedStep &decoded = function.steps[event.step];
  const int64_t bits = bitWidth(subjectOf(step).type);
  if (lanes.none())
    return;
  if (const int64_t count = lanes.count();
      decoded.isStraight && !event.indices && lanes == firstLanes(count))
    return ranges.push_back({event.scalar, event.scalar + count * bits});
  const size_t before = ranges.size();
  for (size_t lane = 0; lane < decoded.map.size(); ++lane) {
    if (!lanes[lane] || decoded.map[lane] < 0)
      continue;
    const int64_t element = event.indices
                                ? event.indices->first + decoded.map[lane] * event.indices->step
                                : elementOf(step, decoded.map[lane], event.stride);
    const int64_t begin = event.scalar + element * bits;
    if (ranges.size() > before && begin >= ranges.back().begin && begin <= ranges.back().end)
      ranges.back().end = std::max(ranges.back().end, begin + bits);
    else
      ranges.push_back({begin, begin + bits});
  }
}

} // namespace foothill::vf
