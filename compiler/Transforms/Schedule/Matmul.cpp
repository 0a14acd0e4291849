#include "compiler/Transforms/Schedule/Matmul.h"

#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Dialect/HIVM/Dialect.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/Schedule/CubeModel.h"
#include "compiler/Transforms/Schedule/Epilogue.h"
#include "compiler/Transforms/Schedule/VectorKernel.h"
#include "compiler/Transforms/Schedule/VectorSearch.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace foothill::schedule {
namespace {

using Index = GmView::Index;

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
      addCandidates(candidates, product, after,
                    ArrayRef(ranked).take_front(CubeModel::shortlistLength));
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
