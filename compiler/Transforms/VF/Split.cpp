// The core finds independent work only among the instructions in its queues. A body that is one
// long chain fills them, and two loops of half its length can be faster.

#include "compiler/Transforms/VF/Dependences.h"
#include "compiler/Transforms/VF/Fuse.h"
#include "compiler/Transforms/VF/Simplify.h"

using namespace mlir;

namespace foothill::vfir {
namespace {

constexpr unsigned shortestBody = 12;

/// The loops of a nest in which each has one inside it, from the outermost. Empty for other nests.
SmallVector<Node *> chainOf(Node &nest) {
  SmallVector<Node *> loops = {&nest};
  while (hasLoop(loops.back()->body)) {
    Code &body = loops.back()->body;
    if (llvm::count_if(body, std::mem_fn(&Node::isLoop)) > 1 || !loops.back()->carried.empty())
      return {};
    loops.push_back(&*llvm::find_if(body, std::mem_fn(&Node::isLoop)));
  }
  return loops;
}

class Splitter {
public:
  Splitter(Frame &frame, Node nest)
      : frame(frame), nest(std::move(nest)), loops(chainOf(this->nest)) {}

  /// Appends the two nests, unless it cannot.
  bool split(Code &code) {
    if (loops.empty() ||
        llvm::count_if(body(), [](const Node &node) { return node.kind == Node::Kind::Compute; }) <
            shortestBody ||
        !findAxes() || !mayRunApart())
      return false;
    std::optional<size_t> best;
    size_t size = body().size(), fewest = 0;
    auto distance = [&](size_t cut) { return std::max(2 * cut, size) - std::min(2 * cut, size); };
    for (size_t cut = size / 3; cut <= size - size / 3; ++cut)
      if (std::optional<size_t> count = findCrossing(cut))
        if (!best || std::pair(*count, distance(cut)) < std::pair(fewest, distance(*best)))
          std::tie(best, fewest) = std::pair(cut, *count);
    if (!best)
      return false;
    findCrossing(*best);
    for (auto &[reg, view] : crossing)
      view = frame.addScratch(frame.types[reg], sizes);
    code.push_back(firstHalf());
    code.push_back(secondHalf());
    return true;
  }

private:
  Code &body() { return loops.back()->body; }

  /// Scratch has an axis for each loop, and the lanes along its last.
  bool findAxes() {
    SmallVector<Node *> order = loops;
    auto *lanes = std::stable_partition(order.begin(), order.end(),
                                        [](const Node *loop) { return loop->step == 1; });
    for (const Node *loop : order) {
      if (loop->begin.constant() != 0 || frame.limits.bound(loop->end).value_or(0) < 2)
        return false;
      sizes.push_back(loop->end);
      indices.push_back({loop->counter});
    }
    step = order.back()->step;
    return lanes + 1 == order.end() && runsAlongLanes(*order.back());
  }

  bool mayRunApart() {
    accesses = accessesOf(frame, nest);
    for (const Node *loop : loops) {
      if (!hasIndependentTrips(frame, *loop))
        return false;
      for (const Node &node : loop->body)
        if (loop != loops.back() && node.isAccess() && conflicts(Access(frame, node)))
          return false;
    }
    return true;
  }

  bool conflicts(const Access &access) const {
    return llvm::any_of(accesses, [&](const Access &other) {
      bool isItself = other.isStore == access.isStore && other.value == access.value &&
                      other.view == access.view;
      return !isItself && (access.isStore || other.isStore) && mayMeet(frame, access, other);
    });
  }

  /// Counts the values that a cut before this position passes on, if it can be made.
  std::optional<size_t> findCrossing(size_t cut) {
    isFirst.assign(body().size(), false);
    crossing.clear();
    DenseSet<Register> late(loops.back()->carried.begin(), loops.back()->carried.end()), early;
    auto cross = [&](Register reg) {
      if (early.contains(reg))
        crossing[reg];
    };
    for (auto [position, node] : llvm::enumerate(body())) {
      bool waits = position >= cut;
      forEachUse(node, [&](Register reg) { waits |= late.contains(reg); });
      isFirst[position] = !waits;
      if (waits) {
        if (position < cut && node.isAccess())
          return std::nullopt;
        late.insert(node.results.begin(), node.results.end());
        forEachUse(node, cross);
      } else if (node.kind == Node::Kind::Compute ||
                 (node.kind == Node::Kind::Load && conflicts(Access(frame, node)))) {
        early.insert(node.results.begin(), node.results.end());
      }
    }
    llvm::for_each(loops.back()->yields, cross);
    bool fits = llvm::all_of(crossing, [&](auto entry) {
      return !frame.isPredicate(entry.first) && frame.lanesOf(entry.first) == step;
    });
    return fits ? std::optional(crossing.size()) : std::nullopt;
  }

  /// It computes all that the nest did, but stores only what it must. The rest is then dead.
  Node firstHalf() {
    Node first = nest;
    SmallVector<Node *> chain = chainOf(first);
    Code kept;
    for (auto [node, isEarly] : llvm::zip(chain.back()->body, isFirst))
      if (isEarly || !node.isStore())
        kept.push_back(node);
    // The lanes past the tail cross too: in the terms of a reduction, they hold its identity.
    Register mask = kept.emplace_back(frame.uniformMask(nest.loc, step)).results[0];
    for (auto [reg, view] : crossing)
      kept.push_back({.kind = Node::Kind::Store,
                      .loc = nest.loc,
                      .operands = {mask, reg},
                      .view = view,
                      .indices = indices});
    chain.back()->body = std::move(kept);
    for (Node *loop : llvm::drop_begin(llvm::reverse(chain)))
      std::erase_if(loop->body, std::mem_fn(&Node::isStore));
    return Renaming().copy(frame, {first}).front();
  }

  Node secondHalf() {
    Code kept;
    Renaming renaming;
    for (auto [reg, view] : crossing) {
      Register loaded = renaming.registers[reg] = frame.addRegister(frame.types[reg]);
      kept.push_back({.kind = Node::Kind::Load,
                      .loc = nest.loc,
                      .results = {loaded},
                      .view = view,
                      .indices = indices});
    }
    for (auto [node, isEarly] : llvm::zip(body(), isFirst))
      if (!isEarly || !node.isStore())
        kept.push_back(node);
    body() = std::move(kept);
    Code second = {nest};
    renaming.apply(second);
    return second.front();
  }

  Frame &frame;
  Node nest;
  SmallVector<Node *> loops;
  SmallVector<Access> accesses;
  SmallVector<Extent> sizes;
  SmallVector<Index, 2> indices;
  int64_t step = 1;
  SmallVector<bool> isFirst;
  llvm::MapVector<Register, unsigned> crossing; ///< With the scratch that holds each.
};

} // namespace

std::optional<Code> splitNest(Frame &frame, const Code &code, size_t position) {
  Code result(code.begin(), code.begin() + position);
  if (!code[position].isLoop() || !Splitter(frame, code[position]).split(result))
    return std::nullopt;
  result.insert(result.end(), code.begin() + position + 1, code.end());
  dropDeadValues(result);
  tidy(frame, result);
  return result;
}

} // namespace foothill::vfir
