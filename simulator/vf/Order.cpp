#include "simulator/vf/Order.h"

#include <bit>

namespace foothill::vf {
namespace {

/// A barrier for each class of accesses.
class ByClass {
public:
  explicit ByClass(uint32_t none) : none(none) { barriers.fill(none); }

  void set(unsigned classes, uint32_t barrier) {
    for (; classes != 0; classes &= classes - 1)
      barriers[std::countr_zero(classes)] = barrier;
  }
  uint32_t of(const Step &step) const {
    return step.reads() || step.writes()
               ? barriers[std::countr_zero(accessClass(step.writes(), step.isScalar))]
               : none;
  }

private:
  uint32_t none;
  std::array<uint32_t, 4> barriers;
};

} // namespace

Order::Order(const Trace &trace)
    : trace(trace), after(trace.events.size()), before(trace.events.size(), absent),
      visited(trace.events.size()) {
  uint32_t barrier = 0;
  ByClass holding(0), awaiting(absent);
  for (size_t index = 0; index < trace.events.size(); ++index) {
    const Step &step = trace.stepOf(trace.events[index]);
    if (step.op == Op::Barrier)
      holding.set(classesOf(step.barrier).later, ++barrier);
    after[index] = holding.of(step);
    for (uint32_t input : trace.events[index].inputs)
      if (input != absent)
        after[index] = std::max(after[index], after[input]);
  }
  for (size_t index = trace.events.size(); index-- > 0;) {
    const Step &step = trace.stepOf(trace.events[index]);
    if (step.op == Op::Barrier)
      awaiting.set(classesOf(step.barrier).earlier, barrier--);
    before[index] = std::min(before[index], awaiting.of(step));
    for (uint32_t input : trace.events[index].inputs)
      if (input != absent)
        before[input] = std::min(before[input], before[index]);
  }
}

bool Order::holds(uint32_t earlier, uint32_t later) {
  const Event &first = trace.events[earlier], &second = trace.events[later];
  const Step &firstStep = trace.stepOf(first), &secondStep = trace.stepOf(second);
  if (before[earlier] <= after[later] || (firstStep.isScalar && secondStep.isScalar))
    return true;
  if (firstStep.reads())
    return dependsOn(later, earlier);
  // Stores from one register keep their order.
  return secondStep.writes() &&
         (first.step == second.step || first.inputs[firstStep.sources.size() - 1] ==
                                           second.inputs[secondStep.sources.size() - 1]);
}

bool Order::dependsOn(uint32_t later, uint32_t earlier) {
  ++searches;
  for (std::vector<uint32_t> open = {later}; !open.empty();) {
    const Event &event = trace.events[open.back()];
    open.pop_back();
    for (uint32_t input : event.inputs) {
      if (input == earlier)
        return true;
      if (input != absent && input > earlier && visited[input] != searches) {
        visited[input] = searches;
        open.push_back(input);
      }
    }
  }
  return false;
}

} // namespace foothill::vf
