#include "compiler/Transforms/Schedule/Cuts.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <map>
#include <numeric>

using namespace mlir;

namespace foothill::schedule {
namespace {

/// Carves kernels out of one. A tile that one part keeps in GM is loaded by the later ones.
class Carver {
public:
  Carver(IndexMath &b, const TiledKernel &whole) : b(b), whole(whole) {}

  /// A kernel that computes some tiles, and stores nothing yet.
  TiledKernel part(ArrayRef<TileId> wanted) const {
    TiledKernel kernel = empty();
    BitVector loaded(whole.tiles.size());
    auto reload = [&](TileId tile, Location loc) {
      auto home = kept.find(tile);
      if (home == kept.end() || loaded[tile])
        return;
      loaded.set(tile);
      kernel.load(loc, home->second);
      kernel.tiles.pop_back();
      kernel.steps.back().outputs = {tile};
    };
    for (unsigned index : whole.cone(wanted, [&](TileId tile) { return kept.contains(tile); })) {
      const Step &step = whole.steps[index];
      for (TileId tile : step.operands())
        reload(tile, step.loc);
      kernel.steps.push_back(step);
    }
    for (TileId tile : wanted)
      reload(tile, b.getLoc());
    return kernel;
  }

  /// Stores a tile where the whole kernel does, or else in new memory, for later parts to load.
  void keep(TiledKernel &kernel, TileId tile) {
    for (const Step &step : whole.steps)
      if (step.kind == Step::Kind::Store && step.inputs.front() == tile) {
        kernel.steps.push_back(step);
        kept.try_emplace(tile, step.transfer);
      }
    if (kept.contains(tile))
      return;
    SmallVector<unsigned> axes = axesIn(whole.tiles[tile].axes);
    kept[tile] = {GmView::allocate(b, whole.tiles[tile].element, extentsOf(axes)), axes};
    kernel.store(b.getLoc(), tile, kept[tile]);
  }

  void add(TiledKernel kernel) {
    kernel.axes = 0;
    for (const Step &step : kernel.steps)
      kernel.axes |= step.axes;
    if (llvm::none_of(kernel.steps, [](const Step &step) { return step.reduces; }))
      kernel.reduced = 0;
    if (!kernel.steps.empty())
      parts.push_back(std::move(kernel));
  }

  /// All the parts, the last of which makes the outputs that no other has.
  std::vector<TiledKernel> finish() {
    SmallVector<TileId> rest;
    for (const Step &step : whole.steps)
      if (step.kind == Step::Kind::Store && !kept.contains(step.inputs.front()) &&
          !llvm::is_contained(rest, step.inputs.front()))
        rest.push_back(step.inputs.front());
    TiledKernel last = part(rest);
    for (TileId tile : rest)
      keep(last, tile);
    add(std::move(last));
    return std::move(parts);
  }

  SmallVector<GmView::Index> extentsOf(ArrayRef<unsigned> axes) const {
    return llvm::map_to_vector(axes, [&](unsigned axis) { return whole.extents[axis]; });
  }

private:
  TiledKernel empty() const {
    return {.extents = whole.extents,
            .reduced = whole.reduced,
            .pinned = whole.pinned,
            .tiles = whole.tiles};
  }

  IndexMath &b;
  const TiledKernel &whole;
  DenseMap<TileId, Transfer> kept;
  std::vector<TiledKernel> parts;
};

/// Adds the two kernels for reductions that do not depend on each other.
void splitRound(IndexMath &b, const TiledKernel &whole, Carver &carver,
                ArrayRef<const Step *> round, unsigned splits) {
  SmallVector<TileId> inputs, inits;
  for (const Step *step : round) {
    inputs.push_back(step->inputs.front());
    if (step->inits.front() != noTile)
      inits.push_back(step->inits.front());
  }
  TiledKernel partial = carver.part(inputs), combine = carver.part(inits);
  partial.splits = splits;
  // The splits take the place of a reduced axis.
  unsigned splitAxis = axesIn(whole.reduced).front();
  combine.extents[splitAxis] = b.index(splits);
  combine.reduced = axisBit(splitAxis);

  for (const Step *step : round) {
    TileId result = step->outputs.front();
    SmallVector<unsigned> axes = axesIn(whole.tiles[result].axes);
    SmallVector<GmView::Index> sizes = carver.extentsOf(axes);
    sizes.insert(sizes.begin(), b.index(splits));
    GmView all = GmView::allocate(b, whole.tiles[result].element, sizes);

    partial.steps.push_back(*step);
    partial.steps.back().inits = {noTile};
    partial.steps.back().fills = {*arith::getNeutralElement(combinerOf(*step))};
    GmView one = all.without(llvm::SmallBitVector(sizes.size()).set(0));
    partial.store(step->loc, result, {one, axes, 0, all.dims.front().stride});

    axes.insert(axes.begin(), splitAxis);
    Step total = *step;
    total.inputs = {combine.load(step->loc, {all, axes})};
    total.axes = axisSetOf(axes);
    combine.steps.push_back(total);
    carver.keep(combine, result);
  }
  carver.add(std::move(partial));
  carver.add(std::move(combine));
}

} // namespace

std::optional<std::vector<TiledKernel>> splitReductions(IndexMath &b, const TiledKernel &kernel,
                                                        unsigned splits) {
  SmallVector<unsigned> levels = kernel.levels();
  std::map<unsigned, SmallVector<const Step *>> rounds;
  for (const Step &step : kernel.steps) {
    if (!step.reduces)
      continue;
    if (!combinerOf(step))
      return std::nullopt;
    rounds[levels[step.outputs.front()]].push_back(&step);
  }
  if (rounds.empty())
    return std::nullopt;
  Carver carver(b, kernel);
  for (const auto &[level, round] : rounds)
    splitRound(b, kernel, carver, round, splits);
  return carver.finish();
}

std::optional<std::vector<TiledKernel>> alignRows(IndexMath &b, const TiledKernel &kernel,
                                                  const Target &target) {
  auto lead = llvm::find_if(kernel.steps, [&](const Step &step) {
    return step.kind == Step::Kind::Load && step.transfer.axisOfDim == axesIn(kernel.axes) &&
           rowPeriod(step.transfer, target) > 1;
  });
  auto isPlain = [](const Step &step) {
    return !step.transfer.isTransposed() && !step.transfer.reversed;
  };
  if (lead == kernel.steps.end() || llvm::popcount(kernel.axes) != 2 || kernel.reduced ||
      kernel.pinned || !kernel.isStatic() || !llvm::all_of(kernel.steps, isPlain))
    return std::nullopt;
  unsigned row = lead->transfer.axisOfDim[0], column = lead->transfer.axisOfDim[1];
  int64_t period = rowPeriod(lead->transfer, target),
          rows = *getConstantIntValue(kernel.extents[row]);
  if (rows < period * target.vectorCores)
    return std::nullopt;

  // Row `period * i + phase` goes to position (phase, i).
  TiledKernel aligned = kernel;
  unsigned phase = aligned.extents.size();
  aligned.extents.push_back(b.index(period));
  aligned.extents[row] = b.index(rows / period);
  auto addPhase = [&](AxisSet &axes) { axes |= axes & axisBit(row) ? axisBit(phase) : 0; };
  addPhase(aligned.axes);
  for (Tile &tile : aligned.tiles)
    addPhase(tile.axes);
  for (Step &step : aligned.steps) {
    addPhase(step.axes);
    if (Transfer &transfer = step.transfer; llvm::is_contained(transfer.axisOfDim, row)) {
      GmView::Index stride = transfer.view.dims[0].stride;
      transfer.view.dims[0] = {aligned.extents[row], b.mul(stride, b.index(period))};
      transfer.view.dims.insert(transfer.view.dims.begin(), {b.index(period), stride});
      transfer.axisOfDim.insert(transfer.axisOfDim.begin(), phase);
    }
  }
  aligned.reduced = axisBit(column);
  aligned.pinned = aligned.axes;
  SmallVector<unsigned> order = {phase};
  llvm::append_range(order, llvm::seq(phase));
  aligned.renumber(order);
  aligned.single = axisBit(0);
  aligned.alignedTo = lead - kernel.steps.begin();

  std::vector<TiledKernel> parts = {aligned};
  if (rows % period != 0) {
    SmallVector<GmView::Index> origin(kernel.extents.size(), b.index(0)), sizes = kernel.extents;
    origin[row] = b.index(rows - rows % period);
    sizes[row] = b.index(rows % period);
    parts.push_back(kernel.restrictedTo(b, origin, sizes));
  }
  return parts;
}

std::optional<std::vector<TiledKernel>> cutInTwo(IndexMath &b, const TiledKernel &kernel) {
  // Each half must compute something, or it could be as large as the whole.
  SmallVector<unsigned> computing, lastUse(kernel.tiles.size());
  for (auto [index, step] : llvm::enumerate(kernel.steps)) {
    if (step.kind == Step::Kind::Generic)
      computing.push_back(index);
    if (step.kind != Step::Kind::Store)
      for (TileId tile : step.operands())
        lastUse[tile] = index;
  }
  if (computing.size() < 2)
    return std::nullopt;

  // crossing[i] counts the computed tiles that are live just before step i.
  SmallVector<int> crossing(kernel.steps.size() + 1);
  for (unsigned index : computing)
    for (TileId tile : kernel.steps[index].outputs)
      if (lastUse[tile] > index) {
        int weight = 1 + llvm::popcount(kernel.tiles[tile].axes);
        crossing[index + 1] += weight;
        crossing[lastUse[tile] + 1] -= weight;
      }
  std::partial_sum(crossing.begin(), crossing.end(), crossing.begin());
  size_t margin = std::max<size_t>(1, computing.size() / 3);
  ArrayRef<unsigned> middle = ArrayRef(computing).drop_front(margin).drop_back(margin - 1);
  unsigned cut = *llvm::min_element(
      middle, [&](unsigned left, unsigned right) { return crossing[left] < crossing[right]; });

  BitVector stored(kernel.tiles.size());
  for (const Step &step : kernel.steps)
    if (step.kind == Step::Kind::Store)
      stored.set(step.inputs.front());
  SmallVector<TileId> early;
  for (unsigned index : computing)
    for (TileId tile : kernel.steps[index].outputs)
      if (index < cut && (lastUse[tile] >= cut || stored[tile]))
        early.push_back(tile);

  Carver carver(b, kernel);
  TiledKernel first = carver.part(early);
  for (TileId tile : early)
    carver.keep(first, tile);
  carver.add(std::move(first));
  return carver.finish();
}

} // namespace foothill::schedule
