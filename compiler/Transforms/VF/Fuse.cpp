#include "compiler/Transforms/VF/Fuse.h"

#include "compiler/Transforms/VF/Dependences.h"
#include "compiler/Transforms/VF/Simplify.h"
#include "compiler/Transforms/VF/Unroll.h"

#include "llvm/ADT/BitVector.h"

using namespace mlir;

namespace foothill::vfir {
namespace {

using Cluster = SmallVector<size_t>;

bool haveSameTrips(const Node &a, const Node &b) {
  return a.isLoop() && b.isLoop() && a.begin == b.begin && a.end == b.end && a.step == b.step;
}

/// The dependences among the nodes of one block, and which of its loops can become one.
class Planner {
public:
  Planner(const Frame &frame, const Code &code, const Fusion &how)
      : frame(frame), code(code), how(how), facts(code.size()) {
    DenseMap<Register, size_t> definitions;
    for (auto [position, node, own] : llvm::enumerate(code, facts)) {
      own.accesses = accessesOf(frame, node);
      own.ancestors.resize(code.size());
      own.meets.resize(code.size());
      own.takesResults.resize(code.size());
      forEachNode(ArrayRef(node), [&](const Node &user) {
        own.reduces |= &user != &node && !user.carried.empty();
        forEachUse(user, [&](Register reg) {
          if (auto found = definitions.find(reg); found != definitions.end())
            own.takesResults.set(found->second);
        });
      });
      for (size_t earlier = 0; earlier < position; ++earlier) {
        own.meets[earlier] = conflict(earlier, position, [&](const Access &a, const Access &b) {
          return mayMeet(frame, a, b);
        });
        if (own.meets[earlier] || own.takesResults[earlier])
          (own.ancestors |= facts[earlier].ancestors).set(earlier);
      }
      for (Register reg : node.results)
        definitions[reg] = position;
    }
  }

  /// All nodes in an order that keeps their dependences, with loops that fuse as clusters.
  void gather(ArrayRef<size_t> nodes, std::vector<Cluster> &order) {
    while (!nodes.empty() && !code[nodes.front()].isLoop()) {
      order.push_back({nodes.front()});
      nodes = nodes.drop_front();
    }
    if (nodes.empty())
      return;
    Cluster cluster;
    BitVector members(code.size()), followers(code.size());
    for (size_t node : nodes) {
      if (cluster.empty() ||
          (!facts[node].ancestors.anyCommon(followers) && joins(cluster, node))) {
        cluster.push_back(node);
        members.set(node);
      } else if (facts[node].ancestors.anyCommon(members)) {
        followers.set(node);
      }
    }
    leaveToConsumers(cluster, nodes);

    Cluster before, after;
    for (size_t node : nodes)
      if (!llvm::is_contained(cluster, node))
        (llvm::any_of(cluster, [&](size_t member) { return facts[member].ancestors[node]; })
             ? before
             : after)
            .push_back(node);
    gather(before, order);
    order.push_back(cluster);
    gather(after, order);
  }

  /// The nodes as they stand.
  std::vector<Cluster> adjacent() {
    std::vector<Cluster> order;
    for (size_t node = 0; node < code.size(); ++node)
      if (!order.empty() && joins(order.back(), node))
        order.back().push_back(node);
      else
        order.push_back({node});
    return order;
  }

  bool avoidedBarrier = false;

private:
  struct Facts {
    SmallVector<Access> accesses;
    BitVector ancestors, meets, takesResults;
    bool reduces = false; ///< In an inner loop, whose end its consumers must wait for.
    /// How many such ends in its cluster it waits for; -1 if it can go with any.
    int phase = -1;
  };

  template <typename Test>
  bool conflict(size_t earlier, size_t later, const Test &test) const {
    for (const Access &a : facts[earlier].accesses)
      for (const Access &b : facts[later].accesses)
        if ((a.isStore || b.isStore) && test(a, b))
          return true;
    return false;
  }

  /// Whether a member stores, in an inner loop, what a node needs.
  bool feedsFromInnerLoop(size_t member, size_t node) const {
    return llvm::any_of(code[member].body, [&](const Node &inner) {
      return inner.isLoop() && llvm::any_of(accessesOf(frame, inner), [&](const Access &store) {
               return store.isStore && llvm::any_of(facts[node].accesses, [&](const Access &other) {
                        return mayMeet(frame, store, other);
                      });
             });
    });
  }

  bool joins(const Cluster &cluster, size_t node) {
    if (!haveSameTrips(code[cluster[0]], code[node]) ||
        (!hasLoop(code[node].body) && cluster.size() >= how.mostLoops))
      return false;
    Facts &own = facts[node];
    own.phase = -1;
    for (size_t member : cluster) {
      auto meetAcross = [&](const Access &a, const Access &b) {
        return mayMeetAcross(frame, a, code[member], b, code[node]);
      };
      if (own.takesResults[member] || (own.meets[member] && conflict(member, node, meetAcross)))
        return false;
      if (own.meets[member])
        own.phase = std::max(own.phase, std::max(facts[member].phase, 0) + facts[member].reduces);
    }
    SmallVector<size_t> feeders;
    llvm::copy_if(cluster, std::back_inserter(feeders), [&](size_t member) {
      return own.meets[member] && feedsFromInnerLoop(member, node);
    });
    if (!how.trapsBarriers && llvm::any_of(feeders, [&](size_t member) {
          return facts[member].phase >= 0 && facts[member].phase != own.phase;
        })) {
      avoidedBarrier = true;
      return false;
    }
    for (size_t member : feeders)
      facts[member].phase = std::max(facts[member].phase, own.phase);
    return true;
  }

  /// A loop that has nothing to do with the others is better fused with a loop that needs it.
  void leaveToConsumers(Cluster &cluster, ArrayRef<size_t> nodes) {
    for (size_t member : Cluster(cluster)) {
      auto isRelated = [&](size_t other) {
        return facts[other].ancestors[member] || facts[member].ancestors[other];
      };
      auto consumes = [&](size_t other) {
        return facts[other].meets[member] && haveSameTrips(code[member], code[other]);
      };
      if (cluster.size() > 1 && llvm::none_of(cluster, isRelated) && llvm::any_of(nodes, consumes))
        llvm::erase(cluster, member);
    }
  }

  const Frame &frame;
  const Code &code;
  const Fusion &how;
  std::vector<Facts> facts;
};

bool fuseBlock(const Frame &frame, Code &code, const Fusion &how, bool movesCode) {
  bool avoidedBarrier = false;
  if (llvm::count_if(code, std::mem_fn(&Node::isLoop)) > 1) {
    Planner planner(frame, code, how);
    std::vector<Cluster> order;
    if (movesCode)
      planner.gather(llvm::to_vector(llvm::seq(code.size())), order);
    else
      order = planner.adjacent();
    avoidedBarrier = planner.avoidedBarrier;
    Code result;
    for (const Cluster &cluster : order) {
      result.push_back(std::move(code[cluster[0]]));
      for (size_t member : llvm::drop_begin(cluster))
        mergeLoops(result.back(), std::move(code[member]));
    }
    code = std::move(result);
  }
  for (Node &node : code)
    avoidedBarrier |= fuseBlock(frame, node.body, how, true);
  return avoidedBarrier;
}

} // namespace

void gatherLoops(const Frame &frame, Code &code, const Fusion &how) {
  std::vector<Cluster> order;
  Planner(frame, code, how).gather(llvm::to_vector(llvm::seq(code.size())), order);
  Code result;
  for (const Cluster &cluster : order)
    for (size_t node : cluster)
      result.push_back(std::move(code[node]));
  code = std::move(result);
}

bool fuseLoops(Frame &frame, Code &code, const Fusion &how) {
  unsigned before = countNodes(code);
  expandShortLoops(frame, code, how.expandedTrips);
  // What was written out stands between loops that were adjacent.
  bool avoidedBarrier = fuseBlock(frame, code, how, countNodes(code) != before);
  tidy(frame, code);
  dropDeadStores(frame, code);
  return avoidedBarrier;
}

} // namespace foothill::vfir
