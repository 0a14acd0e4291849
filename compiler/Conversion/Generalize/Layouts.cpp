// Matrices to and from their fractal forms.
#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Dialect/HIVM/HIVM.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace foothill::arrays {

/// Permutes the last axes, and leaves the batch in front of them alone.
static Value permuteLast(Builder &b, Value tensor, ArrayRef<int64_t> order) {
  int64_t batch = rankOf(tensor) - static_cast<int64_t>(order.size());
  auto permutation = llvm::to_vector(llvm::seq(batch));
  for (int64_t axis : order)
    permutation.push_back(batch + axis);
  return transpose(b, tensor, permutation);
}

Value transposeMatrix(Builder &b, Value matrix) { return permuteLast(b, matrix, {1, 0}); }

/// From [..., R/r0, r0, C/c0, c0] to [..., R, C].
static Extents joinTiles(Builder &b, ArrayRef<OpFoldResult> tiled) {
  AffineExpr product = b.getAffineSymbolExpr(0) * b.getAffineSymbolExpr(1);
  Extents extents(tiled.drop_back(4));
  extents.push_back(compute(b, product, tiled.take_back(4).take_front(2)));
  extents.push_back(compute(b, product, tiled.take_back(2)));
  return extents;
}

Value fromFractals(Builder &b, Value fractals) {
  Value tiled = permuteLast(b, fractals, {1, 2, 0, 3});
  return reshape(b, tiled, joinTiles(b, extentsOf(b, tiled)));
}

Value toFractals(Builder &b, Value matrix, const Extents &extents) {
  Extents tiled = extents;
  std::rotate(tiled.end() - 4, tiled.end() - 3, tiled.end() - 1);
  Value padded = resize(b, matrix, joinTiles(b, tiled));
  return permuteLast(b, reshape(b, padded, tiled), {2, 0, 1, 3});
}

/// Whether `part` is known to be larger than `whole` on some axis, or has another rank.
static bool exceeds(ArrayRef<OpFoldResult> part, ArrayRef<OpFoldResult> whole) {
  return !llvm::equal(part, whole, [](OpFoldResult inner, OpFoldResult outer) {
    return getConstantIntValue(inner).value_or(0) <= getConstantIntValue(outer).value_or(INT64_MAX);
  });
}

/// Replaces the op by `matrix`, in the form and with the extents of `output`.
static LogicalResult deliver(Rewrite &rewrite, Value matrix, Value output) {
  Builder &b = rewrite.b;
  Extents extents = extentsOf(b, output);
  if (rankOf(matrix) >= 2 && rankOf(output) == rankOf(matrix) + 2)
    return rewrite.withTensors(output, toFractals(b, matrix, extents));
  if (exceeds(extents, extentsOf(b, matrix)))
    return rewrite.op->emitOpError("has a destination that its source does not fill");
  return rewrite.withTensors(output, corner(b, matrix, extents));
}

static LogicalResult convertLayout(Rewrite &rewrite, hivm::ConvertLayoutOp op) {
  using hivm::DataLayout;
  Builder &b = rewrite.b;
  auto isFractal = [](hivm::DataLayoutAttr layout) {
    return llvm::is_contained({DataLayout::Fractal, DataLayout::zN, DataLayout::nZ,
                               DataLayout::SCALEA_zZ, DataLayout::SCALEB_nN},
                              layout.getDataLayout());
  };
  auto isTransposed = [](hivm::DataLayoutAttr layout) {
    return (layout.getDataLayout() == DataLayout::nZ) !=
           (layout.getTranspose() && layout.getTranspose().getValue());
  };
  // The fractals of scales follow each other along rows, not down columns.
  auto goesByRows = [](hivm::DataLayoutAttr layout) {
    return llvm::is_contained({DataLayout::SCALEA_zZ, DataLayout::SCALEB_nN},
                              layout.getDataLayout());
  };
  auto isImage = [](hivm::DataLayoutAttr layout) {
    return llvm::is_contained({DataLayout::NCHW, DataLayout::NC1HWC0, DataLayout::C1HWNC0},
                              layout.getDataLayout());
  };
  hivm::DataLayoutAttr from = op.getSrcLayout(), to = op.getDstLayout();
  if (isImage(from) || isImage(to) || rankOf(op.getSource()) < 2)
    return op.emitOpError("is supported only on matrices");

  Value matrix = asTensor(b, op.getSource());
  if (isFractal(from) && rankOf(matrix) >= 4)
    matrix = fromFractals(b, goesByRows(from) ? permuteLast(b, matrix, {1, 0, 2, 3}) : matrix);
  if (isTransposed(from) != isTransposed(to))
    matrix = transposeMatrix(b, matrix);

  Extents extents = getMixedValues(op.getStaticOutputShape(), op.getOutputShape(), b);
  Value result;
  if (isFractal(to) && static_cast<int64_t>(extents.size()) == rankOf(matrix) + 2) {
    if (goesByRows(to))
      std::swap(extents.end()[-4], extents.end()[-3]);
    result = toFractals(b, matrix, extents);
    if (goesByRows(to))
      result = permuteLast(b, result, {1, 0, 2, 3});
  } else if (!exceeds(extents, extentsOf(b, matrix))) {
    result = corner(b, matrix, extents);
  } else {
    return op.emitOpError("has an output shape that is no layout of its source");
  }
  return rewrite.withTensors({}, result);
}

static LogicalResult loadFractals(Rewrite &rewrite, hivm::ND2NZOp op) {
  Builder &b = rewrite.b;
  Value source = asTensor(b, op.getSrc()), output = op.getDst();
  if (op.getInitOutBuffer() && op.getPadValue())
    output = fillBuffer(b, output, op.getPadValue(), op.getInitCondition());
  Value old = asTensor(b, output);
  bool isFractal = rankOf(source) >= 2 && rankOf(output) == rankOf(source) + 2;
  Extents extents = extentsOf(b, output), written = extentsOf(b, source);
  if (isFractal && isUndefined(old))
    return rewrite.withTensors(output, toFractals(b, source, extents));
  if (isFractal) {
    AffineExpr columns = b.getAffineSymbolExpr(0), width = b.getAffineSymbolExpr(1);
    written.back() = compute(b, columns.ceilDiv(width) * width, {written.back(), extents.back()});
    old = fromFractals(b, old);
  }
  if (exceeds(written, extentsOf(b, old)))
    return op.emitOpError("has a source that does not fit its destination");
  return deliver(rewrite, withCorner(b, old, resize(b, source, written)), output);
}

static LogicalResult fixpipe(Rewrite &rewrite, hivm::FixpipeOp op) {
  using namespace hivm;
  Builder &b = rewrite.b;
  bool hasRelu = op.getPreRelu() == FixpipePreReluMode::NORMAL_RELU;
  if (op.getDualDstMode() != FixpipeDualDstMode::NO_DUAL ||
      (!hasRelu && op.getPreRelu() != FixpipePreReluMode::NO_RELU))
    return op.emitOpError("is not supported with two destinations or a leaky ReLU");

  Value values = asTensor(b, op.getSrc()), scale = op.getQuantScale();
  Type type = getElementTypeOrSelf(op.getDst());
  if (scale || hasRelu || type != getElementTypeOrSelf(values))
    values = mapInto(b, values, emptyTensor(b, extentsOf(b, values), type), [&](ValueRange in) {
      Value value = in[0];
      if (scale)
        value = applyFunction(
            b, "mul", {convert(b, value, b.getF32Type()), convert(b, scale, b.getF32Type())});
      if (hasRelu)
        value = applyFunction(b, "relu", value);
      return Values{
          convert(b, value, in[1].getType(), {.unsignedResult = type.isUnsignedInteger()})};
    });
  bool transposes = op.getDmaMode() == FixpipeDMAMode::NZ2DN && rankOf(values) >= 2;
  if (rankOf(values) >= 4 &&
      (transposes || failed(verifyCompatibleShape(values.getType(), op.getDst().getType()))))
    values = fromFractals(b, values);
  return deliver(rewrite, transposes ? transposeMatrix(b, values) : values, op.getDst());
}

Outcome decomposeLayoutOp(Rewrite &rewrite) {
  using namespace hivm;
  Builder &b = rewrite.b;
  return TypeSwitch<Operation *, Outcome>(rewrite.op)
      .Case([&](ConvertLayoutOp op) -> Outcome {
        if (isa<TensorType>(op.getType()))
          return convertLayout(rewrite, op);
        return std::nullopt;
      })
      .Case([&](ND2NZOp op) { return loadFractals(rewrite, op); })
      .Case([&](FixpipeOp op) { return fixpipe(rewrite, op); })
      .Case<NZ2NDOp, L12UBOp>([&](auto op) {
        Value source = asTensor(b, op.getSrc());
        bool isFractal = rankOf(source) >= 4 && rankOf(source) == rankOf(op.getDst()) + 2;
        // From L0C it is a fixpipe, which may narrow.
        source = convertAll(b, source, getElementTypeOrSelf(op.getDst()));
        return deliver(rewrite, isFractal ? fromFractals(b, source) : source, op.getDst());
      })
      .Default([](Operation *) { return std::nullopt; });
}

} // namespace foothill::arrays
