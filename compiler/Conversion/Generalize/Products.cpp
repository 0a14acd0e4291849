// The matrix products of hivm, as those of linalg.
#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/RareOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace foothill::arrays {

Value multiply(Builder &b, Value left, Value right, Value start) {
  if (rankOf(start) == 3)
    return b.create<linalg::BatchMatmulOp>(ValueRange{left, right}, start).getResult(0);
  return b.create<linalg::MatmulOp>(ValueRange{left, right}, start).getResult(0);
}

Type accumulatorFor(Builder &b, Value factor) {
  Type type = getElementTypeOrSelf(factor);
  if (type.getIntOrFloatBitWidth() >= 32)
    return signlessOf(type);
  return isa<FloatType>(type) ? Type(b.getF32Type()) : b.getI32Type();
}

Value combineAlong(Builder &b, StringRef function, Value tensor, Value row, int64_t axis) {
  Extents extents = extentsOf(b, tensor), kept(rankOf(row), b.getIndexAttr(1));
  bool isScalar = rankOf(row) == 0 || cast<ShapedType>(row.getType()).getShape().back() == 1;
  if (!isScalar)
    kept.back() = extents[axis];
  row = reshape(b, resize(b, asTensor(b, row), kept), isScalar ? Extents() : Extents{kept.back()});
  AffineMap all = b.getMultiDimIdentityMap(extents.size());
  Value output = emptyTensor(b, extents, getElementTypeOrSelf(tensor));
  return makeGeneric(b, {tensor, row}, output, {all, all.getSliceMap(axis, !isScalar), all},
                     [&](ValueRange in) {
                       return Values{
                           applyFunction(b, function, {in[0], convert(b, in[1], in[0].getType())})};
                     })
      .getResult(0);
}

/// `cleared` if `clears` holds, else `old`. An accumulator without a value counts as zero.
static Value startOf(Builder &b, Value clears, Value cleared, Value old) {
  if (matchPattern(clears, m_One()))
    return cleared;
  if (matchPattern(clears, m_Zero()))
    return old;
  Value output = emptyTensor(b, extentsOf(b, old), getElementTypeOrSelf(old));
  return mapInto(b, {cleared, old}, output, [&](ValueRange in) {
    return Values{b.create<arith::SelectOp>(clears, in[0], in[1])};
  });
}

static Value zeroIfUndefined(Builder &b, Value tensor) {
  return isUndefined(tensor) ? zeros(b, extentsOf(b, tensor), getElementTypeOrSelf(tensor))
                             : tensor;
}

/// To nearest even, at 11 bits of fraction.
static Value roundToHF32(Builder &b, Value tensor) {
  if (!getElementTypeOrSelf(tensor).isF32())
    return tensor;
  return mapInto(
      b, tensor, emptyTensor(b, extentsOf(b, tensor), b.getF32Type()), [&](ValueRange in) {
        auto apply = [&](StringRef name, Value bits, int operand) {
          return applyFunction(b, name, {bits, constant(b, b.getI32Type(), operand)});
        };
        Value bits = b.create<arith::BitcastOp>(b.getI32Type(), in[0]);
        Value isOdd = apply("and", apply("shr", bits, 12), 1);
        bits = apply("and", applyFunction(b, "add", {apply("add", bits, 0x7ff), isOdd}), ~0xfff);
        return Values{b.create<arith::SelectOp>(applyFunction(b, "isnan", in[0]), in[0],
                                                b.create<arith::BitcastOp>(b.getF32Type(), bits))};
      });
}

static Value asMatrix(Builder &b, Value operand, int64_t rank, bool isTransposed) {
  Value matrix = asTensor(b, operand);
  if (rankOf(matrix) == rank + 2)
    matrix = fromFractals(b, matrix);
  if (rankOf(matrix) != rank)
    return nullptr;
  return isTransposed ? transposeMatrix(b, matrix) : matrix;
}

template <typename Op>
static LogicalResult decomposeMmad(Rewrite &rewrite, Op op, int64_t rank) {
  Builder &b = rewrite.b;
  Value left = asMatrix(b, op.getA(), rank, op.getATranspose());
  Value right = asMatrix(b, op.getB(), rank, op.getBTranspose());
  Value old = asMatrix(b, zeroIfUndefined(b, op.getC()), rank, false);
  if (!left || !right || !old || op.getEnable_I4())
    return op.emitOpError("needs matrices or fractals with elements of at least a byte");

  // Until they are marked as set, the extents of a product of tensors are placeholders.
  bool areSet = op->hasAttr("already_set_real_mkn"), onTensors = op->getNumResults() > 0;
  auto extent = [&](Value given, OpFoldResult first, OpFoldResult second) {
    Extents limits = {first, second};
    if (areSet || (!onTensors && !matchPattern(given, m_Zero())))
      limits.push_back(compute(b, b.getAffineSymbolExpr(0), {given}));
    OpFoldResult least = affine::makeComposedFoldedAffineMin(
        b, b.getLoc(), b.getMultiDimIdentityMap(limits.size()), limits);
    return affine::makeComposedFoldedAffineMax(b, b.getLoc(), b.getMultiDimIdentityMap(2),
                                               {least, b.getIndexAttr(0)});
  };
  Extents a = extentsOf(b, left), bs = extentsOf(b, right), c = extentsOf(b, old);
  OpFoldResult m = extent(op.getRealM(), a[rank - 2], c[rank - 2]);
  OpFoldResult k = extent(op.getRealK(), a[rank - 1], bs[rank - 2]);
  OpFoldResult n = extent(op.getRealN(), bs[rank - 1], c[rank - 1]);
  auto part = [&](Value matrix, OpFoldResult rows, OpFoldResult columns) {
    Extents extents(c.begin(), c.end() - 2);
    extents.append({rows, columns});
    return resize(b, matrix, extents);
  };

  Value result = old;
  if (llvm::none_of(Extents{m, k, n}, isZeroIndex)) {
    Value kept = part(old, m, n);
    Value cleared = zeros(b, extentsOf(b, kept), getElementTypeOrSelf(kept));
    if (Value bias = op.getPerChannelBias())
      cleared = combineAlong(b, "add", cleared, bias, rank - 1);
    // A product of no terms is skipped whole.
    Value clears = op.getInitCondition();
    if (!getConstantIntValue(k))
      clears = b.createOrFold<arith::AndIOp>(
          applyFunction(b, "ne", {asIndex(b, k), asIndex(b, b.getIndexAttr(0))}), clears);
    auto factor = [&](Value matrix) {
      return op.getEnable_HF32() ? roundToHF32(b, matrix) : matrix;
    };
    result = withCorner(b, old,
                        multiply(b, factor(part(left, m, k)), factor(part(right, k, n)),
                                 startOf(b, clears, cleared, kept)));
  }
  if (rankOf(op.getC()) != rank)
    result = toFractals(b, result, extentsOf(b, op.getC()));
  return rewrite.withTensors(op.getC(), result);
}

template <typename Op>
static LogicalResult decomposeMatmul(Rewrite &rewrite, Op op) {
  Builder &b = rewrite.b;
  Value left = asMatrix(b, op.getA(), 2, op.getATranspose());
  Value right = asMatrix(b, op.getB(), 2, op.getBTranspose());
  auto extent = [](Value matrix, int axis) {
    return cast<ShapedType>(matrix.getType()).getDimSize(axis);
  };
  if (!left || !right || failed(verifyCompatibleDims({extent(left, 1), extent(right, 0)})))
    return op.emitOpError("needs two matrices that can be multiplied");
  Extents extents = {extentsOf(b, left)[0], extentsOf(b, right)[1]};
  Value result = multiply(b, left, right, zeros(b, extents, accumulatorFor(b, left)));
  if (op.getBias())
    result = combineAlong(b, "add", result, op.getBias(), 1);
  if (op.getDescale())
    result = combineAlong(b, "mul", convertAll(b, result, b.getF32Type()), op.getDescale(), 1);
  return rewrite.withTensors(op.getC(), convertAll(b, result, getElementTypeOrSelf(op.getC())));
}

Outcome decomposeProduct(Rewrite &rewrite) {
  return TypeSwitch<Operation *, Outcome>(rewrite.op)
      .Case([&](hivm::MmadL1Op op) { return decomposeMmad(rewrite, op, 2); })
      .Case([&](hivm::BatchMmadL1Op op) { return decomposeMmad(rewrite, op, 3); })
      .Case([&](hivm::MatmulOp op) { return decomposeMatmul(rewrite, op); })
      .Case([&](hivm::MixMatmulOp op) -> Outcome {
        // What follows the product is a function that is linked in later.
        if (!op.getPostVecFuncIns().empty() || op.getCommParams() ||
            op->hasAttr("post_vector_func"))
          return std::nullopt;
        return decomposeMatmul(rewrite, op);
      })
      .Default([](Operation *) { return std::nullopt; });
}

} // namespace foothill::arrays
