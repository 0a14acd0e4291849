// Convolutions, as matrix products.
#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/RareOps.h"
#include "compiler/Support/IR.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace foothill::arrays {

namespace {
/// Channels come first, after the batch if there is one.
struct Convolution {
  Value input, weight, bias, output;
  /// Whether `output` is overwritten rather than added to. Null for always.
  Value clears;
};
} // namespace

/// An attribute that is one number for every axis, or a list.
static int64_t settingOf(Operation *op, StringRef name, size_t axis, int64_t otherwise) {
  Attribute setting = op->getAttr(name);
  if (auto list = dyn_cast_if_present<ArrayAttr>(setting); list && axis < list.size())
    setting = list[axis];
  if (auto list = dyn_cast_if_present<DenseI64ArrayAttr>(setting); list && axis < list.size())
    return list[axis];
  auto number = dyn_cast_if_present<IntegerAttr>(setting);
  return number ? number.getValue().getSExtValue() : setting ? -1 : otherwise;
}

/// Gives [N, C, taps..., positions...] one more axis of taps, for the next axis of positions.
static Value unfold(Builder &b, Value image, int64_t tapAxis, int64_t positionAxis, int64_t taps,
                    int64_t positions, int64_t stride, int64_t dilation) {
  Extents offsets(rankOf(image), b.getIndexAttr(0)), strides(rankOf(image), b.getIndexAttr(1));
  Extents sizes = extentsOf(b, image);
  sizes[positionAxis] = b.getIndexAttr(positions);
  strides[positionAxis] = b.getIndexAttr(stride);
  Extents withTap = sizes;
  withTap.insert(withTap.begin() + tapAxis, b.getIndexAttr(1));
  Values windows;
  for (int64_t tap = 0; tap < taps; ++tap) {
    offsets[positionAxis] = b.getIndexAttr(tap * dilation);
    windows.push_back(
        reshape(b, b.create<tensor::ExtractSliceOp>(image, offsets, sizes, strides), withTap));
  }
  return b.createOrFold<tensor::ConcatOp>(tapAxis, windows);
}

/// Each group is a product of its weights and the windows of its input, laid side by side.
static LogicalResult convolve(Rewrite &rewrite, Convolution operands, int64_t axes) {
  Builder &b = rewrite.b;
  Operation *op = rewrite.op;
  auto shapeOf = [&](Value value) {
    auto shape = llvm::to_vector(cast<ShapedType>(value.getType()).getShape());
    if (rankOf(value) == axes + 1 && value != operands.weight)
      shape.insert(shape.begin(), 1);
    bool isPlain = static_cast<int64_t>(shape.size()) == axes + 2 &&
                   llvm::all_of(shape, [](int64_t extent) { return extent > 0; });
    return isPlain ? shape : SmallVector<int64_t>();
  };
  auto in = shapeOf(operands.input), weights = shapeOf(operands.weight);
  auto out = shapeOf(operands.output);
  int64_t groups = settingOf(op, "groups", 0, 1);
  if (in.empty() || weights.empty() || out.empty() || groups < 1 || in[0] != out[0] ||
      in[1] != weights[1] * groups || out[1] != weights[0] || out[1] % groups != 0)
    return op->emitOpError("needs static shapes, channels first, that agree with its groups");

  auto fixed = [&](ArrayRef<int64_t> shape) {
    return getAsIndexOpFoldResult(b.getContext(), shape);
  };
  SmallVector<int64_t> margins(axes + 2), strides, dilations;
  for (int64_t axis = 0; axis < axes; ++axis) {
    int64_t margin = margins[axis + 2] = settingOf(op, "padding", axis, 0);
    int64_t stride = strides.emplace_back(settingOf(op, "stride", axis, 1));
    int64_t dilation = dilations.emplace_back(settingOf(op, "dilation", axis, 1));
    int64_t room = in[axis + 2] + 2 * margin - dilation * (weights[axis + 2] - 1) - 1;
    if (margin < 0 || stride < 1 || dilation < 1 || room < 0 || out[axis + 2] != room / stride + 1)
      return op->emitOpError("has an output shape that its window does not give");
  }
  Value image = reshape(b, asTensor(b, operands.input), fixed(in));
  image = pad(b, image, fixed(margins), fixed(margins),
              constant(b, signlessOf(getElementTypeOrSelf(image)), 0));
  for (int64_t axis = 0; axis < axes; ++axis)
    image = unfold(b, image, 2 + axis, 2 + 2 * axis, weights[axis + 2], out[axis + 2],
                   strides[axis], dilations[axis]);

  int64_t batches = in[0] * groups, rows = out[1] / groups;
  int64_t depth = ShapedType::getNumElements(ArrayRef(weights).drop_front());
  int64_t positions = ShapedType::getNumElements(ArrayRef(out).drop_front(2));
  Value filters = reshape(b, asTensor(b, operands.weight), fixed({1, out[1], depth}));
  if (in[0] > 1)
    filters = mapInto(b, filters,
                      emptyTensor(b, fixed({in[0], out[1], depth}), getElementTypeOrSelf(filters)),
                      [](ValueRange elements) { return Values{elements[0]}; });
  Type wide = accumulatorFor(b, image);
  Value result = multiply(b, reshape(b, filters, fixed({batches, rows, depth})),
                          reshape(b, image, fixed({batches, depth, positions})),
                          zeros(b, fixed({batches, rows, positions}), wide));
  result = reshape(b, result, fixed({in[0], out[1], positions}));
  if (operands.bias)
    result = combineAlong(b, "add", result, operands.bias, 1);
  result = reshape(b, result, extentsOf(b, operands.output));
  if (operands.clears && !matchPattern(operands.clears, m_One()) && !isUndefined(operands.output))
    result = mapInto(b, {result, asTensor(b, operands.output)},
                     emptyTensor(b, extentsOf(b, result), wide), [&](ValueRange in) {
                       Value sum = applyFunction(b, "add", {in[0], convert(b, in[1], wide)});
                       return Values{b.create<arith::SelectOp>(operands.clears, in[0], sum)};
                     });
  return rewrite.withTensors(operands.output,
                             convertAll(b, result, getElementTypeOrSelf(operands.output)));
}

Outcome decomposeConvolution(Rewrite &rewrite) {
  using namespace hfusion;
  return TypeSwitch<Operation *, Outcome>(rewrite.op)
      .Case<Conv1DOp, Conv2DOp, Conv3DOp>([&](auto op) {
        return convolve(rewrite, {op.getInput(), op.getWeight(), op.getBias(), op.getInit()},
                        rankOf(op.getWeight()) - 2);
      })
      .Case<hivm::Conv1DL1Op, hivm::Conv2DL1Op, hivm::Conv3DL1Op>([&](auto op) {
        return convolve(
            rewrite,
            {op.getInput(), op.getWeight(), op.getBias(), op.getInit(), op.getInitCondition()},
            rankOf(op.getWeight()) - 2);
      })
      .Default([](Operation *) { return std::nullopt; });
}

} // namespace foothill::arrays
