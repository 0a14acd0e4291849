#include "compiler/Transforms/Schedule/CubeModel.h"

#include "compiler/Dialect/HIVM/Dialect.h"
#include "models/Cost.h"
#include "models/CostParameters.h"

using namespace mlir;

namespace foothill::schedule {

static constexpr size_t longlistLength = 8;
/// Whole fractals for every type, that two vector cores can share.
static constexpr int64_t granule = 32;

static SmallVector<int64_t> sizesFor(int64_t extent) {
  llvm::SmallSetVector<int64_t, 8> sizes;
  for (int64_t most : {32, 64, 128, 256, 512})
    sizes.insert(llvm::alignTo(llvm::divideCeil(extent, llvm::divideCeil(extent, most)), granule));
  return SmallVector<int64_t>(sizes.getArrayRef());
}

/// What a dynamic extent is taken for.
static int64_t nominal(GmView::Index extent) {
  return std::max<int64_t>(1, getConstantIntValue(extent).value_or(4096));
}

CubeModel::CubeModel(const Product &product, const Target &target)
    : target(target), type(*hivm::dtypeOf(product.a.element())), m(nominal(product.m())),
      n(nominal(product.n())), k(nominal(product.k())),
      batch(getConstantIntValue(product.batch()).value_or(1)),
      splittable(getConstantIntValue(product.k()).has_value()),
      aTransposed(isTransposed(product.a)), bTransposed(isTransposed(product.b)),
      hf32(product.hf32) {}

CubeModel::Ranking CubeModel::tilings(bool maySplit) const {
  Ranking found;
  for (int64_t rows : sizesFor(m))
    for (int64_t columns : sizesFor(n)) {
      int64_t sum = 4 * rows * columns, room = target.memory(Space::L0C).bytes;
      CubeTiling tiling{.m = rows,
                        .n = columns,
                        .k = depthFor(rows, columns),
                        .twoAccumulators = 2 * sum <= room};
      if (sum > room || tiling.k == 0)
        continue;
      int64_t rowBytes = rows * k * byteWidth(type);
      tiling.band =
          std::clamp<int64_t>(target.l2Bytes / 4 / rowBytes, 1, llvm::divideCeil(m, rows));
      found.push_back({cycles(tiling), tiling});
      tiling.splits = std::min<int64_t>(target.cubeCores / tileCount(tiling), k / tiling.k);
      if (maySplit && splittable && tiling.splits > 1)
        found.push_back({cycles(tiling), tiling});
    }
  llvm::stable_sort(found, llvm::less_first());
  return found;
}

CubeModel::Ranking CubeModel::longShots(ArrayRef<Ranking::value_type> ranked) {
  ArrayRef<Ranking::value_type> best = ranked.take_front(shortlistLength);
  Ranking found(ranked.take_front(longlistLength).drop_front(best.size()));
  for (auto [cycles, tiling] : best) {
    tiling.k = tiling.k / 2 / granule * granule;
    for (unsigned slots : {2, 3, 4}) {
      tiling.factorSlots = slots;
      if (tiling.k != 0)
        found.push_back({cycles, tiling});
    }
  }
  return found;
}

int64_t CubeModel::tileCount(const CubeTiling &tiling) const {
  return std::max<int64_t>(1, batch) * llvm::divideCeil(m, tiling.m) *
         llvm::divideCeil(n, tiling.n);
}

int64_t CubeModel::instructions(const CubeTiling &tiling) const {
  return tileCount(tiling) * (llvm::divideCeil(k, tiling.k) + 1) * 4;
}

/// Two tiles of each factor share L1 with the bias.
int64_t CubeModel::depthFor(int64_t rows, int64_t columns) const {
  int64_t room = target.memory(Space::L1).bytes - 2 * 4 * columns;
  int64_t most =
      std::min<int64_t>(llvm::bit_floor<uint64_t>(room / (2 * (rows + columns) * byteWidth(type))),
                        1024 / byteWidth(type));
  return most < granule ? 0 : std::min<int64_t>(most, llvm::alignTo(k, granule));
}

double CubeModel::cycles(const CubeTiling &tiling) const {
  const CostParameters &costs = *target.costs;
  double perCycle = 1000.0 / target.clockMHz;
  double items = double(tileCount(tiling)) * tiling.splits;
  double cores = std::min<double>(items, target.cubeCores);
  int64_t rows = std::min(tiling.m, m), columns = std::min(tiling.n, n),
          depth = std::min(tiling.k, k);
  int64_t part = std::min(depth, mmadPartDepth(target, type, rows, columns));
  double multiply = std::max(mmadCost(target, type, hf32, rows, part, columns).cycles,
                             mmadLoadCost(target, type, rows, part, columns).cycles) *
                    depth / part;
  // Short rows waste most of each request.
  auto loading = [&](int64_t outer, int64_t inner, bool transposed) {
    int64_t rowBytes = (transposed ? outer : inner) * byteWidth(type),
            bytes = outer * inner * byteWidth(type);
    return std::max({transferCost(target, Space::GM, Space::L1, bytes, Opcode::Nd2Nz).cycles,
                     bytes * cores / (costs.l2GBps * perCycle),
                     double((transposed ? inner : outer) * llvm::divideCeil(rowBytes, 512)) *
                         costs.cubeMissRequestCycles});
  };
  double load = loading(rows, depth, aTransposed) + loading(depth, columns, bTransposed);
  double drain = transferCost(target, Space::L0C, Space::GM, 4 * rows * columns).cycles;
  double steps = std::ceil(double(k) / depth / tiling.splits);
  double tile = steps * std::max(multiply, load);
  tile = tiling.twoAccumulators ? std::max(tile, drain) : tile + drain;
  double memory = double(batch) * (m + n) * k * byteWidth(type) / (costs.memoryGBps * perCycle);
  double combine = tiling.splits == 1
                       ? 0
                       : 2 * costs.launchCycles +
                             4.0 * batch * m * n * tiling.splits / (costs.l2GBps * perCycle);
  return costs.launchCycles + cores * costs.cubeBlockCycles + std::min(multiply, load) + drain +
         std::max(memory, std::ceil(items / cores) * tile) + combine;
}

} // namespace foothill::schedule
