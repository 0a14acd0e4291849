#include "compiler/Transforms/Schedule/TileModel.h"

#include "models/CostParameters.h"

using namespace mlir;

namespace foothill::schedule {

/// What a dynamic extent is taken for.
static constexpr int64_t longExtent = 1 << 14;
/// The bytes at which GM rows move at nearly the full rate.
static constexpr int64_t burstBytes = 512;

static unsigned bitsOf(Type element) {
  return element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
}

static unsigned innermostOf(AxisSet axes) { return llvm::bit_width(axes) - 1; }

int64_t rowAlignment(Type element, const Target &target) {
  return 8 * target.memory(Space::UB).alignment / bitsOf(element);
}

TileModel::TileModel(const TiledKernel &kernel, const Target &target)
    : kernel(kernel), target(target), granules(kernel.extents.size(), 1),
      lastUse(kernel.tiles.size()), passes(kernel.steps.size()) {
  for (GmView::Index extent : kernel.extents)
    extents.push_back(std::max<int64_t>(1, getConstantIntValue(extent).value_or(longExtent)));

  SmallVector<unsigned> levels = kernel.levels();
  SmallVector<uint64_t> neededIn(kernel.tiles.size());
  for (unsigned index = kernel.steps.size(); index-- > 0;) {
    const Step &step = kernel.steps[index];
    uint64_t rounds = 0;
    if (step.reduces || step.outputs.empty())
      rounds = uint64_t{1} << (step.round(levels) % 64);
    else
      for (TileId tile : step.outputs)
        rounds |= neededIn[tile];
    passes[index] = llvm::popcount(rounds);
    for (TileId tile : step.operands()) {
      lastUse[tile] = std::max(lastUse[tile], index);
      neededIn[tile] |= rounds;
    }
    if (!step.transfer.axisOfDim.empty()) {
      int64_t &granule = granules[step.transfer.axisOfDim.back()];
      granule = std::max(granule, rowAlignment(step.transfer.view.element(), target));
    }
  }
}

int64_t TileModel::count(const Sizes &sizes, AxisSet axes) const {
  int64_t tiles = 1;
  for (unsigned axis : axesIn(axes))
    tiles *= llvm::divideCeil(extents[axis], sizes[axis]);
  return tiles;
}

AxisSet TileModel::wholeAxes(const Sizes &sizes) const {
  AxisSet whole = 0;
  for (unsigned axis : axesIn(kernel.axes))
    if (sizes[axis] >= extents[axis] && getConstantIntValue(kernel.extents[axis]))
      whole |= axisBit(axis);
  return whole;
}

int64_t TileModel::footprint(const Sizes &sizes) const {
  AxisSet whole = wholeAxes(sizes);
  bool pipelined = (kernel.reduced & ~whole) || count(sizes, kernel.axes) > target.vectorCores;
  return footprint(whole, pipelined, [&](const Tile &tile, unsigned innermost) {
    int64_t alignment = rowAlignment(tile.element, target), elements = tile.axes ? 1 : alignment;
    for (AxisSet rest = tile.axes; rest != 0; rest &= rest - 1) {
      unsigned axis = llvm::countr_zero(rest);
      elements *= llvm::alignTo(sizes[axis], axis == innermost ? alignment : 1);
    }
    return elements * bitsOf(tile.element) / 8;
  });
}

int64_t TileModel::footprint(AxisSet whole, bool pipelined,
                             function_ref<int64_t(const Tile &, unsigned)> bytesOf) const {
  SmallVector<Scope> scopes = scopesOf(kernel, whole);
  SmallVector<Scope> madeIn(kernel.tiles.size());
  SmallVector<int64_t> held(kernel.tiles.size()), change(kernel.steps.size() + 1);
  auto plain = [&](TileId id) {
    return bytesOf(kernel.tiles[id], innermostOf(kernel.tiles[id].axes));
  };

  // A buffer is held throughout if a DMA rotates through it, or if an inner loop reads it.
  int64_t staging = 0, scratch = 0;
  for (auto [index, step] : llvm::enumerate(kernel.steps)) {
    for (TileId tile : step.outputs) {
      madeIn[tile] = step.reduces ? std::min(scopes[index], Scope::Tile) : scopes[index];
      if (step.reduces)
        held[tile] = plain(tile);
    }
    for (TileId tile : step.operands())
      if (madeIn[tile] < scopes[index])
        held[tile] = std::max(held[tile], plain(tile));
    if (step.op) {
      // The library's routines for these take scratch space of up to their input's size.
      if ((step.reduces || step.kind != Step::Kind::Generic) && !step.operands().empty())
        scratch = std::max(scratch, plain(step.operands().front()));
      continue;
    }
    TileId tile = step.kind == Step::Kind::Load ? step.outputs[0] : step.inputs[0];
    int64_t copies = pipelined && scopes[index] != Scope::Block ? 2 : 1;
    if (step.transfer.isTransposed() || step.transfer.reversed)
      staging += copies * bytesOf(kernel.tiles[tile], step.transfer.axisOfDim.back());
    else if (copies > 1)
      held[tile] = copies * plain(tile);
  }

  // The planner shifts buffers apart, so that their banks differ.
  int64_t total = staging + scratch + burstBytes * 8;
  for (auto [index, step] : llvm::enumerate(kernel.steps))
    for (TileId tile : step.outputs) {
      total += held[tile];
      int64_t bytes = held[tile] ? 0 : plain(tile);
      // An elementwise op may write over an input that nothing else needs.
      bool inPlace =
          step.kind == Step::Kind::Generic && llvm::any_of(step.inputs, [&](TileId input) {
            return input != noTile && !held[input] && lastUse[input] == index &&
                   kernel.tiles[input] == kernel.tiles[tile];
          });
      change[index + inPlace] += bytes;
      change[std::max<size_t>(index, lastUse[tile]) + 1] -= bytes;
    }
  int64_t live = 0, peak = 0;
  for (int64_t delta : change)
    peak = std::max(peak, live += delta);
  return total + peak;
}

TileModel::Work TileModel::workOf(const Step &step, const Sizes &sizes) const {
  // Estimates, in cycles, in line with the targets' own figures.
  constexpr double vectorStart = 25, dmaStart = 150, dmaRow = 4, dmaLine = 128, vectorBytes = 256;

  auto mean = [&](unsigned axis) { return double(extents[axis]) / count(sizes, axisBit(axis)); };
  double elements = 1, bits = 8;
  for (AxisSet rest = step.axes; rest != 0; rest &= rest - 1)
    elements *= mean(llvm::countr_zero(rest));
  for (TileId tile : llvm::concat<const TileId>(step.inputs, step.outputs))
    if (tile != noTile)
      bits = std::max<double>(bits, bitsOf(kernel.tiles[tile].element));
  double row = step.axes ? mean(innermostOf(step.axes)) : 1;
  double compute = vectorStart + elements / row * std::ceil(row * bits / 8 / vectorBytes);
  if (step.op)
    return {.vector = step.reduces ? 2 * compute + 10 * elements / row : compute};

  const Transfer &transfer = step.transfer;
  double run = 1;
  if (!transfer.axisOfDim.empty() && isConstantIntValue(transfer.view.dims.back().stride, 1))
    run = mean(transfer.axisOfDim.back());
  double runBytes = run * bits / 8;
  bool aligned = transfer.axisOfDim.empty() ||
                 sizes[transfer.axisOfDim.back()] * int64_t(bits) / 8 % burstBytes == 0;
  double lines = aligned ? std::ceil(runBytes / dmaLine) : runBytes / dmaLine + 1;
  double bytes = elements / run * lines * dmaLine;
  double rate = target.costs->l2GBps * 1000 / target.clockMHz / target.vectorCores;
  double time = dmaStart + elements / run * dmaRow + bytes / rate;
  return {.load = step.kind == Step::Kind::Load ? time : 0,
          .store = step.kind == Step::Kind::Store ? time : 0,
          .vector = transfer.isTransposed() ? 2 * compute : 0,
          .bytes = bytes};
}

double TileModel::cycles(const Sizes &sizes) const {
  AxisSet whole = wholeAxes(sizes);
  SmallVector<Scope> scopes = scopesOf(kernel, whole);
  double tiles = double(count(sizes, kernel.axes & ~kernel.reduced)) * kernel.splits;
  double cores = std::min<double>(tiles, target.vectorCores);
  double rounds = std::ceil(tiles / cores);
  double inner = std::ceil(double(count(sizes, kernel.reduced)) / kernel.splits);

  Work core, once;
  for (auto [index, step] : llvm::enumerate(kernel.steps)) {
    Work work = workOf(step, sizes);
    double runs = scopes[index] == Scope::Block ? 1 : rounds;
    if (scopes[index] == Scope::ReductionTile)
      runs *= inner * passes[index];
    core.load += runs * work.load;
    core.store += runs * work.store;
    core.vector += runs * work.vector;
    core.bytes += runs * work.bytes * (scopes[index] == Scope::Block ? cores : tiles / rounds);
    once = {once.load + work.load, once.store + work.store, once.vector + work.vector};
  }
  double memory = core.bytes / (target.costs->memoryGBps * 1000 / target.clockMHz);
  double busiest = std::max({core.load, core.store, core.vector});
  // The first load and the last store overlap with no arithmetic, nor the last tile's with memory.
  double drain =
      once.load + once.store + once.vector - std::max({once.load, once.store, once.vector});
  return target.costs->launchCycles + cores * target.costs->vectorBlockCycles +
         std::max(busiest + drain, memory + once.vector) + 0.05 * std::min(busiest, memory);
}

} // namespace foothill::schedule
