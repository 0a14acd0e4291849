#include "compiler/Transforms/Sync/Problem.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

namespace foothill::sync {
namespace {

/// The program as a line of ticks, two for each step, and the loops around each sequence.
class Layout {
public:
  explicit Layout(const Problem &problem)
      : problem(problem), spans(problem.sequences.size()), nests(problem.sequences.size()) {
    number(0, {});
  }

  Bounds spanOf(int sequence, int step) const { return spans[sequence][step]; }
  /// The loop steps around a sequence, from the outermost.
  const std::vector<Place> &loopsAround(int sequence) const { return nests[sequence]; }

private:
  void number(int index, const std::vector<Place> &loops) {
    const Sequence &sequence = problem.sequences[index];
    nests[index] = loops;
    for (int step = 0; step < std::ssize(sequence.steps); ++step) {
      int64_t begin = ticks++;
      for (int body : sequence.steps[step].bodies) {
        std::vector<Place> inner = loops;
        if (problem.sequences[body].loop != sequence.loop)
          inner.push_back({index, step});
        number(body, inner);
      }
      spans[index].push_back({begin, ticks++});
    }
  }

  const Problem &problem;
  std::vector<std::vector<Bounds>> spans;
  std::vector<std::vector<Place>> nests;
  int64_t ticks = 0;
};

/// The ids of one pair of lanes, and when each is taken.
class IdPool {
public:
  IdPool(IdSet free, unsigned counterLimit) : counterLimit(counterLimit) {
    for (; free; free &= free - 1)
      ids.push_back({static_cast<unsigned>(std::countr_zero(free)), {}, 0});
  }

  /// Takes `count` ids for a span, or none. Each may come to hold `pending` sets. The last `spare`
  /// ids are left alone. Going round the ids keeps two uses of one as far apart as can be.
  std::vector<unsigned> take(Bounds span, int count, unsigned pending, size_t spare) {
    std::vector<size_t> found;
    size_t usable = ids.size() - std::min(spare, ids.size());
    for (size_t i = 0; i < usable && std::ssize(found) < count; ++i)
      if (size_t index = (next + i) % usable; isFree(ids[index], span, pending))
        found.push_back(index);
    if (std::ssize(found) < count)
      return {};
    next = found.back() + 1;
    std::ranges::sort(found);
    std::vector<unsigned> numbers;
    for (size_t index : found) {
      ids[index].taken[span.high] = span.low;
      ids[index].pending += pending;
      numbers.push_back(ids[index].number);
    }
    return numbers;
  }

private:
  struct Id {
    unsigned number;
    std::map<int64_t, int64_t> taken; ///< The start of each span, by its end.
    unsigned pending;
  };

  bool isFree(const Id &id, Bounds span, unsigned pending) const {
    auto later = id.taken.lower_bound(span.low);
    return (later == id.taken.end() || later->second > span.high) &&
           (!counterLimit || id.pending + pending <= counterLimit);
  }

  unsigned counterLimit;
  std::vector<Id> ids;
  size_t next = 0;
};

/// Merges neighbours among the carried edges that share a sequence and a rotor, to leave `most`.
std::vector<Edge> mergeCarried(const std::vector<Edge> &edges, size_t most) {
  std::map<std::pair<int, int>, std::vector<Edge>> groups;
  for (const Edge &edge : edges)
    groups[{edge.sequence, edge.rotor}].push_back(edge);
  std::vector<Edge> result;
  for (auto &[key, group] : groups) {
    size_t length = (group.size() + most - 1) / most;
    for (size_t i = 0; i < group.size(); ++i) {
      Edge &all = i % length == 0 ? result.emplace_back(group[i]) : result.back();
      all.source = std::max(all.source, group[i].source);
      all.target = std::min(all.target, group[i].target);
      all.credits = std::min(all.credits, group[i].credits);
      all.outruns |= group[i].outruns;
    }
  }
  return result;
}

/// Whether two carried edges can go through one counter, which hands out its sets in order.
bool queuesBehind(const Edge &later, const Edge &earlier) {
  auto isSimple = [](const Edge &edge) {
    return edge.carried && edge.rotor == none && edge.credits == 1;
  };
  return isSimple(later) && isSimple(earlier) && later.sequence == earlier.sequence &&
         later.source >= earlier.source && later.target >= earlier.target;
}

/// Gives ids to the flags of one pair of lanes.
class PairAssigner {
public:
  PairAssigner(const Problem &problem, const Layout &layout, const std::vector<int> &lags,
               IdSet ids, std::vector<Insertion> &result)
      : problem(problem), layout(layout), lags(lags), pool(ids, problem.rules.counterLimit),
        result(result) {}

  bool assign(const std::vector<Edge> &edges) {
    std::map<Place, std::vector<Edge>> nests;
    for (const Edge &edge : edges) {
      if (edge.carried && problem.rules.lastingFlags)
        nests[layout.loopsAround(edge.sequence).front()].push_back(edge);
      else
        plain.push_back(edge);
    }
    // One id is kept for sets that are waited for at once, which can stand in for any edge.
    size_t spare = plain.empty() ? 0 : 1;
    for (auto &[loop, carried] : nests) {
      size_t most = std::min<size_t>(carried.size(), std::numeric_limits<IdSet>::digits);
      while (most > 0 && !assignAround(loop, mergeCarried(carried, most), spare))
        --most;
      if (most == 0)
        assignLocally(mergeCarried(carried, 1));
    }
    return assignPlain();
  }

private:
  void add(Place place, SyncKind kind, const Edge &edge, std::vector<unsigned> ids) {
    int rotor = ids.size() > 1 ? edge.rotor : none;
    result.push_back({place, kind, edge.from, edge.to, std::move(ids), rotor});
  }

  /// The flags are raised before `loop` and lowered after it.
  void addCarried(Place loop, const Edge &edge, const std::vector<unsigned> &ids) {
    for (unsigned id : ids) {
      for (int credit = 0; credit < edge.credits; ++credit) {
        add(loop, SyncKind::Set, edge, {id});
        add({loop.sequence, loop.step, true}, SyncKind::Wait, edge, {id});
      }
    }
    add({edge.sequence, edge.target, false}, SyncKind::Wait, edge, ids);
    add({edge.sequence, edge.source, true}, SyncKind::Set, edge, ids);
  }

  /// Keeps the flags going through a whole nest, so that an inner loop does not drain its pipeline.
  bool assignAround(Place loop, const std::vector<Edge> &edges, size_t spare) {
    std::vector<int> firstId;
    int count = 0, queued = 0, pending = 1;
    for (size_t i = 0; i < edges.size(); ++i) {
      bool queues = problem.rules.counterLimit && i > 0 && queuesBehind(edges[i], edges[i - 1]);
      firstId.push_back(queues ? firstId.back() : count);
      count += queues ? 0 : problem.geometry.slotsOf(edges[i].rotor);
      queued = (queues ? queued : 0) + edges[i].credits +
               (edges[i].outruns ? lags[edges[i].sequence] : 0);
      pending = std::max(pending, queued);
    }
    std::vector<unsigned> ids =
        pool.take(layout.spanOf(loop.sequence, loop.step), count, pending, spare);
    if (ids.empty())
      return false;
    for (size_t i = 0; i < edges.size(); ++i) {
      auto first = ids.begin() + firstId[i];
      addCarried(loop, edges[i], {first, first + problem.geometry.slotsOf(edges[i].rotor)});
    }
    return true;
  }

  /// Lets loops that follow one another share ids. The deepest choose first.
  void assignLocally(std::vector<Edge> edges) {
    std::ranges::stable_sort(edges, std::greater{}, [&](const Edge &edge) {
      return layout.loopsAround(edge.sequence).size();
    });
    for (Edge &edge : edges) {
      Place loop = layout.loopsAround(edge.sequence).back();
      if (assignAround(loop, {edge}, 1))
        continue;
      edge.rotor = none;
      if (!assignAround(loop, {edge}, 1))
        plain.push_back(edge);
    }
  }

  bool assignPlain() {
    auto waitTick = [&](const Edge &edge) { return layout.spanOf(edge.sequence, edge.target).low; };
    std::ranges::stable_sort(plain, {}, waitTick);
    std::map<int, int> orderedBefore; // By sequence: the last step that waits for all before it.
    for (const Edge &edge : plain) {
      if (auto found = orderedBefore.find(edge.sequence); found != orderedBefore.end())
        if (found->second == edge.target || (!edge.carried && edge.source < found->second))
          continue;
      Place wait{edge.sequence, edge.target, false}, set{edge.sequence, edge.source, true};
      int64_t tick = waitTick(edge);
      std::vector<unsigned> id;
      for (int count : {problem.geometry.slotsOf(edge.rotor), 1})
        if (id.empty() && !edge.carried && problem.rules.lastingFlags)
          id = pool.take({layout.spanOf(edge.sequence, edge.source).high, tick}, count,
                         lags[edge.sequence], 1);
      if (id.empty()) {
        set = wait;
        id = pool.take({tick, tick}, 1, lags[edge.sequence], 0);
        orderedBefore[edge.sequence] = edge.target;
      }
      if (id.empty())
        return false;
      add(set, SyncKind::Set, edge, id);
      add(wait, SyncKind::Wait, edge, id);
    }
    return true;
  }

  const Problem &problem;
  const Layout &layout;
  const std::vector<int> &lags;
  IdPool pool;
  std::vector<Edge> plain;
  std::vector<Insertion> &result;
};

using Pair = std::pair<Lane, Lane>;

/// Deals out the counters, each to the pair that is furthest from having one for every edge. Sets
/// from different pipes can overtake each other, so two pairs never share one.
std::map<Pair, IdSet> dealCounters(const Problem &problem,
                                   const std::map<Pair, std::vector<Edge>> &flags) {
  std::map<Pair, IdSet> dealt;
  std::map<Pair, int> wanted;
  for (const auto &[pair, edges] : flags)
    for (const Edge &edge : edges)
      wanted[pair] += problem.geometry.slotsOf(edge.rotor);
  for (IdSet ids = problem.rules.sharedIds; ids && !wanted.empty(); ids &= ids - 1) {
    auto neediest = std::ranges::min_element(wanted, {}, [&](const auto &entry) {
      return std::popcount(dealt[entry.first]) / static_cast<double>(entry.second);
    });
    dealt[neediest->first] |= ids & -ids;
  }
  return dealt;
}

} // namespace

std::optional<std::vector<Insertion>> assignFlags(const Problem &problem,
                                                  const std::vector<Edge> &edges) {
  std::vector<Insertion> result;
  std::map<Pair, std::vector<Edge>> flags;
  std::vector<int> lags(problem.sequences.size(), 1); // How many runs a lane can be ahead.
  for (const Edge &edge : edges) {
    if (edge.kind == Edge::Flag)
      flags[{edge.from, edge.to}].push_back(edge);
    lags[edge.sequence] =
        std::max({lags[edge.sequence], edge.credits, problem.geometry.slotsOf(edge.rotor)});
  }

  Layout layout(problem);
  std::map<Pair, IdSet> counters = dealCounters(problem, flags);
  for (const auto &[pair, group] : flags) {
    IdSet ids =
        problem.rules.counterLimit ? counters[pair] : problem.rules.ids[pair.first][pair.second];
    if (!PairAssigner(problem, layout, lags, ids, result).assign(group))
      return std::nullopt;
  }
  for (const Edge &edge : edges)
    if (edge.kind != Edge::Flag)
      result.push_back({{edge.sequence, edge.target, false},
                        edge.kind == Edge::Barrier ? SyncKind::Barrier : SyncKind::Fence,
                        edge.from,
                        edge.to,
                        {},
                        none});

  // Sets go first, so that no wait holds one up for nothing.
  std::ranges::stable_sort(result, {},
                           [](const Insertion &op) { return std::pair(op.place, op.kind); });
  return result;
}

} // namespace foothill::sync
