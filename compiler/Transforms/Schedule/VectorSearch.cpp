#include "compiler/Transforms/Schedule/VectorSearch.h"

#include "compiler/Support/IR.h"
#include "compiler/Transforms/Schedule/Cuts.h"
#include "compiler/Transforms/Schedule/VectorKernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"

#include <numeric>

using namespace mlir;

namespace foothill::schedule {
namespace {

/// Kernels that run one after another, each with its tiling.
using Plan = std::vector<std::pair<TiledKernel, Tiling>>;

SmallVector<GmView::Index> along(AxisSet axes, ArrayRef<GmView::Index> values) {
  return llvm::map_to_vector(axesIn(axes), [&](unsigned axis) { return values[axis]; });
}

/// Each round of reductions over tiled rows repeats the work of those before it.
constexpr unsigned mostRounds = 3;

unsigned roundsOf(const TiledKernel &kernel) { return *llvm::max_element(kernel.levels()); }

/// Whether two smaller kernels might do better than the best of these tilings.
bool isWorthCutting(const TiledKernel &kernel, ArrayRef<Tiling> tilings) {
  if (kernel.alignedTo)
    return false;
  return tilings.empty() || tilings.front().cramped ||
         ((kernel.reduced & ~tilings.front().whole) && roundsOf(kernel) > mostRounds);
}

class Search {
public:
  Search(IndexMath &b, const Target &target, Tuner &tuner, int64_t budget)
      : b(b), target(target), tuner(tuner), budget(budget) {}

  SmallVector<Candidate> candidates(const TiledKernel &kernel) {
    SmallVector<Candidate> found;
    if (std::optional<Candidate> adaptive = runTimeCandidate(kernel))
      return {*adaptive};
    SmallVector<Tiling> tilings = shortlistTilings(kernel, target, budget);
    for (const Tiling &tiling : tilings)
      found.push_back(candidateOf("", {{kernel, tiling}}));
    if (isWorthCutting(kernel, tilings))
      if (std::optional<Plan> plan = planOf(cutInTwo(b, kernel)))
        found.push_back(
            candidateOf("cut into " + std::to_string(plan->size()) + " kernels, ", *plan));
    if (std::optional<Plan> plan = planOf(alignRows(b, kernel, target)))
      found.push_back(candidateOf("rows loaded from block boundaries, ", *plan));
    for (unsigned splits : splitsWorthTrying(kernel))
      if (std::optional<Plan> plan = planOf(splitReductions(b, kernel, splits)))
        found.push_back(
            candidateOf("reduced by " + std::to_string(splits) + " cores each, ", *plan));
    return found;
  }

  SmallVector<Candidate> longShots(const TiledKernel &kernel) {
    SmallVector<Candidate> found;
    if (tuner.wantsLongShots() && !runTimeCandidate(kernel))
      for (const Tiling &tiling : longlistTilings(kernel, target, budget))
        found.push_back(candidateOf("", {{kernel, tiling}}));
    return found;
  }

private:
  /// Splitting pays only where the rows are few and long.
  SmallVector<unsigned> splitsWorthTrying(const TiledKernel &kernel) const {
    constexpr int64_t leastElementsPerCore = 1024, mostRowsPerCore = 256;
    if (!kernel.reduced || !kernel.isStatic() || roundsOf(kernel) > mostRounds)
      return {};
    int64_t length = *getConstantIntValue(b.product(along(kernel.reduced, kernel.extents)));
    int64_t rows =
        *getConstantIntValue(b.product(along(kernel.axes & ~kernel.reduced, kernel.extents)));
    unsigned cores = target.vectorCores;
    if (rows > mostRowsPerCore * cores || rows * length < leastElementsPerCore * cores)
      return {};
    llvm::SmallSetVector<unsigned, 4> splits;
    for (unsigned count : {cores, cores / 4, cores / unsigned(std::gcd<int64_t>(rows, cores))})
      if (count > 1 && length >= 4 * count)
        splits.insert(count);
    return SmallVector<unsigned>(splits.getArrayRef());
  }

  /// The best tiling by formula for each part, cutting further those that do not fit.
  std::optional<Plan> planOf(std::optional<std::vector<TiledKernel>> parts) {
    if (!parts)
      return std::nullopt;
    Plan plan;
    for (TiledKernel &part : *parts) {
      part.mergeAxes(b);
      SmallVector<Tiling> tilings = shortlistTilings(part, target, budget);
      std::optional<Plan> smaller;
      if (isWorthCutting(part, tilings))
        smaller = planOf(cutInTwo(b, part));
      if (smaller && (tilings.empty() || estimateOf(*smaller) < tilings.front().estimate))
        llvm::append_range(plan, *smaller);
      else if (!tilings.empty())
        plan.emplace_back(std::move(part), tilings.front());
      else
        return std::nullopt;
    }
    return plan;
  }

  static double estimateOf(const Plan &plan) {
    double cycles = 0;
    for (const auto &[kernel, tiling] : plan)
      cycles += tiling.estimate;
    return cycles;
  }

  Candidate candidateOf(const std::string &how, const Plan &plan) {
    Candidate candidate{.estimate = estimateOf(plan)};
    SmallVector<std::string> tiles;
    for (const auto &[kernel, tiling] : plan) {
      tiles.push_back(describeSizes(along(kernel.axes, tiling.sizes)));
      candidate.instructions += tiling.instructions;
      candidate.rounds = std::max(candidate.rounds, tiling.rounds);
    }
    candidate.description = how + "tiles of " + llvm::join(tiles, ", ");
    candidate.build = [this, plan](IndexMath &into) {
      for (const auto &[kernel, tiling] : plan)
        launchVectorKernel(into, tuner.nextName(), kernel, tiling, target);
    };
    return candidate;
  }

  /// For dynamic extents, the host sizes the tiles, and takes a single pass if the rows fit.
  std::optional<Candidate> runTimeCandidate(const TiledKernel &kernel) {
    int64_t capacity = kernel.isStatic() ? 0 : runTimeCapacity(kernel, target, budget);
    if (capacity == 0)
      return std::nullopt;
    auto build = [this, &kernel, capacity](IndexMath &into) {
      Tiling tiling = buildRunTimeTiling(into, kernel, target, capacity);
      auto fits = [&](AxisSet axes) {
        return into.equal(into.product(along(axes, tiling.sizes)),
                          into.max(into.index(1), into.product(along(axes, kernel.extents))));
      };
      auto launch = [&](AxisSet whole) {
        tiling.whole = whole;
        launchVectorKernel(into, tuner.nextName(), kernel, tiling, target);
      };
      if (kernel.whole)
        into.create<cf::AssertOp>(fits(kernel.whole),
                                  "the axis of a sort or a gather must fit in UB");
      if (!kernel.reduced)
        return launch(kernel.whole);
      int64_t leastLength = 1;
      for (GmView::Index extent : along(kernel.reduced, kernel.extents))
        leastLength *= getConstantIntValue(extent).value_or(1);
      if (leastLength > capacity)
        return launch(0);
      auto branch = into.create<scf::IfOp>(fits(kernel.reduced), /*withElseRegion=*/true);
      OpBuilder::InsertionGuard guard(into);
      into.setInsertionPointToStart(branch.thenBlock());
      launch(kernel.reduced);
      into.setInsertionPointToStart(branch.elseBlock());
      launch(0);
    };
    return Candidate{.description =
                         llvm::formatv("tiles of up to {0} elements, sized at launch", capacity),
                     .build = build};
  }

  IndexMath &b;
  const Target &target;
  Tuner &tuner;
  int64_t budget;
};

std::string describeKernel(const TiledKernel &kernel) {
  return "vector kernel over " + describeSizes(along(kernel.axes, kernel.extents)) +
         (kernel.reduced ? ", reducing " + describeSizes(along(kernel.reduced, kernel.extents))
                         : "");
}

void explainKernel(const TiledKernel &kernel, const Tuner &tuner) {
  llvm::MapVector<StringRef, unsigned> counts;
  for (const Step &step : kernel.steps) {
    Operation *op =
        step.kind == Step::Kind::Generic ? &step.op->getRegion(0).front().front() : step.op;
    StringRef name = op ? op->getName().stripDialect() : step.outputs.empty() ? "store" : "load";
    ++counts[step.reduces ? "reduce" : name == "yield" ? "broadcast" : name];
  }
  SmallVector<std::string> parts;
  for (auto [name, count] : counts)
    parts.push_back(llvm::formatv("{0} {1}", count, name));
  tuner.explain(describeLocation(kernel.steps.back().loc) + describeKernel(kernel) + ", fusing " +
                llvm::join(parts, ", "));
}

} // namespace

LogicalResult scheduleVectorKernel(IndexMath &b, TiledKernel kernel, const Target &target,
                                   Tuner &tuner) {
  kernel.mergeAxes(b);
  if (kernel.steps.empty())
    return success();
  tuner.beginKernel(describeKernel(kernel));
  if (tuner.isExplaining())
    explainKernel(kernel, tuner);
  Location loc = kernel.steps.back().loc;
  int64_t room = target.memory(Space::UB).bytes;
  // The formula cannot know all the scratch space that lowering adds, so ask for less until it
  // fits.
  for (int64_t budget : {room, room * 3 / 4, room / 2, room / 4, room / 8, room / 16}) {
    Search search(b, target, tuner, budget);
    SmallVector<Candidate> candidates = search.candidates(kernel);
    if (candidates.empty())
      break;
    SmallVector<Candidate> longShots = search.longShots(kernel);
    const Candidate *best = tuner.choose(candidates, longShots, loc);
    // What fails even with tiny tiles has another cause, which the later passes will name.
    if (best || budget == room / 16) {
      (best ? *best : candidates.front()).build(b);
      return success();
    }
  }
  return emitError(loc) << "no tile of this op fits in the " << room << " bytes of UB"
                        << (kernel.whole ? ", as it needs a whole axis at once" : "");
}

} // namespace foothill::schedule
