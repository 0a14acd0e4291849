#include "compiler/Transforms/Schedule/Tiling.h"

#include "compiler/Transforms/Schedule/TileModel.h"

#include <map>

using namespace mlir;

namespace foothill::schedule {

SmallVector<Scope> scopesOf(const TiledKernel &kernel, AxisSet whole) {
  SmallVector<Scope> scopes;
  BitVector varies(kernel.tiles.size());
  auto tileVaries = [&](TileId tile) { return tile != noTile && varies[tile]; };
  for (const Step &step : kernel.steps) {
    Scope scope = Scope::Block;
    if (step.axes & kernel.reduced && (kernel.reduced & ~whole))
      scope = Scope::ReductionTile;
    else if ((step.axes & ~whole) || step.kind == Step::Kind::Store ||
             llvm::any_of(step.inputs, tileVaries) || llvm::any_of(step.inits, tileVaries))
      scope = Scope::Tile;
    for (TileId tile : step.outputs)
      varies[tile] = scope != Scope::Block;
    scopes.push_back(scope);
  }
  return scopes;
}

namespace {

using Sizes = TileModel::Sizes;

/// Grows tiles greedily by the formula, and remembers every tiling that fits.
class Explorer {
public:
  Explorer(const TiledKernel &kernel, const Target &target, int64_t budget)
      : kernel(kernel), target(target), model(kernel, target), budget(budget) {}

  /// Searches among the tilings in which these axes are whole.
  void explore(AxisSet whole) {
    Sizes sizes(kernel.extents.size(), 1);
    for (unsigned axis : axesIn(kernel.axes))
      sizes[axis] = whole & axisBit(axis) ? model.extent(axis) : rounded(axis, 1);
    std::optional<double> least = cycles(sizes);
    if (!least)
      return;
    Sizes best = sizes;
    while (std::optional<Sizes> next = doubled(sizes)) {
      sizes = *next;
      if (*cycles(sizes) <= *least)
        least = cycles(best = sizes);
    }
    for (unsigned axis : axesIn(kernel.axes & ~whole & ~kernel.single))
      best = balanced(best, axis);
  }

  /// Of tilings whose sizes are all within the ratio `likeness`, only the best is taken.
  SmallVector<Tiling> ranking(size_t length, double likeness) {
    explore(kernel.whole);
    // Rows that fit are read only once, which no gradual growth would find.
    if (kernel.reduced && kernel.splits == 1 && !kernel.alignedTo)
      explore(kernel.whole | kernel.reduced);
    std::multimap<double, const Sizes *> ranked;
    for (const auto &[sizes, time] : tried)
      if (time)
        ranked.insert({*time, &sizes});
    SmallVector<const Sizes *> chosen;
    SmallVector<Tiling> tilings;
    for (auto [time, sizes] : ranked) {
      const Sizes &candidate = *sizes;
      if (llvm::any_of(chosen,
                       [&](const Sizes *other) { return alike(*other, candidate, likeness); }))
        continue;
      chosen.push_back(sizes);
      tilings.push_back(tilingOf(candidate, time));
      if (tilings.size() == length)
        break;
    }
    return tilings;
  }

private:
  static constexpr int64_t efficientElements = 1024;

  /// Rounds up to the granule, and long rows to whole bursts.
  int64_t rounded(unsigned axis, int64_t size) const {
    int64_t granule = model.granule(axis);
    if (granule > 1 && size > 32 * granule)
      granule *= 16;
    return std::min<int64_t>(model.extent(axis), llvm::alignTo(size, granule));
  }

  std::optional<double> cycles(const Sizes &sizes) {
    auto [entry, isNew] = tried.try_emplace(sizes);
    if (isNew && model.footprint(sizes) <= budget)
      entry->second = model.cycles(sizes);
    return entry->second;
  }

  std::optional<Sizes> doubled(const Sizes &sizes) {
    std::optional<Sizes> best;
    for (unsigned axis : axesIn(kernel.axes & ~kernel.single)) {
      Sizes next = sizes;
      next[axis] = rounded(axis, 2 * sizes[axis]);
      if (next != sizes && cycles(next) && (!best || *cycles(next) <= *cycles(*best)))
        best = next;
    }
    return best;
  }

  /// Tries sizes along an axis that give every core as many tiles, and tiles of like size.
  Sizes balanced(const Sizes &sizes, unsigned axis) {
    bool shared = !(kernel.reduced & axisBit(axis));
    double others =
        model.count(sizes, kernel.axes & ~kernel.reduced & ~axisBit(axis)) * kernel.splits;
    double perRound = shared ? target.vectorCores / others : kernel.splits;
    double rounds = model.count(sizes, axisBit(axis)) / perRound;
    Sizes best = sizes;
    for (double scale : {0.55, 0.65, 0.75, 0.85, 0.9, 0.95, 1.0, 1.2, 1.5, 2.0})
      for (double whole : {std::floor(rounds * scale), std::ceil(rounds * scale)}) {
        Sizes next = sizes;
        int64_t tiles = std::max(1.0, std::floor(whole * perRound));
        next[axis] = rounded(axis, llvm::divideCeil(model.extent(axis), tiles));
        if (cycles(next) && *cycles(next) < *cycles(best))
          best = next;
      }
    return best;
  }

  static bool alike(const Sizes &a, const Sizes &b, double likeness) {
    return llvm::all_of_zip(a, b, [&](int64_t x, int64_t y) {
      return double(std::min(x, y)) / double(std::max(x, y)) > likeness;
    });
  }

  Tiling tilingOf(const Sizes &sizes, double time) const {
    Builder builder(kernel.steps.front().loc.getContext());
    Tiling tiling{.whole = model.wholeAxes(sizes), .estimate = time};
    int64_t elements = 1;
    for (int64_t size : sizes) {
      tiling.sizes.push_back(builder.getIndexAttr(size));
      elements *= size;
    }
    tiling.instructions = model.count(sizes, kernel.axes) * kernel.steps.size();
    tiling.rounds = llvm::divideCeil(
        model.count(sizes, kernel.axes & ~kernel.reduced) * kernel.splits, target.vectorCores);
    tiling.cramped = elements < efficientElements && 2 * model.footprint(sizes) > budget;
    return tiling;
  }

  const TiledKernel &kernel;
  const Target &target;
  TileModel model;
  int64_t budget;
  std::map<Sizes, std::optional<double>> tried;
};

/// Run-time capacities are multiples of this, which suits the rows of every type.
constexpr int64_t capacityUnit = 256;
/// Run-time tiles count their rows as at least this long.
constexpr int64_t shortestRow = 8;

} // namespace

SmallVector<Tiling> shortlistTilings(const TiledKernel &kernel, const Target &target,
                                     int64_t budget) {
  return Explorer(kernel, target, budget).ranking(3, 0.6);
}

SmallVector<Tiling> longlistTilings(const TiledKernel &kernel, const Target &target,
                                    int64_t budget) {
  return Explorer(kernel, target, budget).ranking(12, 0.9);
}

int64_t capacityOf(const TiledKernel &kernel, const Tile &tile, int64_t capacity,
                   const Target &target) {
  int64_t alignment = rowAlignment(tile.element, target);
  if (tile.axes == 0)
    return alignment;
  bool onePerRow = llvm::has_single_bit(tile.axes) && tile.axes != llvm::bit_floor(kernel.axes);
  if (onePerRow)
    return llvm::alignTo(capacity / shortestRow, alignment);
  // The rows of a tile that lacks the innermost axis run along another, and are padded too.
  return tile.axes & llvm::bit_floor(kernel.axes)
             ? capacity
             : capacity * std::max<int64_t>(1, alignment / shortestRow);
}

int64_t runTimeCapacity(const TiledKernel &kernel, const Target &target, int64_t budget) {
  if (kernel.transposes())
    return 0;
  auto bytesOf = [&](const Tile &tile, unsigned) -> int64_t {
    return capacityOf(kernel, tile, capacityUnit, target) * target.memory(Space::UB).alignment /
           rowAlignment(tile.element, target);
  };
  TileModel model(kernel, target);
  return budget /
         std::max(model.footprint(0, true, bytesOf),
                  model.footprint(kernel.reduced, true, bytesOf)) *
         capacityUnit;
}

Tiling buildRunTimeTiling(IndexMath &b, const TiledKernel &kernel, const Target &target,
                          int64_t capacity) {
  Tiling tiling{.sizes = kernel.extents, .capacity = capacity};
  int64_t alignment = shortestRow;
  for (const Step &step : kernel.steps)
    for (TileId tile : step.outputs)
      alignment = std::max(alignment, rowAlignment(kernel.tiles[tile].element, target));

  // Axes take their share from the inside out, those that should be whole first.
  SmallVector<unsigned> order = axesIn(kernel.axes);
  std::reverse(order.begin(), order.end());
  AxisSet serial = kernel.reduced | kernel.whole;
  std::stable_partition(order.begin() + 1, order.end(),
                        [&](unsigned axis) { return serial & axisBit(axis); });
  IndexMath::Index room = b.index(tiling.capacity), one = b.index(1);
  for (unsigned axis : order) {
    IndexMath::Index wanted = kernel.extents[axis];
    bool innermost = axis == order.front();
    if (!(serial & axisBit(axis))) {
      // The outermost axis leaves work for every core, and the innermost room for reductions.
      if (axis == order.back() || (innermost && serial)) {
        IndexMath::Index share = b.ceilDiv(wanted, b.index(target.vectorCores));
        wanted = innermost ? b.min(wanted, b.alignUp(share, capacityUnit)) : share;
      }
    }
    tiling.sizes[axis] = b.max(one, b.min(wanted, room));
    room = b.div(room, innermost ? b.alignUp(tiling.sizes[axis], alignment) : tiling.sizes[axis]);
  }
  return tiling;
}

} // namespace foothill::schedule
