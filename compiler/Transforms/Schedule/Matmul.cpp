#include "compiler/Transforms/Schedule/Matmul.h"

#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Dialect/HIVM/Dialect.h"
#include "compiler/Transforms/Schedule/Epilogue.h"
#include "compiler/Transforms/Schedule/VectorKernel.h"
#include "compiler/Transforms/Schedule/VectorSearch.h"
#include "models/Cost.h"
#include "models/CostParameters.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace foothill::schedule {
namespace {

using Index = GmView::Index;

/// What a dynamic extent is taken for.
int64_t nominal(Index extent) {
  return std::max<int64_t>(1, getConstantIntValue(extent).value_or(4096));
}

constexpr size_t shortlistLength = 3, longlistLength = 8;

/// Ranks cube tilings by formula.
class CubeModel {
public:
  using Ranking = SmallVector<std::pair<double, CubeTiling>>;

  CubeModel(const Product &product, const Target &target)
      : target(target), type(*hivm::dtypeOf(product.a.element())), m(nominal(product.m())),
        n(nominal(product.n())), k(nominal(product.k())),
        batch(getConstantIntValue(product.batch()).value_or(1)),
        splittable(getConstantIntValue(product.k()).has_value()),
        aTransposed(isTransposed(product.a)), bTransposed(isTransposed(product.b)),
        hf32(product.hf32) {}

  /// The tilings that fit, with their cycles.
  Ranking tilings(bool maySplit) const {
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

  /// The runners-up, and the best few at half the depth, for which L1 has twice the slots.
  static Ranking longShots(ArrayRef<Ranking::value_type> ranked) {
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

  int64_t tileCount(const CubeTiling &tiling) const {
    return std::max<int64_t>(1, batch) * llvm::divideCeil(m, tiling.m) *
           llvm::divideCeil(n, tiling.n);
  }

  int64_t instructions(const CubeTiling &tiling) const {
    return tileCount(tiling) * (llvm::divideCeil(k, tiling.k) + 1) * 4;
  }

private:
  /// Whole fractals for every type, that two vector cores can share.
  static constexpr int64_t granule = 32;

  static SmallVector<int64_t> sizesFor(int64_t extent) {
    llvm::SmallSetVector<int64_t, 8> sizes;
    for (int64_t most : {32, 64, 128, 256, 512})
      sizes.insert(
          llvm::alignTo(llvm::divideCeil(extent, llvm::divideCeil(extent, most)), granule));
    return SmallVector<int64_t>(sizes.getArrayRef());
  }

  /// Two tiles of each factor share L1 with the bias.
  int64_t depthFor(int64_t rows, int64_t columns) const {
    int64_t room = target.memory(Space::L1).bytes - 2 * 4 * columns;
    int64_t most = std::min<int64_t>(
        llvm::bit_floor<uint64_t>(room / (2 * (rows + columns) * byteWidth(type))),
        1024 / byteWidth(type));
    return most < granule ? 0 : std::min<int64_t>(most, llvm::alignTo(k, granule));
  }

  double cycles(const CubeTiling &tiling) const {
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

  const Target &target;
  DType type;
  int64_t m, n, k, batch;
  bool splittable, aTransposed, bTransposed, hf32;
};

class MatmulScheduler {
public:
  MatmulScheduler(IndexMath &b, linalg::LinalgOp op, const Target &target, Tuner &tuner)
      : b(b), op(op), target(target), tuner(tuner), batched(op.getNumLoops() == 4) {}

  LogicalResult run(TensorHomes &homes, const GmView &result, std::optional<TiledKernel> reader) {
    Product plain{.a = factor(homes, 0),
                  .b = factor(homes, 1),
                  .c = withBatch(result),
                  .accumulator = result.element(),
                  .hf32 = arrays::asksForHF32(op)};
    if (!isConstantIntValue(plain.c.dims[2].stride, 1))
      return op.emitOpError("cannot write a product whose rows are not dense");
    require(b.equal(plain.k(), plain.b.dims[1].size), "the factors' depths do not agree");
    require(b.equal(plain.batch(), plain.b.dims[0].size), "the factors' batches do not agree");
    require(b.equal(b.min(plain.k(), b.index(1)), b.index(1)),
            "a product of depth 0 is not supported");
    std::string kernel =
        "cube kernel over " + describeSizes({plain.batch(), plain.m(), plain.n(), plain.k()});
    tuner.explain(describeLocation(op.getLoc()) + kernel);
    tuner.beginKernel(kernel);

    Product fused = plain;
    bool absorbed = reader && absorbReader(b, fused, *reader, batched);
    SmallVector<Candidate> candidates, longShots;
    auto offer = [&](const Product &product, const std::optional<TiledKernel> &after,
                     bool maySplit) {
      CubeModel::Ranking ranked = CubeModel(product, target).tilings(maySplit);
      addCandidates(candidates, product, after, ArrayRef(ranked).take_front(shortlistLength));
      if (tuner.wantsLongShots())
        addCandidates(longShots, product, after, CubeModel::longShots(ranked));
    };
    if (absorbed)
      offer(fused, std::nullopt, /*maySplit=*/false);
    offer(plain, reader, /*maySplit=*/true);
    if (candidates.empty())
      return op.emitOpError("has no tiling that fits in L1 and L0C");
    const Candidate *best = tuner.choose(candidates, longShots, op.getLoc());

    (best ? *best : candidates.front()).build(b);
    return success(scheduled);
  }

private:
  void require(Value condition, StringRef message) {
    if (!matchPattern(condition, m_One()))
      b.create<cf::AssertOp>(condition, message);
  }

  GmView withBatch(GmView view) {
    if (!batched)
      view.dims.insert(view.dims.begin(), {b.index(1), b.index(0)});
    return view;
  }

  /// A factor as batch, row and column. One that has no dense axis is copied first.
  GmView factor(TensorHomes &homes, unsigned position) {
    OpOperand *operand = op.getDpsInputOperand(position);
    GmView view = homes.viewOf(operand->get());
    if (!isConstantIntValue(view.dims.back().stride, 1)) {
      GmView dense = GmView::allocate(b, view.element(), view.sizes());
      scheduled &= succeeded(scheduleVectorKernel(b, copyKernel(b, view, dense), target, tuner));
      view = dense;
    }
    view = withBatch(view);
    AffineMap map = op.getMatchingIndexingMap(operand);
    bool depthIsLast = map.getDimPosition(map.getNumResults() - 1) == op.getNumLoops() - 1;
    if (depthIsLast != (position == 0))
      std::swap(view.dims[1], view.dims[2]);
    return view;
  }

  /// The kernel that adds up the partial products of a split depth.
  TiledKernel sumOfParts(IndexMath &into, const GmView &parts, const GmView &total,
                         unsigned splits) {
    GmView all = parts.expand(
        into, {{0, 1}, {2}, {3}},
        {into.index(splits), total.dims[0].size, total.dims[1].size, total.dims[2].size});
    if (!adder) {
      OpBuilder nowhere(b.getContext());
      AffineMap none = AffineMap::get(b.getContext());
      Value zero = b.create<arith::ConstantOp>(b.getZeroAttr(total.element()));
      adder = nowhere.create<linalg::GenericOp>(
          op.getLoc(), zero, zero, ArrayRef{none, none}, ArrayRef<utils::IteratorType>(),
          [](OpBuilder &body, Location loc, ValueRange elements) {
            bool isFloat = isa<FloatType>(elements[0].getType());
            body.create<linalg::YieldOp>(
                loc, arith::getReductionOp(isFloat ? arith::AtomicRMWKind::addf
                                                   : arith::AtomicRMWKind::addi,
                                           body, loc, elements[0], elements[1]));
          });
    }
    TiledKernel kernel{.extents = all.sizes(), .axes = 0b1111, .reduced = 0b1};
    TileId partial = kernel.load(op.getLoc(), {all, {0, 1, 2, 3}});
    TileId sum = kernel.addTile(total.element(), 0b1110);
    kernel.steps.push_back({.kind = Step::Kind::Generic,
                            .loc = op.getLoc(),
                            .op = *adder,
                            .inputs = {partial},
                            .inits = {noTile},
                            .fills = {b.getZeroAttr(total.element())},
                            .outputs = {sum},
                            .axes = kernel.axes,
                            .reduces = true});
    kernel.store(op.getLoc(), sum, {total, {1, 2, 3}});
    return kernel;
  }

  /// Adds a vector kernel after a candidate's launches, tiled by formula.
  bool append(Candidate &candidate, TiledKernel kernel) {
    kernel.mergeAxes(b);
    if (kernel.steps.empty())
      return true;
    SmallVector<Tiling> tilings =
        shortlistTilings(kernel, target, target.memory(Space::UB).bytes * 3 / 4);
    if (tilings.empty())
      return false;
    candidate.estimate += tilings.front().estimate;
    candidate.instructions += tilings.front().instructions;
    candidate.build = [this, first = candidate.build, kernel,
                       tiling = tilings.front()](IndexMath &into) {
      first(into);
      launchVectorKernel(into, tuner.nextName(), kernel, tiling, target);
    };
    return true;
  }

  bool tileEpilogue(const Product &product, CubeTiling &tiling, double tileCycles) {
    Index zero = b.index(0);
    TiledKernel part = epilogueOfTile(
        b, *product.epilogue, {zero, zero, zero},
        {b.index(1), b.index(tiling.m / target.vectorCoresPerBlock()), b.index(tiling.n)});
    Target oneCore = target;
    oneCore.vectorCores = 1;
    auto room = static_cast<int64_t>(target.memory(Space::UB).bytes);
    int64_t share = tiling.m / target.vectorCoresPerBlock() * tiling.n *
                    product.stored.getIntOrFloatBitWidth() / 8;
    int64_t slots = !target.hasPath(Space::L0C, Space::UB) ? 0 : tuner.multiBuffers() ? 2 : 1;
    // The tiles that wait leave the epilogue at least a third of UB.
    bool isTiled = false;
    for (slots = std::min(slots, room * 2 / 3 / share); slots >= (isTiled ? 1 : 0); --slots) {
      SmallVector<Tiling> tilings = shortlistTilings(part, oneCore, (room - slots * share) * 3 / 4);
      // An epilogue that is over long before the next tile comes has better use for a second slot.
      if (tilings.empty() || (isTiled && 2 * tilings.front().estimate > tileCycles))
        continue;
      tiling.ubSlots = slots;
      tiling.epilogue = tilings.front();
      isTiled = true;
    }
    return isTiled;
  }

  /// A fixpipe must take just what the products wrote, and one to UB takes the padding too.
  static bool gainsFromUnitFlags(const Product &product, const CubeTiling &tiling) {
    auto isWhole = [](Index extent, int64_t size) {
      return getConstantIntValue(extent).value_or(1) % size == 0;
    };
    return !tiling.twoAccumulators && (tiling.ubSlots == 0 || (isWhole(product.m(), tiling.m) &&
                                                               isWhole(product.n(), tiling.n)));
  }

  void addCandidates(SmallVector<Candidate> &candidates, const Product &product,
                     const std::optional<TiledKernel> &reader,
                     ArrayRef<CubeModel::Ranking::value_type> ranked) {
    CubeModel model(product, target);
    for (auto [cycles, tiling] : ranked) {
      int64_t rounds = llvm::divideCeilSigned(model.tileCount(tiling), int64_t{target.cubeCores});
      if (product.epilogue && !tileEpilogue(product, tiling, cycles / double(rounds)))
        continue;
      tiling.factorSlots = tuner.multiBuffers() ? tiling.factorSlots : 1;
      tiling.twoAccumulators &= tuner.multiBuffers();
      tiling.unitFlags = tuner.multiBuffers() && gainsFromUnitFlags(product, tiling);
      Product written = product;
      if (tiling.splits > 1)
        written.c = GmView::allocate(
            b, product.accumulator,
            {b.mul(b.index(tiling.splits), product.batch()), product.m(), product.n()});
      Candidate candidate{.description = describe(product, tiling, reader.has_value()),
                          .estimate = cycles,
                          .instructions = model.instructions(tiling),
                          .rounds = rounds,
                          .build = [this, written, chosen = tiling](IndexMath &into) {
                            into.setLoc(op.getLoc());
                            launchCubeKernel(into, tuner.nextName(), written, chosen, target);
                          }};
      if ((tiling.splits == 1 ||
           append(candidate, sumOfParts(b, written.c, product.c, tiling.splits))) &&
          (!reader || append(candidate, *reader)))
        candidates.push_back(std::move(candidate));
    }
  }

  static std::string describe(const Product &product, const CubeTiling &tiling, bool readerApart) {
    std::string text = llvm::formatv("tiles of {0}x{1}x{2}", tiling.m, tiling.n, tiling.k);
    if (tiling.factorSlots > 2)
      text += llvm::formatv(", {0} of each factor in L1", tiling.factorSlots);
    if (tiling.splits > 1)
      text += llvm::formatv(", depth split {0} ways", tiling.splits);
    text += product.bias ? ", with bias" : "";
    text += product.relu ? ", with ReLU" : "";
    text += product.epilogue ? ", the rest on the block's vector cores" : "";
    text += tiling.ubSlots != 0 ? " straight from L0C" : "";
    return text + (readerApart ? ", the rest in a kernel of its own" : "");
  }

  IndexMath &b;
  linalg::LinalgOp op;
  const Target &target;
  Tuner &tuner;
  bool batched;
  bool scheduled = true;
  /// Only lends its body to the sum of partial products.
  OwningOpRef<linalg::GenericOp> adder;
};

} // namespace

LogicalResult scheduleMatmul(IndexMath &b, linalg::LinalgOp op, TensorHomes &homes,
                             const GmView &product, std::optional<TiledKernel> reader,
                             const Target &target, Tuner &tuner) {
  return MatmulScheduler(b, op, target, tuner).run(homes, product, std::move(reader));
}

} // namespace foothill::schedule
