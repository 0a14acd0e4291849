#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Dialect/HIVM/Dialect.h"
#include "compiler/Transforms/Fusion/Decompose.h"
#include "compiler/Transforms/Fusion/Groups.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace foothill::arrays;

namespace foothill {

/// The type in which the cube accumulates a product; null if it cannot compute it.
static Type accumulatorOf(linalg::LinalgOp op, const Target &target) {
  if (!isa<linalg::MatmulOp, linalg::MatmulTransposeAOp, linalg::MatmulTransposeBOp,
           linalg::BatchMatmulOp, linalg::BatchMatmulTransposeAOp, linalg::BatchMatmulTransposeBOp>(
          op))
    return {};
  Type left = getElementTypeOrSelf(op->getOperand(0)),
       result = getElementTypeOrSelf(op->getResult(0));
  auto cast = op->getAttrOfType<linalg::TypeFnAttr>("cast");
  std::optional<DType> type = hivm::dtypeOf(left);
  auto isFp8 = [](Type element) { return element.isFloat8E4M3FN() || element.isFloat8E5M2(); };
  Type right = getElementTypeOrSelf(op->getOperand(1));
  if (!type || !target.cubeAccumulator(*type) ||
      (left != right && !(isFp8(left) && isFp8(right))) ||
      (cast && cast.getValue() == linalg::TypeFn::cast_unsigned) ||
      llvm::is_contained(op.getStaticLoopRanges(), 0))
    return {};
  // The factors are first converted to the result's type, which must not change them.
  OpBuilder b(op);
  if (isa<FloatType>(left))
    return (result == left && result == right) || result.isF32() ||
                   (isFp8(left) && (result.isF16() || result.isBF16()))
               ? b.getF32Type()
               : Type();
  return result.isSignlessInteger() && result.getIntOrFloatBitWidth() >= 8 && !result.isInteger(64)
             ? b.getI32Type()
             : Type();
}

/// The tensor whose last two axes a factor swaps, or null.
static Value untransposed(Value factor) {
  auto op = factor.getDefiningOp<linalg::GenericOp>();
  if (!op || op.getNumDpsInputs() != 1 || op.getNumResults() != 1 ||
      op.getBlock()->getTerminator()->getOperand(0) != op.getBlock()->getArgument(0))
    return {};
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  SmallVector<AffineExpr> swapped(maps[1].getResults());
  std::swap(swapped.back(), swapped[swapped.size() - 2]);
  return maps[0].getResults() == ArrayRef(swapped) ? op.getInputs()[0] : Value();
}

/// A bare product of an op's factors. The cube reads one of them transposed at no cost.
static Value multiplyInto(arrays::Builder &b, linalg::LinalgOp op, Value zero) {
  Value left = op->getOperand(0), right = op->getOperand(1);
  bool batched = op.getNumLoops() == 4;
  if (isa<linalg::MatmulOp, linalg::BatchMatmulOp>(op)) {
    if (Value source = untransposed(right))
      return batched ? b.create<linalg::BatchMatmulTransposeBOp>(ValueRange{left, source}, zero)
                           .getResult(0)
                     : b.create<linalg::MatmulTransposeBOp>(ValueRange{left, source}, zero)
                           .getResult(0);
    if (Value source = untransposed(left))
      return batched ? b.create<linalg::BatchMatmulTransposeAOp>(ValueRange{source, right}, zero)
                           .getResult(0)
                     : b.create<linalg::MatmulTransposeAOp>(ValueRange{source, right}, zero)
                           .getResult(0);
  }
  auto same = [&](auto named) {
    return b.create<decltype(named)>(ValueRange{left, right}, zero).getResult(0);
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case<linalg::MatmulOp, linalg::MatmulTransposeAOp, linalg::MatmulTransposeBOp,
            linalg::BatchMatmulOp, linalg::BatchMatmulTransposeAOp,
            linalg::BatchMatmulTransposeBOp>(same);
}

static bool isZero(Value tensor) {
  OpFoldResult uniform = uniformValueOf(tensor);
  auto constant = dyn_cast_if_present<Attribute>(uniform);
  return constant && (matchPattern(constant, m_AnyZeroFloat()) || matchPattern(constant, m_Zero()));
}

LogicalResult normalizeProduct(linalg::LinalgOp op, const Target &target) {
  IRRewriter rewriter(op);
  Type accumulator = accumulatorOf(op, target);
  if (!accumulator)
    return linalg::generalizeNamedOp(rewriter, op);

  arrays::Builder b(op.getLoc(), op);
  Value start = op.getDpsInits()[0];
  Extents extents = extentsOf(b, start);
  Value sum = multiplyInto(b, op, zeros(b, extents, accumulator));
  copyPrecision(op, sum);
  if (!isZero(start))
    sum = mapInto(b, {sum, convertAll(b, start, accumulator)}, emptyTensor(b, extents, accumulator),
                  [&](ValueRange elements) {
                    return Values{applyFunction(b, "add", elements.take_front(2))};
                  });
  sum = convertAll(b, sum, getElementTypeOrSelf(start), {.wrap = true});
  rewriter.replaceOp(op, b.createOrFold<tensor::CastOp>(start.getType(), sum));
  return success();
}

} // namespace foothill
