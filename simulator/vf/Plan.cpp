#include "simulator/vf/Plan.h"

#include "simulator/checker/SegmentMap.h"
#include "simulator/vf/Order.h"

#include <bit>
#include <set>

namespace foothill::vf {
namespace {

using checker::Box;

Range within(Range range, Range bounds) {
  return {std::max(range.begin, bounds.begin), std::min(range.end, bounds.end)};
}

std::vector<Box> boxesOf(std::vector<Range> &ranges) {
  std::ranges::sort(ranges, {}, &Range::begin);
  std::vector<Box> boxes;
  for (auto next = ranges.begin(); next != ranges.end();) {
    Range run = *next;
    for (; next != ranges.end() && next->begin <= run.end; ++next)
      run.end = std::max(run.end, next->end);
    const Box box{run.begin, run.end - run.begin};
    if (boxes.empty() || !boxes.back().extend(box))
      boxes.push_back(box);
  }
  return boxes;
}

class Planner {
public:
  Planner(Plan &plan, const Decoded &function, std::span<const Window> windows, size_t inputs)
      : plan(plan), function(function), windows(windows), inputs(inputs),
        trace(function, plan.supplies), order(trace), touched(windows.size()),
        needed(windows.size()), tripsDepend(function.steps.size()) {}

  void run() {
    for (uint32_t index = 0; index < trace.events.size(); ++index) {
      const Event &event = trace.events[index];
      if ((trace.stepOf(event).reads() || trace.stepOf(event).writes()) && event.lanes.any())
        access(index);
    }
    plan.events = trace.events.size();
    std::ranges::transform(touched, std::back_inserter(plan.touched), boxesOf);
    std::ranges::transform(needed, std::back_inserter(plan.needed), boxesOf);
    plan.isBatched.resize(function.steps.size());
    plan.runsPerTrip.resize(function.steps.size());
    chooseBatches(0, function.steps.size());
  }

private:
  /// The accesses that a later one to the same bits must follow.
  struct History {
    uint32_t write = absent;
    std::vector<uint32_t> reads;
  };

  size_t operandOf(const Step &step) const { return step.view + (step.writes() ? inputs : 0); }

  std::vector<int64_t> tripsOf(const Event &event) const {
    std::vector<int64_t> numbers;
    for (const Trip *trip = &trace.trips[event.trip]; trip->loop != absent;
         trip = &trace.trips[trip->parent])
      if (function.code.steps[trip->loop].op == Op::Loop)
        numbers.insert(numbers.begin(), trip->number);
    return numbers;
  }

  void addFault(Fault::Kind kind, const Event &event, Range bits, const Event *earlier = nullptr) {
    if (!reported.emplace(kind, event.step, earlier ? earlier->step : absent).second)
      return;
    plan.faults.push_back({kind, event.step, bits, tripsOf(event)});
    if (earlier) {
      plan.faults.back().earlierStep = earlier->step;
      plan.faults.back().earlierTrips = tripsOf(*earlier);
    }
  }

  void checkPlace(const Event &event, Range buffer) {
    const Step &step = trace.stepOf(event);
    const int64_t size = buffer.end - buffer.begin;
    const int64_t alignment = alignmentOf(step, function.steps[event.step]);
    if ((buffer.begin + event.scalar) % alignment != 0 ||
        event.stride * bitWidth(subjectOf(step).type) % alignment != 0)
      addFault(Fault::Kind::Misaligned, event, {event.scalar, event.scalar + alignment});
    ranges.clear();
    trace.appendRanges(event, step.reads() ? event.lanes : event.mask.must, ranges);
    for (Range range : ranges) {
      if (range.begin >= 0 && range.end <= size)
        continue;
      // A load takes a whole register, so it may well run off the end of a short buffer.
      if (step.writes() || range.begin < 0 || event.scalar >= size)
        addFault(Fault::Kind::OutOfBounds, event, range);
      else if (!plan.overrun)
        plan.overrun = {Fault::Kind::OutOfBounds, event.step, {size, range.end}};
    }
  }

  void access(uint32_t index) {
    const Event &event = trace.events[index];
    const Step &step = trace.stepOf(event);
    const size_t operand = operandOf(step);
    const Window &window = windows[operand];
    const bool isUncertain = trace.dependsOnData(event);
    if (!step.isIndexed())
      checkPlace(event, window.buffer);
    if (!step.isIndexed() || event.indices) {
      ranges.clear();
      trace.appendRanges(event, event.lanes, ranges);
    } else {
      ranges = {{0, window.buffer.end - window.buffer.begin}};
    }
    for (Range range : ranges) {
      range = within({range.begin + window.buffer.begin, range.end + window.buffer.begin},
                     isUncertain ? window.hull : window.buffer);
      if (range.begin >= range.end)
        continue;
      touched[operand].push_back(range);
      auto visit = [&](Range part, History &history) {
        // A store that follows the loads since the last store follows that store too.
        if (history.write != absent && (step.reads() || history.reads.empty()))
          compare(history.write, index, part);
        if (history.write == absent && (step.reads() || isUncertain))
          needed[operand].push_back(part);
        if (step.reads())
          return history.reads.push_back(index);
        for (uint32_t read : history.reads)
          compare(read, index, part);
        history = {index};
      };
      histories.update(range, visit, [](const History &) {});
    }
  }

  void compare(uint32_t earlier, uint32_t later, Range bits) {
    const Event &first = trace.events[earlier], &second = trace.events[later];
    uint32_t a = first.trip, b = second.trip, loop = absent;
    while (a != b) {
      const Trip &left = trace.trips[a], &right = trace.trips[b];
      loop = left.loop == right.loop ? left.loop : absent;
      a = left.depth >= right.depth ? left.parent : a;
      b = right.depth >= left.depth ? right.parent : b;
    }
    if (loop != absent)
      tripsDepend[loop] = true;

    // Stores under masks from data may well keep to different lanes.
    const bool mayBeApart = trace.stepOf(first).writes() && trace.stepOf(second).writes() &&
                            trace.dependsOnData(first) && trace.dependsOnData(second);
    if (earlier == later || mayBeApart ||
        reported.contains({Fault::Kind::Unordered, second.step, first.step}) ||
        order.holds(earlier, later))
      return;
    const int64_t start = windows[operandOf(trace.stepOf(second))].buffer.begin;
    addFault(Fault::Kind::Unordered, second, {bits.begin - start, bits.end - start}, &first);
  }

  int64_t tripCount(size_t loop) const {
    const std::vector<int64_t> &counts = plan.supplies.values[function.code.steps[loop].scalar];
    return counts.empty() ? 0 : std::max<int64_t>(std::ranges::max(counts), 0);
  }

  /// Batches the loop of each nest that gives the widest batches, and returns their width.
  int64_t chooseBatches(size_t begin, size_t end) {
    int64_t widest = 1;
    for (size_t index = begin; index < end; ++index) {
      const Step &step = function.code.steps[index];
      if (!step.hasBody())
        continue;
      const DecodedStep &loop = function.steps[index];
      const size_t first = index + 1, last = first + step.length;
      const int64_t inner = chooseBatches(first, last);
      const int64_t own = std::min(tripCount(index), batchSize);
      const bool isIndependent = !tripsDepend[index] && (loop.liveIn & loop.written) == 0;
      if (isIndependent && (function.isRegular || loop.isInnermost) && own > inner) {
        countRuns(first, last, 1);
        plan.isBatched[index] = true;
      }
      widest = std::max(widest, plan.isBatched[index] ? own : inner);
      index += step.length;
    }
    return widest;
  }

  void countRuns(size_t begin, size_t end, size_t runs) {
    for (size_t index = begin; index < end; ++index) {
      const Step &step = function.code.steps[index];
      plan.isBatched[index] = false;
      plan.runsPerTrip[index] = runs;
      if (!step.hasBody())
        continue;
      countRuns(index + 1, index + 1 + step.length, runs * tripCount(index));
      index += step.length;
    }
  }

  Plan &plan;
  const Decoded &function;
  std::span<const Window> windows;
  size_t inputs;
  Trace trace;
  Order order;
  checker::SegmentMap<History> histories;
  std::vector<std::vector<Range>> touched;
  std::vector<std::vector<Range>> needed;
  std::vector<bool> tripsDepend;
  std::set<std::tuple<Fault::Kind, uint32_t, uint32_t>> reported;
  std::vector<Range> ranges;
};

} // namespace

int64_t alignmentOf(const Step &step, const DecodedStep &decoded) {
  const int64_t bits = bitWidth(subjectOf(step).type);
  if (step.unaligned || decoded.map.empty())
    return bits;
  const uint64_t elements = decoded.map.back() + 1;
  return std::min<int64_t>(8 * blockBytes, std::bit_ceil(elements) * bits);
}

Plan::Plan(const Decoded &function, std::span<const uint64_t> parameters,
           std::span<const Window> windows, size_t inputs)
    : supplies(function.supply(parameters)) {
  Planner(*this, function, windows, inputs).run();
}

} // namespace foothill::vf
