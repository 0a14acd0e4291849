// The matrix products of hivm, as those of linalg.
#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/RareOps.h"
#include "compiler/Support/IR.h"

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

constexpr StringLiteral precisionAttrName = "input_precision";

bool asksForHF32(Operation *product) {
  auto precision = product->getAttrOfType<StringAttr>(precisionAttrName);
  return precision && precision == "hf32" && isa<linalg::ContractionOpInterface>(product) &&
         llvm::all_of(product->getOperandTypes(), [](Type type) {
           return isa<TensorType>(type) && getElementTypeOrSelf(type).isF32();
         });
}

void copyPrecision(Operation *from, Value to) {
  if (asksForHF32(from))
    to.getDefiningOp()->setAttr(precisionAttrName, from->getAttr(precisionAttrName));
}

Value roundToHF32(Builder &b, Value tensor) {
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

Value asMatrix(Builder &b, Value operand, int64_t rank, bool isTransposed) {
  Value matrix = asTensor(b, operand);
  if (rankOf(matrix) == rank + 2)
    matrix = fromFractals(b, matrix);
  if (rankOf(matrix) != rank)
    return nullptr;
  return isTransposed ? transposeMatrix(b, matrix) : matrix;
}

/// The rows of fp8 numbers, in f32, with each group of 32 times the power of two that `scales` has
/// for it. `format` says which fp8 bytes are: 1 for E5M2, 2 for E4M3. Null if they do not fit.
static Value applyScales(Builder &b, Value rows, Value scales, std::optional<uint32_t> format) {
  constexpr int64_t group = 32;
  Type element = rows ? getElementTypeOrSelf(rows) : nullptr;
  if (rows && element.isInteger(8) && (format == 1 || format == 2))
    element = format == 1 ? b.getFloat8E5M2Type() : b.getFloat8E4M3FNType();
  auto given = cast<ShapedType>(scales.getType());
  if (!isa_and_present<FloatType>(element) || !cast<ShapedType>(rows.getType()).hasStaticShape() ||
      !given.hasStaticShape() || !given.getElementType().isInteger(8))
    return nullptr;
  ArrayRef<int64_t> shape = cast<ShapedType>(rows.getType()).getShape();
  int64_t groups = llvm::divideCeil(shape[1], group);
  bool isShared = given.getNumElements() == 1;
  if (!isShared && given.getShape() != ArrayRef{shape[0], groups})
    return nullptr;

  auto fixed = [&](ArrayRef<int64_t> sizes) {
    return getAsIndexOpFoldResult(b.getContext(), sizes);
  };
  Extents whole = fixed({shape[0], groups * group}), split = fixed({shape[0], groups, group});
  scales = reshape(b, asTensor(b, scales), isShared ? Extents() : fixed({shape[0], groups, 1}));
  Values inputs = {reshape(b, resize(b, rows, whole), split), scales};
  Type f32 = b.getF32Type(), i32 = b.getI32Type();
  Value scaled = mapInto(b, inputs, emptyTensor(b, split, f32), [&](ValueRange in) {
    // A scale is the exponent field of an f32. Its least is subnormal, and its greatest is a NaN.
    Value field = convert(b, in[1], i32, {.unsignedSource = true});
    Value isSpecial = applyFunction(b, "or",
                                    {applyFunction(b, "eq", {field, constant(b, i32, 0)}),
                                     applyFunction(b, "eq", {field, constant(b, i32, 255)})});
    Value fraction =
        b.create<arith::SelectOp>(isSpecial, constant(b, i32, 1 << 22), constant(b, i32, 0));
    Value bits =
        applyFunction(b, "or", {applyFunction(b, "shl", {field, constant(b, i32, 23)}), fraction});
    Value number = convert(b, b.createOrFold<arith::BitcastOp>(element, in[0]), f32);
    return Values{applyFunction(b, "mul", {number, b.create<arith::BitcastOp>(f32, bits)})};
  });
  return corner(b, reshape(b, scaled, whole), fixed(shape));
}

template <typename Op>
static LogicalResult decomposeMmad(Rewrite &rewrite, Op op, Value left, Value right) {
  Builder &b = rewrite.b;
  int64_t rank = isa<hivm::BatchMmadL1Op>(*op) ? 3 : 2;
  Value old = asMatrix(b, zeroIfUndefined(b, op.getC()), rank, false);
  if (!left || !right || !old)
    return op.emitOpError("needs matrices, plain or in fractals");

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

    Value sum = multiply(b, part(left, m, k), part(right, k, n), startOf(b, clears, cleared, kept));
    if (op->hasAttr("enable_HF32"))
      sum.getDefiningOp()->setAttr(precisionAttrName, b.getStringAttr("hf32"));
    result = withCorner(b, old, sum);
  }
  if (rankOf(op.getC()) != rank)
    result = toFractals(b, result, extentsOf(b, op.getC()));
  return rewrite.withTensors(op.getC(), result);
}

template <typename Op>
static LogicalResult decomposePlainMmad(Rewrite &rewrite, Op op, int64_t rank) {
  if (op.getEnable_I4())
    return op.emitOpError("is not supported on 4-bit integers");
  Value left = asMatrix(rewrite.b, op.getA(), rank, op.getATranspose());
  return decomposeMmad(rewrite, op, left, asMatrix(rewrite.b, op.getB(), rank, op.getBTranspose()));
}

constexpr char scaledFactors[] =
    "needs fp8 matrices of static shape, with a byte of scale for each 32 terms of a row or column";

static LogicalResult decomposeScaledMmad(Rewrite &rewrite, hivm::MmadMxL1Op op) {
  Builder &b = rewrite.b;
  Value left = applyScales(b, asMatrix(b, op.getA(), 2, op.getATranspose()), op.getScaleA(),
                           op.getLhsFormat());
  Value right = applyScales(b, asMatrix(b, op.getB(), 2, !op.getBTranspose()), op.getScaleB(),
                            op.getRhsFormat());
  if (!left || !right)
    return op.emitOpError(scaledFactors);
  return decomposeMmad(rewrite, op, left, transposeMatrix(b, right));
}

static LogicalResult decomposeScaledMatmul(Rewrite &rewrite, hfusion::MatMulMxOp op) {
  Builder &b = rewrite.b;
  auto number = [](std::optional<hfusion::Dataformat> format) {
    return format ? std::optional(static_cast<uint32_t>(*format)) : std::nullopt;
  };
  Value left = applyScales(b, asMatrix(b, op.getInputA(), 2, false), op.getScaleA(),
                           number(op.getLhsFormat()));
  Value right = applyScales(b, asMatrix(b, op.getInputB(), 2, true), op.getScaleB(),
                            number(op.getRhsFormat()));
  if (!left || !right || !isa<TensorType>(op.getType()))
    return op.emitOpError(scaledFactors);
  Value start = zeroIfUndefined(b, asTensor(b, op.getAcc()));
  return rewrite.withTensors(op.getAcc(), multiply(b, left, transposeMatrix(b, right), start));
}

Outcome decomposeProduct(Rewrite &rewrite) {
  return TypeSwitch<Operation *, Outcome>(rewrite.op)
      .Case([&](hivm::MmadL1Op op) { return decomposePlainMmad(rewrite, op, 2); })
      .Case([&](hivm::BatchMmadL1Op op) { return decomposePlainMmad(rewrite, op, 3); })
      .Case([&](hivm::MmadMxL1Op op) { return decomposeScaledMmad(rewrite, op); })
      .Case([&](hfusion::MatMulMxOp op) { return decomposeScaledMatmul(rewrite, op); })
      .Default([&](Operation *) { return decomposeWholeProduct(rewrite); });
}

} // namespace foothill::arrays
