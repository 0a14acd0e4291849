#include "compiler/Transforms/VF/Unroll.h"

#include "compiler/Dialect/AVE/AVE.h"
#include "compiler/Transforms/VF/Dependences.h"
#include "compiler/Transforms/VF/Registers.h"
#include "compiler/Transforms/VF/Simplify.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::hivmave;

namespace foothill::vfir {
namespace {

/// The instruction that takes a carried value and one more, if nothing else uses the two sums.
const Node *accumulatorOf(const Node &loop, size_t which) {
  unsigned uses = 0;
  forEachNode(loop.body, [&](const Node &node) {
    forEachUse(node, [&](Register reg) {
      uses += reg == loop.carried[which] || reg == loop.yields[which];
    });
  });
  auto found = llvm::find_if(loop.body, [&](const Node &node) {
    return node.kind == Node::Kind::Compute && node.results[0] == loop.yields[which] &&
           node.operands.size() == 3 && node.operands[0].reg == loop.carried[which];
  });
  return uses == 1 && found != loop.body.end() && llvm::count(loop.yields, loop.yields[which]) == 1
             ? &*found
             : nullptr;
}

/// Whether the terms of several trips may be combined first. A sum along lanes has no order to
/// keep.
bool mayRegroup(const Frame &frame, const Node &loop, const Node &accumulator) {
  bool isExact =
      accumulator
          .is<VFMaxOp, VFMinOp, VFSMaxOp, VFSMinOp, VFUMaxOp, VFUMinOp, VFAndOp, VFOrOp, VFXorOp>();
  bool isArithmetic = accumulator.is<VFAddOp, VFMulOp>() &&
                      (isa<IntegerType>(frame.types[accumulator.results[0]].getElementType()) ||
                       runsAlongLanes(loop));
  Register mask = accumulator.operands[2].reg;
  bool hasOneMask = llvm::none_of(
      loop.body, [&](const Node &node) { return llvm::is_contained(node.results, mask); });
  return (isExact || isArithmetic) && hasOneMask && !llvm::is_contained(loop.carried, mask);
}

/// Takes copies of one body instruction by instruction. Their loops become one.
Code interleave(MutableArrayRef<Code> copies) {
  Code result;
  for (size_t position = 0; position < copies[0].size(); ++position) {
    Node &first = copies[0][position];
    if (first.isLoop()) {
      SmallVector<Code> bodies;
      for (Code &copy : copies) {
        Node &loop = copy[position];
        Renaming(loop.counter, {first.counter}).apply(loop.body);
        bodies.push_back(std::exchange(loop.body, {}));
        if (&loop != &first)
          mergeLoops(first, std::move(loop));
      }
      first.body = interleave(bodies);
    }
    bool isShared = first.isLoop() || first.kind == Node::Kind::Barrier;
    for (Code &copy : copies.take_front(isShared ? 1 : copies.size()))
      result.push_back(std::move(copy[position]));
  }
  return result;
}

bool mayInterleave(const Frame &frame, const Node &loop) {
  return hasIndependentTrips(frame, loop) &&
         llvm::all_of(llvm::seq(loop.carried.size()),
                      [&](size_t which) { return accumulatorOf(loop, which); });
}

class Unroller {
public:
  Unroller(Frame &frame, const Node &loop, bool interleaves)
      : frame(frame), loop(loop), interleaves(interleaves && mayInterleave(frame, loop)) {
    for (size_t which = 0; which < loop.carried.size(); ++which) {
      const Node *accumulator = accumulatorOf(loop, which);
      regrouped.push_back(accumulator && mayRegroup(frame, loop, *accumulator) ? accumulator
                                                                               : nullptr);
      carried.push_back(loop.operands[which].reg);
    }
  }

  /// Appends a loop of whole groups of trips, and then the rest.
  void unroll(unsigned factor, Code &code) {
    int64_t group = factor * loop.step;
    Extent end = loop.end.roundedDown(group);
    if (end.constant() == group)
      addTrips({}, factor, code);
    else if (end.constant() != 0)
      addLoop({}, end, factor, code);
    if (loop.end.dynamic && end != loop.end)
      addLoop(end, loop.end, 1, code);
    else if (end != loop.end)
      addTrips({none, end.factor}, llvm::divideCeilSigned(loop.end.factor - end.factor, loop.step),
               code);
  }

  void addTrips(Index first, int64_t count, Code &code) {
    SmallVector<Code> copies;
    SmallVector<SmallVector<Register>> terms(carried.size());
    for (int64_t trip = 0; trip < count; ++trip) {
      Renaming renaming(loop.counter, {first.counter, first.offset + trip * loop.step});
      for (auto [inside, given] : llvm::zip(loop.carried, carried))
        renaming.registers[inside] = given;
      Code &copy = copies.emplace_back(renaming.copy(frame, loop.body));
      for (auto [which, accumulator] : llvm::enumerate(regrouped)) {
        Register next = renaming[loop.yields[which]];
        if (!accumulator) {
          carried[which] = next;
          continue;
        }
        terms[which].push_back(renaming[accumulator->operands[1].reg]);
        std::erase_if(copy,
                      [&](const Node &node) { return llvm::is_contained(node.results, next); });
      }
    }
    if (interleaves && count > 1)
      copies = {interleave(copies)};
    for (Code &copy : copies)
      std::ranges::move(copy, std::back_inserter(code));
    for (auto [accumulator, total, own] : llvm::zip(regrouped, carried, terms))
      if (!own.empty())
        total = combine(*accumulator, total, pairwise(*accumulator, own, code), code);
  }

  /// What stands for the loop's results.
  void renameResults(Renaming &renaming) const {
    for (auto [old, now] : llvm::zip(loop.results, carried))
      renaming.registers[old] = now;
  }

private:
  Register fresh(Register like) { return frame.addRegister(frame.types[like]); }

  Register combine(const Node &accumulator, Register a, Register b, Code &code) {
    Node &node = code.emplace_back(accumulator);
    node.operands = {a, b, accumulator.operands[2]};
    return node.results[0] = fresh(a);
  }

  Register pairwise(const Node &accumulator, ArrayRef<Register> terms, Code &code) {
    if (terms.size() == 1)
      return terms[0];
    Register low = pairwise(accumulator, terms.take_front(terms.size() / 2), code);
    return combine(accumulator, low,
                   pairwise(accumulator, terms.drop_front(terms.size() / 2), code), code);
  }

  void addLoop(Extent begin, Extent end, unsigned factor, Code &code) {
    Node node{.kind = Node::Kind::Loop,
              .loc = loop.loc,
              .counter = frame.addCounter(),
              .begin = begin,
              .end = end,
              .step = factor * loop.step};
    for (Register &reg : carried) {
      node.operands.push_back(reg);
      node.carried.push_back(reg = fresh(reg));
    }
    addTrips({node.counter}, factor, node.body);
    for (Register &reg : carried) {
      node.yields.push_back(reg);
      node.results.push_back(reg = fresh(reg));
    }
    code.push_back(std::move(node));
  }

  Frame &frame;
  const Node &loop;
  bool interleaves;
  SmallVector<const Node *> regrouped; ///< For each carried value, or null.
  SmallVector<Register> carried;       ///< After the trips so far.
};

/// Offers each loop, the inner ones first, to a function that may append something in its place.
void replaceLoops(Code &code, function_ref<bool(const Node &, Code &, Renaming &)> replace) {
  if (!hasLoop(code))
    return;
  Code result;
  Renaming renaming;
  for (Node &node : code) {
    if (node.isLoop()) {
      // The body may end in a loop whose results it yields.
      Node end{.kind = Node::Kind::Barrier, .yields = node.yields};
      node.body.push_back(std::move(end));
      replaceLoops(node.body, replace);
      node.yields = node.body.back().yields;
      node.body.pop_back();
    }
    Code one;
    one.push_back(std::move(node));
    if (!renaming.registers.empty())
      renaming.apply(one);
    if (!one[0].isLoop() || !replace(one[0], result, renaming))
      result.push_back(std::move(one[0]));
  }
  code = std::move(result);
}

unsigned heightOf(const Node &loop) {
  unsigned height = 0;
  for (const Node &node : loop.body)
    if (node.isLoop())
      height = std::max(height, heightOf(node) + 1);
  return height;
}

/// Unrolls the loops that have this many levels of loops in them, as the code first stands.
void unrollLevel(Frame &frame, Code &code, unsigned height, unsigned factor, bool interleaves) {
  DenseSet<Counter> chosen;
  forEachNode(code, [&](const Node &loop) {
    if (factor > 1 && loop.isLoop() && heightOf(loop) == height && loop.begin.constant() == 0 &&
        loop.end.constant() != 0 &&
        frame.limits.bound(loop.end).value_or(INT64_MAX) >=
            (loop.end.dynamic ? factor * loop.step : 0) &&
        (height == 0 || mayInterleave(frame, loop)))
      chosen.insert(loop.counter);
  });
  if (!chosen.empty())
    replaceLoops(code, [&](const Node &loop, Code &result, Renaming &renaming) {
      if (!chosen.contains(loop.counter))
        return false;
      Unroller unroller(frame, loop, interleaves);
      unroller.unroll(factor, result);
      unroller.renameResults(renaming);
      return true;
    });
}

} // namespace

std::string Unrolling::describe() const {
  std::string text = inner == 1 ? "not unrolled" : llvm::formatv("unrolled {0} times", inner).str();
  if (inner > 1)
    text += isInterleaved ? ", interleaved" : ", in turn";
  if (outer > 1)
    text += llvm::formatv(", {0} outer trips at once", outer);
  return isFrugal ? text + ", sparing registers" : text;
}

Code unroll(Frame &frame, Code code, Unrolling how) {
  if (how.isFrugal)
    orderFrugally(code);
  unrollLevel(frame, code, 1, how.outer, true);
  unrollLevel(frame, code, 0, how.inner, how.isInterleaved);
  tidy(frame, code);
  if (how.isFrugal)
    rematerialize(frame, code);
  return code;
}

std::optional<int64_t> expandedTrips(const Frame &frame, const Node &loop) {
  if (!loop.isLoop() || loop.begin.constant() != 0 || !runsAlongLanes(loop))
    return std::nullopt;
  // One trip does no harm where none is due, as its masks are then empty.
  if (loop.end.dynamic && frame.limits.bound(loop.end).value_or(INT64_MAX) > loop.step)
    return std::nullopt;
  return tripsOf(frame, loop);
}

void expandShortLoops(Frame &frame, Code &code, int64_t mostTrips) {
  replaceLoops(code, [&](const Node &loop, Code &result, Renaming &renaming) {
    std::optional<int64_t> trips = expandedTrips(frame, loop);
    if (!trips || *trips > mostTrips)
      return false;
    Unroller unroller(frame, loop, false);
    unroller.addTrips({}, *trips, result);
    unroller.renameResults(renaming);
    return true;
  });
}

bool hasSerialChain(const Frame &frame, const Node &loop) {
  return llvm::any_of(llvm::seq(loop.carried.size()), [&](size_t which) {
    const Node *accumulator = accumulatorOf(loop, which);
    return !accumulator || !mayRegroup(frame, loop, *accumulator);
  });
}

void mergeLoops(Node &into, Node other) {
  Renaming(other.counter, {into.counter}).apply(other.body);
  into.operands.append(other.operands);
  into.carried.append(other.carried);
  into.yields.append(other.yields);
  into.results.append(other.results);
  std::ranges::move(other.body, std::back_inserter(into.body));
}

} // namespace foothill::vfir
