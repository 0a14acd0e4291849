// Two accesses are ordered in the innermost sequence that holds both. A set and its wait then run
// equally often, whatever the branches and trip counts.
#include "compiler/Transforms/Sync/Timeline.h"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace foothill::sync {
namespace {

/// How many runs a producer may be ahead of its consumer when no buffer holds it back.
constexpr int runAhead = 4;
/// Stands for a rotor in needs that any carried edge meets.
constexpr int anyRotor = -2;

/// An access as the sequences around it see it.
struct Use {
  Access access;
  LaneSet finishedFor = 0; ///< These lanes have waited for it by the end of the step that holds it.
  LaneSet startsAfter = 0; ///< It waits for all that these lanes were given before that step.

  auto operator<=>(const Use &) const = default;
};

struct Need {
  int source = 0;
  Lane from = 0;
  Lane to = 0;
  /// It is met as well if a lane that the later access waits for follows one that has waited for
  /// the earlier.
  LaneSet finishedFor = 0;
  LaneSet startsAfter = 0;

  auto operator<=>(const Need &) const = default;
};

/// A conflict between two runs of one step, left to the sequence directly inside `carrier`.
struct Deferred {
  Lane from = 0;
  Lane to = 0;
  int carrier = none;
  int rotor = none;

  auto operator<=>(const Deferred &) const = default;
};

struct Summary {
  std::set<Use> uses;
  std::set<Deferred> deferred;
  /// For each lane, those whose work after the step follows its work before the step.
  std::array<LaneSet, laneCount> followers{};
};

using Overlaps = std::vector<std::vector<Overlap>>;

/// The last step that made each kind of use of each footprint.
class LastUses {
public:
  LastUses(const Rules &rules, const Overlaps &overlaps) : rules(rules), overlaps(overlaps) {}

  void record(const Summary &summary, int step) {
    for (Use use : summary.uses) {
      use.startsAfter = 0;
      latest[use.access.footprint][use] = step;
    }
  }

  /// Calls `visit(need, overlap)` for the recorded uses that `summary` has to wait for.
  template <typename Visit>
  void conflicts(const Summary &summary, Visit visit) const {
    for (const Use &use : summary.uses)
      for (const Overlap &overlap : overlaps[use.access.footprint])
        if (auto found = latest.find(overlap.other); found != latest.end())
          for (const auto &[earlier, step] : found->second)
            if (conflict(earlier, use))
              visit(Need{step, earlier.access.lane, use.access.lane, earlier.finishedFor,
                         use.startsAfter},
                    overlap);
  }

private:
  bool conflict(const Use &earlier, const Use &later) const {
    const Access &a = earlier.access, &b = later.access;
    return (a.writes || b.writes) && !(a.interlocked && b.interlocked) &&
           !((rules.ordered[a.lane] | earlier.finishedFor) & only(b.lane)) &&
           !(later.startsAfter & (only(a.lane) | earlier.finishedFor));
  }

  const Rules &rules;
  const Overlaps &overlaps;
  std::unordered_map<int, std::map<Use, int>> latest;
};

class SequenceSolver {
public:
  SequenceSolver(const Problem &problem, const Overlaps &overlaps, int index, bool isBranch)
      : problem(problem), overlaps(overlaps), index(index), sequence(problem.sequences[index]),
        count(sequence.steps.size()), isBranch(isBranch), forward(count), edges(count) {}

  Summary solve(std::vector<Edge> &result) {
    for (const Step &step : sequence.steps)
      parts.push_back(summarize(step, result));
    collectNeeds();

    Timeline first(problem);
    run(first, forward, none);
    // Rotors sort after `none`, so the edges without one, which serve every rotor, come first.
    for (auto &[rotor, needs] : carried)
      runAgain(first, needs, rotor);
    if (problem.rules.counterLimit && sequence.loop != none)
      addBackPressure(first);
    else if (!problem.rules.counterLimit)
      rotateForwardEdges();

    for (const std::vector<Edge> &ending : edges)
      result.insert(result.end(), ending.begin(), ending.end());
    exportUses();
    return std::move(summary);
  }

private:
  using Needs = std::vector<std::set<Need>>; ///< By the step that has them.

  Summary summarize(const Step &step, std::vector<Edge> &result) const {
    Summary whole;
    auto deferConflicts = [&](const Summary &earlier, const Summary &later) {
      LastUses last(problem.rules, overlaps);
      last.record(earlier, 0);
      last.conflicts(later, [&](Need need, const Overlap &overlap) {
        if (overlap.carrier != none)
          whole.deferred.insert(defer(need, overlap));
      });
    };
    for (const Access &access : step.accesses)
      whole.uses.insert({access});
    if (sequence.loop != none && !whole.uses.empty())
      deferConflicts(whole, whole);
    for (int body : step.bodies) {
      bool isArm = problem.sequences[body].loop == sequence.loop;
      Summary part = SequenceSolver(problem, overlaps, body, isArm).solve(result);
      deferConflicts(whole, part);
      deferConflicts(part, whole);
      whole.uses.merge(part.uses);
      whole.deferred.merge(part.deferred);
      if (!isArm)
        whole.followers = part.followers;
    }
    return whole;
  }

  /// A rotor cannot choose ids outside the loop in which it changes.
  Deferred defer(Need need, const Overlap &overlap) const {
    bool usable = need.from == need.to || overlap.carrier == sequence.loop;
    return {need.from, need.to, overlap.carrier, usable ? overlap.rotor : none};
  }

  void addCarried(Need need, int target, const Deferred &conflict) {
    if (conflict.carrier == sequence.loop)
      carried.try_emplace(conflict.rotor, count).first->second[target].insert(need);
    else if (conflict.carrier != none)
      summary.deferred.insert(conflict);
  }

  void collectNeeds() {
    LastUses last(problem.rules, overlaps);
    for (int target = 0; target < count; ++target) {
      last.conflicts(parts[target], [&](Need need, const Overlap &overlap) {
        if (overlap.sameIteration || overlap.carrier == sequence.loop)
          forward[target].insert(need);
        else
          summary.deferred.insert(defer(need, overlap));
      });
      last.record(parts[target], target);
    }
    if (sequence.loop == none)
      return;
    for (int target = 0; target < count; ++target) {
      last.conflicts(parts[target], [&](Need need, const Overlap &overlap) {
        if (need.source > target)
          addCarried(need, target, defer(need, overlap));
      });
      for (const Deferred &conflict : parts[target].deferred)
        addCarried({target, conflict.from, conflict.to}, target, conflict);
    }
  }

  /// Replays the edges that end at a step and that hold when only `rotor` is known to repeat.
  void replay(Timeline &timeline, int step, int rotor) const {
    int start = timeline.time() - step;
    for (const Edge &edge : edges[step]) {
      if (!edge.carried)
        timeline.add(edge, start + edge.source + 1);
      else if (start > 0 && (edge.rotor == none || edge.rotor == rotor || rotor == anyRotor))
        timeline.add(edge, edge.source + 1);
    }
  }

  /// Goes through the sequence and adds an edge for each need that is not yet met. The sources are
  /// in the timeline's first run.
  void run(Timeline &timeline, const Needs &needs, int rotor) {
    bool again = timeline.time() > 0;
    for (int step = 0; step < count; ++step) {
      replay(timeline, step, rotor);
      // A later source may imply an earlier one, and a flag may spare a barrier.
      for (bool sameLane : {false, true})
        for (auto need = needs[step].rbegin(); need != needs[step].rend(); ++need)
          if ((need->from == need->to) == sameLane &&
              !(timeline.followers(only(need->from) | need->finishedFor, need->source + 1) &
                (only(need->to) | need->startsAfter)))
            meet(timeline, *need, step, again, rotor);
      pass(timeline, step);
    }
  }

  void pass(Timeline &timeline, int step) const {
    for (Lane from = 0; problem.rules.loopsRun && from < laneCount; ++from)
      for (Lane to = 0; to < laneCount; ++to)
        if (parts[step].followers[from] & only(to))
          timeline.add({.from = from, .to = to}, timeline.time());
    timeline.pass(sequence.steps[step]);
  }

  void runAgain(Timeline timeline, const Needs &needs, int rotor) {
    timeline.repeat(rotor);
    run(timeline, needs, rotor);
  }

  void meet(Timeline &timeline, const Need &need, int step, bool again, int rotor) {
    Edge edge{Edge::Flag, index, need.source, step, need.from, need.to};
    if (need.from == need.to) {
      // The flags around a branch often order its successive runs.
      if (again && isBranch) {
        summary.deferred.insert({need.from, need.to, sequence.loop, rotor});
        return;
      }
      edge.kind = Edge::Barrier;
    } else if (!problem.rules.counterLimit && !problem.rules.ids[need.from][need.to]) {
      edge.kind = Edge::Fence;
    } else if (again) {
      edge.carried = true;
      edge.source = std::max(edge.source, step);
      edge.rotor = rotor == anyRotor ? none : rotor;
      edge.credits = rotor == anyRotor ? runAhead : 1;
    }
    timeline.add(edge, need.source + 1);
    edges[step].push_back(edge);
  }

  /// A counter overflows if the core that sets it never waits for the one that takes it.
  void addBackPressure(const Timeline &first) {
    Needs needs(count);
    for (std::vector<Edge> &ending : edges) {
      for (Edge &edge : ending) {
        edge.outruns =
            edge.carried && !first.followedAt(edge.source + 1, edge.from, edge.to, edge.target + 1);
        if (!edge.carried || edge.outruns)
          needs[edge.source].insert({edge.target, edge.to, edge.from});
      }
    }
    runAgain(first, needs, anyRotor);
  }

  /// A lane that may be several runs ahead could raise a one-bit flag again before it is lowered.
  /// So a flag takes the rotor of the edge that runs the other way.
  void rotateForwardEdges() {
    std::map<std::pair<Lane, Lane>, int> rotors;
    std::vector<std::vector<Edge *>> bySource(count);
    for (std::vector<Edge> &ending : edges)
      for (Edge &edge : ending)
        if (!edge.carried && edge.kind == Edge::Flag)
          bySource[edge.source].push_back(&edge);
    for (int step = 0; step < count; ++step) {
      for (const Edge &edge : edges[step])
        if (edge.carried)
          rotors[{edge.to, edge.from}] = edge.rotor;
      for (Edge *edge : bySource[step])
        if (auto found = rotors.find({edge->from, edge->to}); found != rotors.end())
          edge->rotor = found->second;
    }
  }

  void exportUses() {
    if (index == 0)
      return;
    Timeline timeline(problem);
    std::vector<std::pair<Use, int>> uses;
    for (int step = 0; step < count; ++step) {
      replay(timeline, step, none);
      for (Use use : parts[step].uses) {
        use.startsAfter |= timeline.awaited(only(use.access.lane) | use.startsAfter);
        uses.emplace_back(use, step);
      }
      pass(timeline, step);
    }
    for (Lane from = 0; problem.rules.loopsRun && from < laneCount; ++from)
      summary.followers[from] = timeline.followers(only(from), 0);
    for (auto [use, step] : uses) {
      use.finishedFor |= timeline.followers(only(use.access.lane) | use.finishedFor, step + 1);
      summary.uses.insert(use);
    }
  }

  const Problem &problem;
  const Overlaps &overlaps;
  int index;
  const Sequence &sequence;
  int count;
  bool isBranch;
  std::vector<Summary> parts;
  Needs forward;
  std::map<int, Needs> carried;         ///< By rotor.
  std::vector<std::vector<Edge>> edges; ///< By target.
  Summary summary;
};

} // namespace

std::vector<Edge> findEdges(const Problem &problem) {
  std::vector<Edge> edges;
  Overlaps overlaps = problem.geometry.findOverlaps();
  SequenceSolver(problem, overlaps, 0, /*isBranch=*/false).solve(edges);
  return edges;
}

} // namespace foothill::sync
