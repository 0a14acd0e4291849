#include "compiler/Reference/Sums.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace foothill::arrays;

namespace foothill::reference {
namespace {

/// A product in tiles that stay in vector registers, of copies in the accumulator's type.
class Product {
public:
  Product(linalg::LinalgOp op, Noise *noise);
  void build();

private:
  static constexpr int64_t tileRows = 6, tileColumns = 16, tilesPerBand = 16;

  SmallVector<Value> positionIn(unsigned operand, Values loops);
  Value factor(unsigned operand, Values loops, Value squares, Value line);
  void multiplyTile(Value tile, Value panel);
  void accumulate(Value row, Value column);

  linalg::LinalgOp op;
  Noise *noise;
  Builder b;
  Type type;
  OpFoldResult m, n, k;
  Values batch;
  Value left, right, product, rowSquares, columnSquares;
};

Product::Product(linalg::LinalgOp op, Noise *givenNoise) : op(op), b(op.getLoc(), op) {
  Type output = getElementTypeOrSelf(op.getDpsInits()[0]);
  bool isFloat = isa<FloatType>(output);
  noise = isFloat ? givenNoise : nullptr;
  type = isFloat ? accumulatorOf(output) : output;
}

SmallVector<Value> Product::positionIn(unsigned operand, Values loops) {
  loops.insert(loops.begin(), batch.begin(), batch.end());
  return applyPermutationMap<Value>(op.getIndexingMapsArray()[operand], loops);
}

Value Product::factor(unsigned operand, Values loops, Value squares, Value line) {
  auto cast = op->getAttrOfType<linalg::TypeFnAttr>("cast");
  Value value =
      b.create<memref::LoadOp>(op->getOperand(operand), positionIn(operand, std::move(loops)));
  value = convert(
      b, value, type,
      {.wrap = true, .unsignedSource = cast && cast.getValue() == linalg::TypeFn::cast_unsigned});
  if (noise) {
    Wide sum = Wide(b, b.create<memref::LoadOp>(squares, line)) + Wide(b, value) * Wide(b, value);
    b.create<memref::StoreOp>(sum.value, squares, line);
  }
  return value;
}

void Product::multiplyTile(Value tile, Value panel) {
  auto lanes = VectorType::get(tileColumns, type);
  AffineExpr x = b.getAffineSymbolExpr(0);
  Value zero = asIndex(b, b.getIndexAttr(0));
  Values rows;
  for (int64_t row = 0; row < tileRows; ++row)
    rows.push_back(asIndex(b, compute(b, x * tileRows + row, {tile})));
  auto step = [&](OpBuilder &, Location, Value term, ValueRange sums) {
    Value across = b.create<vector::LoadOp>(lanes, right, ValueRange{panel, term, zero});
    Values next;
    for (auto [row, sum] : llvm::zip(rows, sums)) {
      Value down =
          b.create<vector::SplatOp>(b.create<memref::LoadOp>(left, ValueRange{row, term}), lanes);
      if (isa<FloatType>(type))
        next.push_back(b.create<vector::FMAOp>(down, across, sum));
      else
        next.push_back(b.create<arith::AddIOp>(b.create<arith::MulIOp>(down, across), sum));
    }
    b.create<scf::YieldOp>(next);
  };
  Values start(tileRows, b.create<arith::ConstantOp>(b.getZeroAttr(lanes)));
  auto loop = b.create<scf::ForOp>(zero, asIndex(b, k), asIndex(b, b.getIndexAttr(1)), start, step);
  Value column = asIndex(b, compute(b, x * tileColumns, {panel}));
  for (auto [row, sum] : llvm::zip(rows, loop.getResults()))
    b.create<vector::StoreOp>(sum, product, ValueRange{row, column});
}

void Product::accumulate(Value row, Value column) {
  Value output = op.getDpsInits()[0];
  SmallVector<Value> position = positionIn(2, {row, column, row});
  Value start = b.create<memref::LoadOp>(output, position);
  Value sum = applyFunction(
      b, "add",
      {convert(b, start, type), b.create<memref::LoadOp>(product, ValueRange{row, column})});
  if (noise) {
    // No partial sum exceeds the start plus the product of the norms of the row and the column.
    Wide norms = (Wide(b, b.create<memref::LoadOp>(rowSquares, row)) *
                  Wide(b, b.create<memref::LoadOp>(columnSquares, column)))
                     .apply("sqrt");
    Wide roundings =
        (norms + Wide(b, start).apply("abs")) * (Wide(b, asIndex(b, k)).apply("sqrt") * 0.75 + 1);
    sum = perturbSum(b, *noise, Noise::exempt(sum), roundings, start);
  }
  b.create<memref::StoreOp>(convert(b, sum, start.getType()), output, position);
}

void Product::build() {
  Extents loops;
  for (Range range : op.createLoopRanges(b, b.getLoc()))
    loops.push_back(range.size);
  k = loops.pop_back_val(), n = loops.pop_back_val(), m = loops.pop_back_val();
  AffineExpr x = b.getAffineSymbolExpr(0), y = b.getAffineSymbolExpr(1);
  OpFoldResult tiles = compute(b, x.ceilDiv(tileRows), m);
  OpFoldResult panels = compute(b, x.ceilDiv(tileColumns), n);
  // What the padding holds reaches only the padding of the product.
  OpFoldResult rows = compute(b, x * tileRows, tiles);
  left = newBuffer(b, {rows, k}, type);
  right = newBuffer(b, {panels, k, b.getIndexAttr(tileColumns)}, type);
  product = newBuffer(b, {rows, compute(b, x * tileColumns, panels)}, type);
  if (noise) {
    rowSquares = newBuffer(b, {m}, b.getF64Type());
    columnSquares = newBuffer(b, {n}, b.getF64Type());
  }

  forEach(b, loops, [&](Values position) {
    batch = std::move(position);
    for (Value squares : {rowSquares, columnSquares})
      if (squares)
        fill(b, squares, Wide(b, 0.0).value);
    forEach(b, {m, k}, [&](Values at) {
      b.create<memref::StoreOp>(factor(0, {at[0], at[0], at[1]}, rowSquares, at[0]), left, at);
    });
    forEach(b, {k, n}, [&](Values at) {
      Value width = asIndex(b, b.getIndexAttr(tileColumns));
      Values packed = {b.create<arith::DivUIOp>(at[1], width), at[0],
                       b.create<arith::RemUIOp>(at[1], width)};
      b.create<memref::StoreOp>(factor(1, {at[1], at[1], at[0]}, columnSquares, at[1]), right,
                                packed);
    });
    forEach(b, {compute(b, x.ceilDiv(tilesPerBand), tiles), panels}, [&](Values band) {
      Value rest = asIndex(b, compute(b, x - y * tilesPerBand, {tiles, band[0]}));
      Value count = b.create<arith::MinSIOp>(rest, asIndex(b, b.getIndexAttr(tilesPerBand)));
      forEach(b, {count}, [&](Values tile) {
        multiplyTile(asIndex(b, compute(b, x * tilesPerBand + y, {band[0], tile[0]})), band[1]);
      });
    });
    forEach(b, {m, n}, [&](Values at) { accumulate(at[0], at[1]); });
  });
  release(b, {left, right, product, rowSquares, columnSquares});
  op.erase();
}

} // namespace

void lowerMatmuls(func::FuncOp function, Noise *noise) {
  using namespace linalg;
  function.walk([&](LinalgOp op) {
    if (!isa<MatmulOp, MatmulTransposeAOp, MatmulTransposeBOp, BatchMatmulOp,
             BatchMatmulTransposeAOp, BatchMatmulTransposeBOp>(*op))
      return;
    auto isWhole = [](Value operand) {
      Type type = getElementTypeOrSelf(operand);
      return type.isSignlessInteger() && !type.isInteger(1);
    };
    if (isa<FloatType>(getElementTypeOrSelf(op.getDpsInits()[0])) ||
        llvm::all_of(op->getOperands(), isWhole))
      Product(op, noise).build();
  });
}

} // namespace foothill::reference
