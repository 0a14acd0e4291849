#include "compiler/Transforms/Schedule/CubeKernel.h"

#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Transforms/Schedule/Launch.h"
#include "compiler/Transforms/Schedule/VectorKernel.h"
#include "compiler/Transforms/Sync/UnitFlags.h"
#include "models/Access.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace foothill::schedule {

using Index = GmView::Index;

TiledKernel epilogueOfTile(IndexMath &b, const TiledKernel &epilogue, ArrayRef<Index> origin,
                           ArrayRef<Index> sizes) {
  TiledKernel part = epilogue.restrictedTo(b, origin, sizes);
  part.pinned = ~axisBit(0);
  part.mergeAxes(b);
  return part;
}

namespace {

/// Tiles of c that may wait in the workspace for the vector cores.
constexpr int64_t workspaceSlots = 2;

class CubeBuilder {
public:
  CubeBuilder(IndexMath &b, const Product &product, const CubeTiling &tiling, const Target &target)
      : b(b), product(product), tiling(tiling), target(target),
        rowTiles(b.ceilDiv(product.m(), b.index(tiling.m))),
        columnTiles(b.ceilDiv(product.n(), b.index(tiling.n))) {}

  void launch(StringRef name) {
    Index items = b.product({product.batch(), b.index(tiling.splits), rowTiles, columnTiles});
    Index blocks = b.max(b.index(1), b.min(items, b.index(target.cubeCores)));
    if (product.epilogue && tiling.ubSlots == 0)
      workspace = GmView::allocate(b, product.stored,
                                   {b.index(target.cubeCores), b.index(workspaceSlots),
                                    b.index(tiling.m), b.index(tiling.n)});
    buildLaunch(b, name, blocks,
                [&] { forEachOfBlock(b, items, [&](Index item) { buildTile(item); }); });
  }

private:
  struct Range {
    Index first, size;
  };

  Range range(Index tile, int64_t size, Index extent) {
    Index first = b.mul(tile, b.index(size));
    std::optional<int64_t> known = getConstantIntValue(extent);
    return {first, known && *known % size == 0 ? b.index(size)
                                               : b.min(b.index(size), b.sub(extent, first))};
  }

  Value matrix(const GmView &view, Index batch, Range rows, Range columns, bool transposed) {
    GmView tile =
        view.slice(b, {batch, rows.first, columns.first}, {b.index(1), rows.size, columns.size})
            .without(llvm::SmallBitVector(3).set(0));
    if (transposed)
      std::swap(tile.dims[0], tile.dims[1]);
    return tile.toMemRef(b);
  }

  Value allocate(ArrayRef<int64_t> shape, Type element, Space space, unsigned slots) {
    Value buffer =
        b.create<memref::AllocOp>(hivm::withSpace(MemRefType::get(shape, element), space));
    b.create<annotation::MarkOp>(buffer)->setAttr(hivm::MultiBufferAttr::name,
                                                  b.getI32IntegerAttr(slots));
    return buffer;
  }

  /// Loads a tile of a factor into L1 as it lies in GM, and says whether that is transposed.
  std::pair<Value, bool> loadFactor(const GmView &view, Index batch, Range rows, Range columns,
                                    int64_t mostRows, int64_t mostColumns) {
    bool transposed = isTransposed(view);
    if (transposed)
      std::swap(mostRows, mostColumns);
    int64_t width = rowAlignment(view.element(), target);
    Value buffer = allocate(
        {llvm::divideCeilSigned(mostColumns, width), mostRows / fractalRows, fractalRows, width},
        view.element(), Space::L1, tiling.factorSlots);
    b.create<hivm::ND2NZOp>(matrix(view, batch, rows, columns, transposed), buffer);
    return {buffer, transposed};
  }

  Value loadBias(Range columns) {
    if (!product.bias)
      return {};
    Value buffer = allocate({1, tiling.n}, product.bias->element(), Space::L1, tiling.factorSlots);
    GmView row = product.bias->slice(b, columns.first, columns.size)
                     .expand(b, {{0, 1}}, {b.index(1), columns.size});
    b.create<hivm::LoadOp>(row.toMemRef(b), stridedView(b, buffer, b.index(0), row.sizes(),
                                                        {b.index(tiling.n), b.index(1)}));
    return buffer;
  }

  void buildTile(Index item) {
    SmallVector<Index> digits =
        b.digits(item, {b.index(tiling.splits), product.batch(), b.mul(rowTiles, columnTiles)});
    Index split = digits[0], batch = digits[1], tile = digits[2];
    Index band = b.index(tiling.band), perBand = b.mul(band, columnTiles);
    Index firstRow = b.mul(b.div(tile, perBand), band), inBand = b.rem(tile, perBand);
    Index height = b.min(band, b.sub(rowTiles, firstRow));
    Range rows = range(b.add(firstRow, b.rem(inBand, height)), tiling.m, product.m());
    Range columns = range(b.div(inBand, height), tiling.n, product.n());

    Value sum = allocate({tiling.n / fractalRows, tiling.m / fractalRows, fractalRows, fractalRows},
                         product.accumulator, Space::L0C, tiling.twoAccumulators ? 2 : 1);
    Value bias = loadBias(columns);
    Index parts = b.ceilDiv(product.k(), b.index(tiling.k)), step = b.index(tiling.splits);
    b.loop(split, parts, step, [&](Index part) {
      Range depth = range(part, tiling.k, product.k());
      auto [a, aTransposed] = loadFactor(product.a, batch, rows, depth, tiling.m, tiling.k);
      auto [other, bTransposed] = loadFactor(product.b, batch, depth, columns, tiling.k, tiling.n);
      Value isLast = tiling.unitFlags ? b.equal(b.min(b.add(part, step), parts), parts) : Value();
      auto mmad = b.create<hivm::MmadL1Op>(a, other, b.equal(part, split), b.value(rows.size),
                                           b.value(depth.size), b.value(columns.size), sum, bias);
      mmad.setATranspose(aTransposed);
      mmad.setBTranspose(bTransposed);
      mmad.setEnable_HF32(product.hf32);
      if (isLast)
        sync::raiseUnitFlagsIf(mmad, isLast);
    });
    if (product.epilogue)
      return handOver(sum, item, batch, rows, columns);
    Index slice = b.add(b.mul(split, product.batch()), batch);
    drain(sum, markDisjoint(matrix(product.c, slice, rows, columns, false)));
  }

  hivm::FixpipeOp drain(Value sum, Value destination) {
    auto fixpipe = b.create<hivm::FixpipeOp>(sum, destination);
    if (product.relu)
      fixpipe.setPreRelu(hivm::FixpipePreReluMode::NORMAL_RELU);
    if (tiling.unitFlags)
      sync::lowerUnitFlags(fixpipe);
    return fixpipe;
  }

  /// Gives each vector core its share of the rows of a whole tile, padding included.
  GmView sendToUB(Value sum) {
    int64_t cores = target.vectorCoresPerBlock();
    Value share = allocate({tiling.m / cores, tiling.n}, product.stored, Space::UB, tiling.ubSlots);
    hivm::FixpipeOp fixpipe = drain(sum, share);
    if (cores > 1)
      fixpipe.setDualDstMode(hivm::FixpipeDualDstMode::ROW_SPLIT);
    return GmView::rowMajor(b, share, {b.index(tiling.m / cores), b.index(tiling.n)});
  }

  GmView sendToWorkspace(Value sum, Index item, Range rows, Range columns) {
    Index zero = b.index(0), one = b.index(1);
    Index slotNumber =
        b.create<arith::RemUIOp>(b.value(b.div(item, identify<hivm::GetBlockNumOp>(b))),
                                 b.value(b.index(workspaceSlots)))
            .getResult();
    GmView slot = workspace
                      .slice(b, {identify<hivm::GetBlockIdxOp>(b), slotNumber, zero, zero},
                             {one, one, rows.size, columns.size})
                      .without(llvm::SmallBitVector(4).set(0, 2));
    drain(sum, slot.toMemRef(b));
    return slot;
  }

  /// Passes a tile to the block's vector cores, which share its rows.
  void handOver(Value sum, Index item, Index batch, Range rows, Range columns) {
    Index zero = b.index(0), one = b.index(1);
    bool isDirect = tiling.ubSlots != 0;
    GmView slot = isDirect ? sendToUB(sum) : sendToWorkspace(sum, item, rows, columns);
    Index share = b.index(tiling.m / target.vectorCoresPerBlock());
    Index first = b.min(rows.size, b.mul(identify<hivm::GetSubBlockIdxOp>(b), share));
    Index count = b.min(share, b.sub(rows.size, first));
    TiledKernel part =
        epilogueOfTile(b, *product.epilogue, {batch, b.add(rows.first, first), columns.first},
                       {one, count, columns.size});
    part.steps.front().transfer.view =
        slot.slice(b, {isDirect ? zero : first, zero}, {count, columns.size});
    buildVectorLoops(b, part, tiling.epilogue, target);
  }

  IndexMath &b;
  const Product &product;
  const CubeTiling &tiling;
  const Target &target;
  Index rowTiles, columnTiles;
  GmView workspace;
};

} // namespace

void launchCubeKernel(IndexMath &b, StringRef name, const Product &product,
                      const CubeTiling &tiling, const Target &target) {
  CubeBuilder(b, product, tiling, target).launch(name);
}

} // namespace foothill::schedule
