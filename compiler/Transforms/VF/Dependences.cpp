#include "compiler/Transforms/VF/Dependences.h"

using namespace mlir;

namespace foothill::vfir {
namespace {

/// The elements of one axis that an access takes, counted from its counter.
struct Window {
  Window(const Access &access, size_t axis)
      : counter(access.indices[axis].counter), begin(access.indices[axis].offset),
        end(begin + (axis + 1 == access.indices.size() ? access.width : 1)) {}

  Counter counter;
  int64_t begin, end;
};

/// Whether some axis keeps two accesses apart, by a test of their windows on it.
template <typename Test>
bool areApart(const Frame &frame, const Access &a, const Access &b, const Test &separates) {
  Overlap overlap = overlapOf(frame.views[a.view], frame.views[b.view]);
  if (overlap == Overlap::None || overlap == Overlap::Unknown)
    return overlap == Overlap::None;
  return llvm::any_of(llvm::seq(a.indices.size()),
                      [&](size_t axis) { return separates(Window(a, axis), Window(b, axis)); });
}

bool areDisjoint(Window a, Window b) { return a.end <= b.begin || b.end <= a.begin; }

constexpr Barrier barriers[] = {Barrier::StoreLoad, Barrier::LoadStore, Barrier::StoreStore};

bool orders(Barrier barrier, const Access &earlier, const Access &later) {
  return earlier.isStore == (barrier != Barrier::LoadStore) &&
         later.isStore == (barrier != Barrier::StoreLoad);
}

/// Follows only the instructions of one block.
bool dependsOn(Register value, Register source, const Code &code,
               const DenseMap<Register, size_t> &definitions) {
  llvm::SmallSetVector<Register, 16> cone;
  cone.insert(value);
  for (size_t i = 0; i < cone.size(); ++i)
    if (auto found = definitions.find(cone[i]); found != definitions.end()) {
      if (cone[i] == source)
        return true;
      if (code[found->second].kind == Node::Kind::Compute)
        forEachUse(code[found->second], [&](Register reg) { cone.insert(reg); });
    }
  return false;
}

/// Keeps, of the views that a loaded view might share its buffer with, those to which this code
/// stores each of its loads' places by way of that load.
void narrowSuccessors(const Frame &frame, const Code &code,
                      llvm::MapVector<unsigned, SmallVector<unsigned>> &successors) {
  DenseMap<Register, size_t> definitions;
  for (auto [position, node] : llvm::enumerate(code))
    if (!node.isLoop())
      for (Register reg : node.results)
        definitions[reg] = position;
  for (const Node &node : code) {
    narrowSuccessors(frame, node.body, successors);
    if (node.kind != Node::Kind::Load)
      continue;
    Access load(frame, node);
    llvm::erase_if(successors[load.view], [&](unsigned view) {
      return llvm::none_of(code, [&](const Node &store) {
        return store.isStore() && store.view == view && store.indices == load.indices &&
               store.reach == load.reach &&
               dependsOn(store.operands[1].reg, load.value, code, definitions);
      });
    });
  }
}

class BarrierPlacer {
public:
  explicit BarrierPlacer(const Frame &frame) : frame(frame) {}

  /// For each kind of barrier, the accesses since the last one.
  using Unordered = std::array<SmallVector<Access>, std::size(barriers)>;

  Unordered place(Code &code, const Node *loop) {
    Unordered unordered;
    Code result;
    if (loop)
      addBetweenTrips(result, code, *loop);
    DenseMap<Register, size_t> definitions;
    for (Node &node : code) {
      SmallVector<Access> accesses = accessesOf(frame, node);
      for (auto [barrier, earlier] : llvm::zip(barriers, unordered)) {
        auto needsBarrier = [&](const Access &first) {
          return llvm::any_of(accesses, [&](const Access &second) {
            return orders(barrier, first, second) && mayMeet(frame, first, second) &&
                   (!node.isStore() || first.isStore ||
                    !dependsOn(second.value, first.value, result, definitions));
          });
        };
        if (llvm::any_of(earlier, needsBarrier)) {
          result.push_back({.kind = Node::Kind::Barrier, .loc = node.loc, .barrier = barrier});
          earlier.clear();
        }
      }
      Unordered added =
          node.isLoop() ? place(node.body, &node) : Unordered{accesses, accesses, accesses};
      for (auto [earlier, more] : llvm::zip(unordered, added))
        llvm::append_range(earlier, more);
      if (!node.isLoop())
        for (Register reg : node.results)
          definitions[reg] = result.size();
      result.push_back(std::move(node));
    }
    code = std::move(result);
    return unordered;
  }

private:
  void addBetweenTrips(Code &result, const Code &body, const Node &loop) {
    SmallVector<Access> accesses = accessesOf(frame, body);
    for (Barrier barrier : barriers)
      if (llvm::any_of(accesses, [&](const Access &first) {
            return llvm::any_of(accesses, [&](const Access &second) {
              return orders(barrier, first, second) &&
                     mayMeetAcross(frame, first, loop, second, loop);
            });
          }))
        result.push_back({.kind = Node::Kind::Barrier, .loc = loop.loc, .barrier = barrier});
  }

  const Frame &frame;
};

} // namespace

Access::Access(const Frame &frame, const Node &node)
    : view(node.view), indices(node.indices), reach(node.reach), isStore(node.isStore()),
      value(isStore ? node.operands[1].reg : node.results[0]) {
  width = reach == Reach::One ? 1 : frame.lanesOf(value);
}

SmallVector<Access> accessesOf(const Frame &frame, ArrayRef<Node> code) {
  SmallVector<Access> accesses;
  forEachNode(code, [&](const Node &node) {
    if (node.isAccess())
      accesses.emplace_back(frame, node);
  });
  return accesses;
}

bool mayMeet(const Frame &frame, const Access &a, const Access &b) {
  return !areApart(frame, a, b,
                   [](Window x, Window y) { return x.counter == y.counter && areDisjoint(x, y); });
}

bool mayMeetAcross(const Frame &frame, const Access &a, const Node &loopOfA, const Access &b,
                   const Node &loopOfB) {
  return !areApart(frame, a, b, [&](Window x, Window y) {
    if (x.counter == loopOfA.counter && y.counter == loopOfB.counter)
      return std::max(x.end, y.end) - std::min(x.begin, y.begin) <= loopOfA.step;
    return x.counter == none && y.counter == none && areDisjoint(x, y);
  });
}

bool isSamePlace(const Frame &frame, const Access &a, const Access &b) {
  if (a.reach != b.reach || a.width != b.width || a.indices != b.indices)
    return false;
  const View &first = frame.views[a.view], &second = frame.views[b.view];
  // The lanes past a view's end are masked off.
  return overlapOf(first, second) == Overlap::Same &&
         (a.reach == Reach::One || first.dims.empty() ||
          first.dims.back().size == second.dims.back().size);
}

bool hasIndependentTrips(const Frame &frame, const Node &loop) {
  SmallVector<Access> accesses = accessesOf(frame, loop.body);
  return llvm::none_of(accesses, [&](const Access &store) {
    return store.isStore && llvm::any_of(accesses, [&](const Access &other) {
             return mayMeetAcross(frame, store, loop, other, loop);
           });
  });
}

SmallVector<ViewPair> findInPlace(const Frame &frame, const Code &code, const Code &finished) {
  SmallVector<Access> accesses = accessesOf(frame, code);
  // Loaded only, or stored only and each place once, through one view that starts its buffer.
  auto isPlain = [&](const Access &access) {
    const View &view = frame.views[access.view];
    return view.isAllocated && view.offset == 0 && view.offsetTerms.empty() &&
           llvm::all_of(accesses, [&](const Access &other) {
             return &other == &access || !mayShareBuffer(view, frame.views[other.view]) ||
                    (other.view == access.view && other.isStore == access.isStore &&
                     !(access.isStore && mayMeet(frame, access, other)));
           });
  };
  llvm::MapVector<unsigned, bool> plain[2];
  for (const Access &access : accesses)
    plain[access.isStore].try_emplace(access.view, true).first->second &= isPlain(access);

  llvm::MapVector<unsigned, SmallVector<unsigned>> successors;
  auto haveOneStride = [](const View::Dim &a, const View::Dim &b) { return a.stride == b.stride; };
  for (auto [source, isSourcePlain] : plain[0])
    for (auto [result, isResultPlain] : plain[1])
      if (const View &from = frame.views[source], &to = frame.views[result];
          isSourcePlain && isResultPlain && from.bits() == to.bits() &&
          std::ranges::equal(from.dims, to.dims, haveOneStride))
        successors[source].push_back(result);
  narrowSuccessors(frame, finished, successors);
  SmallVector<ViewPair> pairs;
  for (const auto &[source, results] : successors)
    for (unsigned result : results)
      pairs.emplace_back(source, result);
  return pairs;
}

void placeBarriers(const Frame &frame, Code &code) { BarrierPlacer(frame).place(code, nullptr); }

} // namespace foothill::vfir
