// The loops that are fastest for one op may not fuse with its neighbours', so versions are chosen
// for all ops of one shape together, by the cycles of the whole function.

#include "compiler/Transforms/VF/Search.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace foothill::vfir {
namespace {

struct Choice {
  Loops loops;
  bool isTree = false;
};

/// The ops of one shape.
struct Family {
  ArrayRef<Extent> extents;
  SmallVector<const TileOp *> ops;
  SmallVector<Choice> choices; ///< The likeliest first.
  size_t chosen = 0;
  double rowwiseError = 0; ///< Of its sums of rows.
};

/// Adding n terms one by one errs by at most n - 1 roundings of the sum of their sizes.
double rowwiseErrorOf(const TileOp &sum, const Limits &limits, const Target &target) {
  auto type = cast<FloatType>(sum.destination().view.element);
  double terms = 1, most = 8.0 * double(target.memory(Space::UB).bytes) / type.getWidth();
  for (auto [extent, isKept] : llvm::zip(sum.extents, sum.destination().hasAxis))
    if (std::optional<int64_t> bound = limits.bound(extent); !isKept)
      terms *= bound ? double(*bound) : most;
  return std::ldexp(std::min(terms, most) - 1, -static_cast<int>(type.getFPMantissaWidth()));
}

/// One rounding, which is of up to four units where the reciprocal is subnormal.
constexpr double reciprocalError = 4 * 0x1p-24;

class Chooser {
public:
  Chooser(Search &search, const Run &run)
      : search(search), run(run), target(*search.target), frame(run.makeFrame()) {
    for (const TileOp &op : run.ops) {
      auto *family = llvm::find_if(
          families, [&](const Family &known) { return known.extents == ArrayRef(op.extents); });
      if (family == families.end())
        family = &families.emplace_back(Family{op.extents});
      family->ops.push_back(&op);
      if (op.sumsRows())
        family->rowwiseError =
            std::max(family->rowwiseError, rowwiseErrorOf(op, run.limits, target));
    }
    for (Family &family : families)
      listChoices(family);
    dividesBySums = llvm::any_of(run.ops, std::mem_fn(&TileOp::mayInvert));
    inverts = dividesBySums && reciprocalError <= search.options.errorBound;
  }

  std::pair<std::vector<Version>, uint64_t> choose(bool explains) {
    Contest contest(search, frame.loc,
                    explains ? llvm::formatv("versions of {0} op{1}", run.ops.size(),
                                             run.ops.size() == 1 ? "" : "s")
                                   .str()
                             : "");
    std::vector<Version> best = versions();
    std::vector<std::vector<Version>> tried;
    auto leads = [&] {
      std::vector<Version> candidate = versions();
      if (!contest.isOpen() || llvm::is_contained(tried, candidate))
        return false;
      tried.push_back(candidate);
      Code code = lowerAll(candidate);
      if (search.options.fusion) {
        moveCode(frame, code);
        code = fuse(search, frame, code, false);
      }
      bool isBest = contest.enter(describe(), frame, finishByGuess(search, frame, code),
                                  /*maySpill=*/!contest.hasLeader());
      if (isBest)
        best = candidate;
      return isBest;
    };
    if (!search.isThorough)
      return {best, 0};
    leads();
    for (Family &family : families) {
      for (size_t choice = 1; choice < family.choices.size(); ++choice)
        if (size_t kept = std::exchange(family.chosen, choice); !leads())
          family.chosen = kept;
      if (family.rowwiseError > search.options.errorBound)
        contest.drop(shapeOf(family) + " summed row by row", search.objectTo(family.rowwiseError));
    }
    if (inverts) {
      inverts = false;
      inverts = !leads();
    } else if (dividesBySums) {
      contest.drop("by reciprocals", search.objectTo(reciprocalError));
    }
    for (Lanes choice : {Lanes::OfFamily, Lanes::OfOp})
      if (Lanes kept = std::exchange(lanes, choice); !leads())
        lanes = kept;
    return {best, contest.cycles()};
  }

  std::string key() {
    std::vector<Version> apart = versions();
    for (Version &version : apart)
      version.loops = Loops::Rows;
    return keyOf(frame, lowerAll(apart)) + describe() + std::to_string(run.ops.size());
  }

private:
  /// Whose widest type decides how many lanes an op takes. Loops fuse only if they take as many.
  enum class Lanes : uint8_t { OfRun, OfFamily, OfOp };

  Code lowerAll(ArrayRef<Version> chosen) {
    Code code;
    for (auto [op, version] : llvm::zip(run.ops, chosen))
      lower(op, version, frame, code);
    return code;
  }

  /// Whether the family has an element for each row of another, whose loop over rows it might join.
  bool hasOneForEachRow(const Family &family) const {
    return llvm::any_of(families, [&](const Family &other) {
      return !family.extents.empty() && other.extents.size() > family.extents.size() &&
             other.extents.take_front(family.extents.size()) == family.extents;
    });
  }

  void listChoices(Family &family) const {
    auto any = [&](auto test) {
      return llvm::any_of(family.ops, [&](const TileOp *op) { return std::invoke(test, *op); });
    };
    bool hasSum = any(&TileOp::sumsRows),
         mayGoRowwise = family.rowwiseError <= search.options.errorBound;
    bool isAlone = run.ops.size() == 1;
    if (any(&TileOp::reducesRows) && !isAlone)
      family.choices.push_back({Loops::Columns, !mayGoRowwise});
    else if (!isAlone && any([](const TileOp &op) {
               return op.flattened().extents.size() > 1 || (op.reduces && op.extents.size() > 1);
             }))
      family.choices.push_back({Loops::Rows});
    family.choices.push_back({Loops::Flat, hasSum});
    if (hasSum && mayGoRowwise)
      family.choices.push_back({Loops::Flat, false});
    if (hasOneForEachRow(family))
      family.choices.push_back({Loops::Elements, hasSum});
  }

  std::vector<Version> versions() const {
    auto fewestLanes = [&](auto &&ops) {
      int64_t fewest = INT64_MAX;
      for (const TileOp &op : ops)
        fewest = std::min(fewest, op.mostLanes());
      return fewest;
    };
    std::vector<Version> result(run.ops.size());
    for (const Family &family : families) {
      int64_t shared = lanes == Lanes::OfRun ? fewestLanes(run.ops)
                                             : fewestLanes(llvm::make_pointee_range(family.ops));
      Choice choice = family.choices[family.chosen];
      for (const TileOp *op : family.ops)
        result[op - run.ops.data()] = {
            choice.loops == Loops::Elements && (op->reduces || op->hasBits()) ? Loops::Flat
                                                                              : choice.loops,
            choice.isTree && op->sumsRows(), lanes == Lanes::OfOp ? op->mostLanes() : shared,
            inverts && op->mayInvert};
    }
    return result;
  }

  static std::string shapeOf(const Family &family) {
    auto text = [](Extent extent) { return extent.dynamic ? "?" : std::to_string(extent.factor); };
    return family.extents.empty() ? "1"
                                  : llvm::join(llvm::map_to_vector(family.extents, text), "x");
  }

  std::string describe() const {
    static constexpr StringLiteral ways[] = {"flat", "by rows", "by columns", "by elements"};
    SmallVector<std::string> parts;
    for (const Family &family : families) {
      Choice choice = family.choices[family.chosen];
      parts.push_back(shapeOf(family) + " " + ways[size_t(choice.loops)].str());
      if (llvm::any_of(family.ops, std::mem_fn(&TileOp::sumsRows)))
        parts.back() += choice.isTree ? " with a tree" : " with a row-wise sum";
    }
    if (lanes != Lanes::OfRun)
      parts.emplace_back(lanes == Lanes::OfOp ? "lanes by op" : "lanes by shape");
    if (inverts)
      parts.emplace_back("by reciprocals");
    return llvm::join(parts, ", ");
  }

  Search &search;
  const Run &run;
  const Target &target;
  Frame frame;
  SmallVector<Family> families;
  Lanes lanes = Lanes::OfRun;
  bool dividesBySums = false, inverts = false;
};

} // namespace

std::pair<std::vector<Version>, uint64_t> chooseVersions(Search &search, const Run &run,
                                                         bool explains) {
  Chooser chooser(search, run);
  if (!search.isThorough)
    return chooser.choose(false);
  auto [known, isNew] = search.versions.try_emplace(chooser.key());
  if (isNew || (explains && search.explain))
    known->second = chooser.choose(explains);
  return known->second;
}

} // namespace foothill::vfir
