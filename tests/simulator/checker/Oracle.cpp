#include "tests/simulator/checker/Oracle.h"

#include <algorithm>
#include <bitset>
#include <stdexcept>

namespace foothill::oracle {
namespace {

constexpr size_t mostNodes = 4096;

/// Each event is three nodes: it is issued, it starts and it ends.
struct Step {
  const Trace *core;
  const Event *event;
  size_t issue;

  size_t start() const { return issue + 1; }
  size_t end() const { return issue + 2; }
};

class Graph {
public:
  Graph(const std::vector<Trace> &cores, const SyncRules &rules) : cores(cores), rules(rules) {
    for (const Trace &core : cores)
      for (const Event &event : core.events)
        steps.push_back({&core, &event, 3 * steps.size()});
    if (3 * steps.size() > mostNodes)
      throw std::length_error("too many events for the oracle");
    edges.resize(3 * steps.size());
    for (const Step &step : steps) {
      orderWithinCore(step);
      if (step.event->opcode == Opcode::WaitFlag || step.event->opcode == Opcode::CrossWait)
        orderAfterSets(step);
    }
  }

  Verdict judge() {
    Verdict verdict;
    before.resize(edges.size());
    states.resize(edges.size());
    for (size_t node = 0; node < edges.size(); ++node)
      close(node);
    verdict.deadlock = stuck;
    for (const Step &a : steps)
      for (const Step &b : steps)
        if (!stuck && &a != &b && conflict(a, b) && !ordered(a, b) && !ordered(b, a))
          verdict.races.insert({a.event->origin, b.event->origin});
    return verdict;
  }

private:
  Pipe pipeOf(const Step &step) const {
    const Event &event = *step.event;
    const bool holdsIssue = event.opcode == Opcode::CrossWait && rules.crossWaitStopsIssue;
    return holdsIssue || event.pipe == Pipe::All ? Pipe::S : event.pipe;
  }

  void orderWithinCore(const Step &step) {
    const Event &event = *step.event;
    edges[step.start()].push_back(step.issue);
    edges[step.end()].push_back(step.start());
    for (const Step *earlier = steps.data(); earlier != &step; ++earlier) {
      if (earlier->core != step.core)
        continue;
      edges[step.issue].push_back(pipeOf(*earlier) == Pipe::S ? earlier->start() : earlier->issue);
      const bool samePipe = pipeOf(*earlier) == pipeOf(step);
      if (samePipe)
        edges[step.start()].push_back(earlier->start());
      if (event.opcode == Opcode::Barrier && (samePipe || event.pipe == Pipe::All))
        edges[step.start()].push_back(earlier->end());
      if ((event.opcode == Opcode::SetFlag || event.opcode == Opcode::CrossSet) && samePipe)
        edges[step.end()].push_back(earlier->end());
      if (event.followsPrevious && pipeOf(*earlier) == pipeOf((&step)[-1]))
        edges[step.start()].push_back(earlier->end());
    }
  }

  std::vector<const Step *> onFlag(const Trace &core, Opcode opcode, const Event &wait) const {
    std::vector<const Step *> found;
    for (const Step &step : steps)
      if (const Event &event = *step.event;
          step.core == &core && event.opcode == opcode && event.id == wait.id &&
          (wait.opcode == Opcode::CrossWait ||
           (event.modes.from == wait.modes.from && event.modes.to == wait.modes.to)))
        found.push_back(&step);
    return found;
  }

  static bool sendsTo(const Trace &sender, const Step &wait) {
    if (wait.event->opcode == Opcode::WaitFlag)
      return &sender == wait.core;
    const SyncScope scope = wait.event->modes.scope;
    return (scope == SyncScope::AllBlocks || sender.block == wait.core->block) &&
           (sender.kind == wait.core->kind) == (scope != SyncScope::Block);
  }

  /// The nth wait takes the nth set of each sender.
  void orderAfterSets(const Step &wait) {
    const Event &event = *wait.event;
    std::vector<const Step *> waits = onFlag(*wait.core, event.opcode, event);
    const size_t number = std::ranges::find(waits, &wait) - waits.begin();
    for (const Trace &sender : cores) {
      if (!sendsTo(sender, wait))
        continue;
      std::vector<const Step *> sets = onFlag(
          sender, event.opcode == Opcode::WaitFlag ? Opcode::SetFlag : Opcode::CrossSet, event);
      if (number < sets.size())
        edges[wait.start()].push_back(sets[number]->end());
      else
        stuck = true;
    }
  }

  void close(size_t node) {
    stuck |= states[node] == State::Open;
    if (states[node] != State::New)
      return;
    states[node] = State::Open;
    for (size_t earlier : edges[node]) {
      close(earlier);
      if (!before[node][earlier])
        before[node] |= before[earlier];
      before[node][earlier] = true;
    }
    states[node] = State::Closed;
  }

  bool ordered(const Step &a, const Step &b) const {
    const Pipe pipe = a.event->pipe;
    return before[b.start()][a.end()] ||
           (a.core == b.core && pipe == b.event->pipe &&
            (pipe == Pipe::M || rules.ordersItself[static_cast<size_t>(pipe)]));
  }

  static bool conflict(const Step &a, const Step &b) {
    for (const Touch &x : a.event->touches)
      for (const Touch &y : b.event->touches) {
        const bool bothAtomic =
            x.writes && y.writes && a.event->modes.atomic && b.event->modes.atomic;
        if (x.space == y.space && (x.space == Space::GM || a.core == b.core) &&
            (x.writes || y.writes) && !bothAtomic &&
            std::ranges::any_of(x.bytes, [&](int64_t byte) { return y.bytes.contains(byte); }))
          return true;
      }
    return false;
  }

  enum class State : uint8_t { New, Open, Closed };

  const std::vector<Trace> &cores;
  const SyncRules &rules;
  std::vector<Step> steps;
  std::vector<std::vector<size_t>> edges; ///< To what comes directly before.
  std::vector<std::bitset<mostNodes>> before;
  std::vector<State> states;
  bool stuck = false;
};

} // namespace

Verdict judge(const std::vector<Trace> &cores, const SyncRules &rules) {
  return Graph(cores, rules).judge();
}

} // namespace foothill::oracle
