// What to fuse, where to split and how to unroll.

#include "compiler/Transforms/VF/Dependences.h"
#include "compiler/Transforms/VF/Fuse.h"
#include "compiler/Transforms/VF/Search.h"
#include "compiler/Transforms/VF/Simplify.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace foothill::vfir {
namespace {

/// An unrolled nest stays well within the instruction cache, which the model leaves out.
constexpr unsigned mostInstructions = 768;
/// A split is priced before either side's unrolling is chosen, and takes room in UB.
constexpr double splitMargin = 0.05;

/// Cuts a function where no register is live, so that each nest is unrolled and priced alone.
std::vector<Code> piecesOf(Frame &frame, Code code) {
  tidy(frame, code);
  placeBarriers(frame, code);
  DenseMap<Register, size_t> lastUse;
  for (auto [position, node] : llvm::enumerate(code))
    forEachNode(ArrayRef(node), [&](const Node &user) {
      forEachUse(user, [&](Register reg) { lastUse[reg] = position; });
    });
  size_t loopsLeft = llvm::count_if(code, std::mem_fn(&Node::isLoop)), liveUntil = 0;
  std::vector<Code> pieces(1);
  for (auto [position, node] : llvm::enumerate(code)) {
    if (liveUntil < position && loopsLeft > 0 && hasLoop(pieces.back()))
      pieces.emplace_back();
    for (Register reg : node.results)
      liveUntil = std::max(liveUntil, lastUse.lookup(reg));
    loopsLeft -= node.isLoop();
    pieces.back().push_back(std::move(node));
  }
  return pieces;
}

bool hasNestedLoops(const Code &piece) {
  return llvm::any_of(piece, [](const Node &node) { return hasLoop(node.body); });
}

/// Several rows at once hide the latency at the start and the end of each.
SmallVector<Unrolling> guessOuterTrips(const Frame &frame, const Code &piece) {
  bool isSerial = false, reduces = false;
  int64_t rows = 1;
  forEachNode(piece, [&](const Node &loop) {
    if (loop.isLoop() && !hasLoop(loop.body)) {
      isSerial |= hasSerialChain(frame, loop);
      reduces |= !loop.carried.empty();
    } else if (loop.isLoop() && !hasNestedLoops(loop.body) && hasIndependentTrips(frame, loop)) {
      rows = std::max(rows, tripsOf(frame, loop));
    }
  });
  SmallVector<Unrolling> guesses;
  for (unsigned outer : {4u, 2u})
    if (rows > outer / 2)
      guesses.push_back({isSerial ? 1 : (reduces ? 8 : 4) / outer, outer});
  return guesses;
}

Code unrollByGuess(const Search &search, Frame &frame, const Code &piece) {
  SmallVector<Unrolling> guesses;
  if (unsigned factor = search.options.unroll) {
    guesses = {{factor}, {factor, 1, false}, {factor, 1, false, true}};
  } else {
    guesses = guessOuterTrips(frame, piece);
    guesses.append({{4}, {2}, {2, 1, true, true}, {1}, {1, 1, true, true}});
    llvm::erase_if(guesses, [size = countNodes(piece)](Unrolling how) {
      return how.inner * how.outer > 1 && how.inner * how.outer * size > mostInstructions;
    });
  }
  Code code;
  for (Unrolling how : guesses)
    if (code = unroll(frame, piece, how); pressureOf(frame, code).fits())
      break;
  return code;
}

Unrolling chooseUnrolling(Search &search, Frame &frame, const Code &piece) {
  auto loop = llvm::find_if(piece, std::mem_fn(&Node::isLoop));
  Contest contest(search, loop == piece.end() ? frame.loc : Location(loop->loc),
                  llvm::formatv("unrolling and order of {0} instructions", countNodes(piece)));
  unsigned fixed = search.options.unroll;
  Unrolling best{std::max(fixed, 1u), 1, false, true};
  // Gives whether it fits.
  auto enter = [&](Unrolling how) {
    if (!fixed && how.inner * how.outer > 1 &&
        how.inner * how.outer * countNodes(piece) > mostInstructions)
      return false;
    Code code = unroll(frame, piece, how);
    if (contest.enter(how.describe(), frame, code))
      best = how;
    return pressureOf(frame, code).fits();
  };

  bool fitsInterleaved = true;
  static constexpr unsigned factors[] = {1, 2, 3, 4, 6, 8};
  for (unsigned factor : fixed ? ArrayRef(fixed) : ArrayRef(factors))
    if (fitsInterleaved)
      fitsInterleaved = enter({factor}) || enter({factor, 1, true, true});
  unsigned factor = fixed ? fixed : std::max(best.inner, 2u);
  if (!enter({factor, 1, false}))
    enter({factor, 1, false, true});
  if (!fixed && hasNestedLoops(piece))
    for (unsigned outer : {2, 4, 8})
      for (unsigned inner = 1; inner * outer <= 8 && enter({inner, outer});)
        inner *= 2;
  if (!contest.hasLeader())
    contest.enter(best.describe(), frame, unroll(frame, piece, best), /*maySpill=*/true);
  return best;
}

unsigned countLoops(const Code &code) {
  unsigned count = 0;
  forEachNode(code, [&](const Node &node) { count += node.isLoop() && !hasLoop(node.body); });
  return count;
}

std::string describe(const Code &fused, const Fusion &how, bool isExpanded) {
  std::string text =
      llvm::formatv("{0} innermost loop{1}", countLoops(fused), countLoops(fused) == 1 ? "" : "s");
  if (isExpanded)
    text += llvm::formatv(", rows of up to {0} registers written out", how.expandedTrips);
  if (how.trapsBarriers)
    text += ", with a barrier in each outer trip";
  return text;
}

} // namespace

Code finishByGuess(Search &search, Frame &frame, Code code) {
  Code result;
  for (const Code &piece : piecesOf(frame, std::move(code)))
    std::ranges::move(unrollByGuess(search, frame, piece), std::back_inserter(result));
  return result;
}

Code finish(Search &search, Frame &frame, Code code) {
  if (!search.isThorough)
    return finishByGuess(search, frame, std::move(code));
  Code result;
  for (const Code &piece : piecesOf(frame, std::move(code))) {
    auto [known, isNew] = search.unrollings.try_emplace(keyOf(frame, piece));
    if (isNew)
      known->second = chooseUnrolling(search, frame, piece);
    std::ranges::move(unroll(frame, piece, known->second), std::back_inserter(result));
  }
  return result;
}

void moveCode(Frame &frame, Code &code) {
  hoistInvariants(frame, code);
  gatherLoops(frame, code, {});
}

Code fuse(Search &search, Frame &frame, const Code &code, bool explains) {
  Contest contest(search, frame.loc,
                  explains ? llvm::formatv("fusion of {0} loops", countLoops(code)).str() : "");
  auto hasRows = [&](int64_t over, int64_t upTo) {
    bool found = false;
    forEachNode(code, [&](const Node &loop) {
      int64_t trips = expandedTrips(frame, loop).value_or(0);
      found |= over < trips && trips <= upTo;
    });
    return found;
  };
  Code best = code;
  // Gives whether trapping barriers would fuse more.
  auto enter = [&](const Fusion &how) {
    if (!contest.isOpen())
      return false;
    Code fused = code;
    if (how.trapsBarriers)
      gatherLoops(frame, fused, how);
    bool avoidedBarrier = fuseLoops(frame, fused, how);
    if (contest.enter(describe(fused, how, hasRows(1, how.expandedTrips)), frame,
                      finishByGuess(search, frame, fused)))
      best = std::move(fused);
    return avoidedBarrier;
  };

  constexpr int64_t usual = Fusion().expandedTrips;
  if (enter({usual}))
    enter({usual, true});
  if (hasRows(usual, 2 * usual))
    enter({2 * usual});
  if (hasRows(1, usual) && (!contest.hasLeader() || countLoops(best) == 0))
    enter({1});
  // Too many values are live in one loop.
  for (unsigned most = countLoops(code) / 2; most > 0 && !contest.hasLeader(); most /= 2)
    enter({0, false, most});
  return best;
}

Code split(Search &search, Frame &frame, Code code) {
  for (size_t position = 0; search.isThorough && position < code.size();) {
    std::optional<Code> halves = splitNest(frame, code, position);
    if (!halves) {
      ++position;
      continue;
    }
    Contest contest(
        search, code[position].loc,
        llvm::formatv("split of a loop of {0} instructions", countNodes(code[position].body)));
    contest.enter("whole", frame, finishByGuess(search, frame, code), /*maySpill=*/true);
    if (contest.enter("in two", frame, finishByGuess(search, frame, *halves), /*maySpill=*/true,
                      splitMargin))
      code = std::move(*halves);
    else
      ++position;
  }
  return code;
}

} // namespace foothill::vfir
