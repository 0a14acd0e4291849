#include "compiler/Transforms/Schedule/TileModel.h"

#include "models/CostParameters.h"

#include <numeric>

using namespace mlir;

namespace foothill::schedule {

/// What a dynamic extent is taken for.
static constexpr int64_t longExtent = 1 << 14;
/// The bytes at which GM rows move at nearly the full rate.
static constexpr int64_t burstBytes = 512;

static unsigned widthOf(Type element) {
  return element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
}

static unsigned innermostOf(AxisSet axes) { return llvm::bit_width(axes) - 1; }

int64_t rowAlignment(Type element, const Target &target) {
  return 8 * target.memory(Space::UB).alignment / widthOf(element);
}

int64_t rowPeriod(const Transfer &transfer, const Target &target) {
  ArrayRef<GmView::Dim> dims = transfer.view.dims;
  if (dims.size() < 2 || !transfer.isDense())
    return 1;
  int64_t block = rowAlignment(transfer.view.element(), target);
  return block / std::gcd(block, getConstantIntValue(dims[dims.size() - 2].stride).value_or(0));
}

TileModel::TileModel(const TiledKernel &kernel, const Target &target)
    : kernel(kernel), target(target), granules(kernel.extents.size(), 1),
      lastUse(kernel.tiles.size()), passes(kernel.steps.size()) {
  for (GmView::Index extent : kernel.extents)
    extents.push_back(std::max<int64_t>(1, getConstantIntValue(extent).value_or(longExtent)));

  bool transposes = kernel.transposes();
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
      // Bits are widened to be transposed, and a block of them on two axes would overflow UB.
      if (transposes)
        granule = std::min<int64_t>(granule, target.memory(Space::UB).alignment);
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
    if (sizes[axis] >= extents[axis] && getConstantIntValue(kernel.extents[axis]) &&
        !kernel.hasHeadTile(axis))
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
    return elements * widthOf(tile.element) / 8;
  });
}

int64_t TileModel::footprint(AxisSet whole, bool pipelined,
                             function_ref<int64_t(const Tile &, unsigned)> bytesOf) const {
  const Summary &known = summary(whole, pipelined);
  auto bytes = llvm::map_to_vector(
      known.shapes, [&](const auto &shape) { return bytesOf(shape.first, shape.second); });
  int64_t peak = 0;
  for (const SmallVector<int64_t> &load : known.loads)
    peak = std::max(peak, std::inner_product(load.begin(), load.end(), bytes.begin(), int64_t{0}));
  // The planner shifts buffers apart, so that their banks differ.
  return peak + 8 * burstBytes;
}

const TileModel::Summary &TileModel::summary(AxisSet whole, bool pipelined) const {
  auto [entry, isNew] = summaries.try_emplace({whole, pipelined});
  Summary &summary = entry->second;
  if (!isNew)
    return summary;
  SmallVector<Scope> scopes = scopesOf(kernel, whole);
  for (auto [step, scope, count] : llvm::zip(kernel.steps, scopes, passes)) {
    auto *batch = llvm::find_if(summary.batches, [&](const Batch &other) {
      const Step &example = *other.example;
      return other.scope == scope && example.kind == step.kind && example.axes == step.axes &&
             example.reduces == step.reduces && bitsOf(example) == bitsOf(step) &&
             example.transfer.axisOfDim == step.transfer.axisOfDim &&
             example.transfer.isDense() == step.transfer.isDense();
    });
    if (batch == summary.batches.end())
      batch = &summary.batches.emplace_back(Batch{&step, scope});
    ++batch->count;
    batch->passes += count;
  }
  countBuffers(summary, scopes, pipelined);
  return summary;
}

void TileModel::countBuffers(Summary &summary, ArrayRef<Scope> scopes, bool pipelined) const {
  // changes[i] is what comes and goes just before step i.
  SmallVector<SmallVector<std::pair<size_t, int64_t>, 2>> changes(kernel.steps.size() + 1);
  auto occupy = [&](TileId id, int64_t copies, size_t first, size_t last,
                    std::optional<unsigned> innermost = {}) {
    std::pair shape(kernel.tiles[id], innermost.value_or(innermostOf(kernel.tiles[id].axes)));
    size_t index = llvm::find(summary.shapes, shape) - summary.shapes.begin();
    if (index == summary.shapes.size())
      summary.shapes.push_back(shape);
    changes[first].push_back({index, copies});
    changes[last + 1].push_back({index, -copies});
  };
  size_t end = kernel.steps.size() - 1;

  // A buffer is held throughout if a DMA rotates through it, or if an inner loop uses it.
  SmallVector<Scope> madeIn(kernel.tiles.size());
  SmallVector<int64_t> held(kernel.tiles.size());
  for (auto [index, step] : llvm::enumerate(kernel.steps)) {
    for (TileId tile : step.outputs) {
      madeIn[tile] = step.reduces ? std::min(scopes[index], Scope::Tile) : scopes[index];
      held[tile] = madeIn[tile] != scopes[index];
    }
    SmallVector<TileId> operands = step.operands();
    for (TileId tile : operands)
      held[tile] = std::max<int64_t>(held[tile], madeIn[tile] < scopes[index]);
    if (step.op) {
      // The library's routines for these take scratch space of up to their input's size.
      if ((step.reduces || step.kind != Step::Kind::Generic) && !operands.empty())
        occupy(operands.front(), 1, index, index);
      continue;
    }
    TileId tile = step.kind == Step::Kind::Load ? step.outputs[0] : step.inputs[0];
    int64_t copies = pipelined && scopes[index] != Scope::Block ? 2 : 1;
    if (step.transfer.isTransposed() || step.transfer.reversed)
      occupy(tile, copies, 0, end, step.transfer.axisOfDim.back());
    else if (copies > 1)
      held[tile] = copies;
  }

  for (auto [index, step] : llvm::enumerate(kernel.steps))
    for (TileId tile : step.outputs) {
      // An elementwise op may write over an input that nothing else needs.
      bool inPlace =
          step.kind == Step::Kind::Generic && llvm::any_of(step.inputs, [&](TileId input) {
            return input != noTile && !held[input] && lastUse[input] == index &&
                   kernel.tiles[input] == kernel.tiles[tile];
          });
      if (held[tile])
        occupy(tile, held[tile], 0, end);
      else
        occupy(tile, 1, index + inPlace, std::max<size_t>(index, lastUse[tile]));
    }
  SmallVector<int64_t> load(summary.shapes.size());
  for (const auto &atStep : changes) {
    for (auto [shape, copies] : atStep)
      load[shape] += copies;
    summary.loads.insert(load);
  }
}

double TileModel::bitsOf(const Step &step) const {
  unsigned bits = 8;
  for (TileId tile : llvm::concat<const TileId>(step.inputs, step.outputs))
    if (tile != noTile)
      bits = std::max(bits, widthOf(kernel.tiles[tile].element));
  return bits;
}

TileModel::Work TileModel::workOf(const Step &step, const Sizes &sizes) const {
  // Estimates, in cycles, in line with the targets' own figures.
  constexpr double vectorStart = 25, dmaStart = 150, dmaRow = 4, dmaLine = 128, vectorBytes = 256;

  auto mean = [&](unsigned axis) { return double(extents[axis]) / count(sizes, axisBit(axis)); };
  double elements = 1, bits = bitsOf(step);
  for (AxisSet rest = step.axes; rest != 0; rest &= rest - 1)
    elements *= mean(llvm::countr_zero(rest));
  double row = step.axes ? mean(innermostOf(step.axes)) : 1;
  double compute = vectorStart + elements / row * std::ceil(row * bits / 8 / vectorBytes);
  if (step.op)
    return {.vector = step.reduces ? 2 * compute + 10 * elements / row : compute};

  const Transfer &transfer = step.transfer;
  double run = transfer.isDense() ? mean(transfer.axisOfDim.back()) : 1;
  double runBytes = run * bits / 8;
  bool aligned = transfer.axisOfDim.empty() ||
                 sizes[transfer.axisOfDim.back()] * int64_t(bits) / 8 % burstBytes == 0;
  double lines = aligned ? std::ceil(runBytes / dmaLine) : runBytes / dmaLine + 1;
  double bytes = elements / run * lines * dmaLine;
  double rate = target.costs->l2GBps * 1000 / target.clockMHz / target.vectorCores;
  double time = dmaStart + elements / run * dmaRow + bytes / rate;
  // A row that starts off a block is asked for line by line.
  if (step.kind == Step::Kind::Load && rowPeriod(transfer, target) > 1)
    time =
        std::max(time, dmaStart + elements / run * lines * target.costs->vectorMissRequestCycles);
  return {.load = step.kind == Step::Kind::Load ? time : 0,
          .store = step.kind == Step::Kind::Store ? time : 0,
          .vector = transfer.isTransposed() ? 2 * compute : 0,
          .bytes = bytes};
}

double TileModel::cycles(const Sizes &sizes) const {
  double tiles = double(count(sizes, kernel.axes & ~kernel.reduced)) * kernel.splits;
  double cores = std::min<double>(tiles, target.vectorCores);
  double rounds = std::ceil(tiles / cores);
  double inner = std::ceil(double(count(sizes, kernel.reduced)) / kernel.splits);

  Work core, once;
  double read = 0, written = 0;
  for (const Batch &batch : summary(wholeAxes(sizes), true).batches) {
    Work work = workOf(*batch.example, sizes);
    double runs = batch.scope == Scope::Block  ? batch.count
                  : batch.scope == Scope::Tile ? batch.count * rounds
                                               : batch.passes * rounds * inner;
    core.load += runs * work.load;
    core.store += runs * work.store;
    core.vector += runs * work.vector;
    (work.store != 0 ? written : read) +=
        runs * work.bytes * (batch.scope == Scope::Block ? cores : tiles / rounds);
    once.load += batch.count * work.load;
    once.store += batch.count * work.store;
    once.vector += batch.count * work.vector;
  }
  // L2 keeps what is written until it is full.
  double bytes = read + (read + written > double(target.l2Bytes) ? written : 0);
  double memory = bytes / (target.costs->memoryGBps * 1000 / target.clockMHz);
  double busiest = std::max({core.load, core.store, core.vector});
  // The first load and the last store overlap with no arithmetic, nor the last tile's with memory.
  double drain =
      once.load + once.store + once.vector - std::max({once.load, once.store, once.vector});
  return target.costs->launchCycles + cores * target.costs->vectorBlockCycles +
         std::max(busiest + drain, memory + once.vector) + 0.05 * std::min(busiest, memory);
}

} // namespace foothill::schedule
