#include "compiler/Conversion/TorchToHFusion/Call.h"

using namespace mlir;
using namespace foothill::aten;

/// The first operand in the type in which the op's results are accumulated.
static Tensor widened(Call &call) {
  return call.cast(call.cast(call[0], call.dtype()), workingType(call.dtype()));
}

static Tensor widenedFloats(Call &call) {
  if (isa<FloatType>(call.dtype()))
    return widened(call);
  call.refuse("must give floats");
  return call.cast(call[0], call.getF32Type());
}

static Tensor countOf(Call &call, const Tensor &x, ArrayRef<int64_t> axes) {
  Sizes sizes = call.sizes(x);
  return call.cast(call.number(call.product(
                       llvm::map_to_vector(axes, [&](int64_t axis) { return sizes[axis]; }))),
                   x.dtype);
}

namespace {
/// The mean and the variance keep the reduced axes, with extent 1.
struct Moments {
  Tensor mean;
  Tensor centred;
  Tensor variance;
};
} // namespace

static Tensor meanOf(Call &call, const Tensor &x, ArrayRef<int64_t> axes, bool keepAxes) {
  Tensor mean = call.div(call.reduce(Fold::Sum, x, axes, false), countOf(call, x, axes));
  return keepAxes ? call.unsqueeze(mean, axes) : mean;
}

/// The variance is summed around the mean, which is safe from cancellation.
static Moments momentsOf(Call &call, ArrayRef<int64_t> axes, const Tensor &correction) {
  Tensor x = widenedFloats(call);
  Tensor mean = meanOf(call, x, axes, true);
  Tensor centred = call.sub(x, mean);
  Value freedom = call.createOrFold<arith::MaximumFOp>(
      call.createOrFold<arith::SubFOp>(countOf(call, x, axes).value,
                                       call.cast(correction, x.dtype).value),
      call.number(0, x.dtype).value);
  Tensor squares = call.reduce(Fold::Sum, call.mul(centred, centred), axes, false);
  return {mean, centred, call.unsqueeze(call.div(squares, {freedom, x.dtype}), axes)};
}

static Tensor extremeWithIndex(Call &call, Fold fold, bool givesValue) {
  using Kind = hfusion::ReduceWithIndexKind;
  Tensor x = call[0];
  Type position = call.getIntegerType(64, true);
  bool isFlat = call.isNone(1) || x.rank() == 0;
  if (isFlat)
    x = call.reshape(x, {call.product(call.sizes(x))});
  if (x.dtype.isInteger(1))
    x = call.cast(x, call.getIntegerType(8, true));
  Axes axes = isFlat ? Axes{0} : call.axes(1);
  Sizes sizes = call.sizesWithout(x, axes);
  // The chip finds positions in 32 bits.
  Type narrow = call.getIntegerType(32, true);
  SmallVector<Value> inits = {call.identity(fold, x, sizes).value,
                              call.broadcast(call.number(0, narrow), sizes).value};
  Kind kind = fold == Fold::Max ? (x.isUnsigned() ? Kind::MAXUI : Kind::MAX)
                                : (x.isUnsigned() ? Kind::MINUI : Kind::MIN);
  auto found =
      call.create<hfusion::ReduceWithIndexOp>(ValueRange(inits).getTypes(), x.value, inits, kind,
                                              x.isUnsigned(), call.getBoolAttr(true), axes);
  Axes restored = !call.flag(2) ? Axes() : isFlat ? call.allAxes() : axes;
  Tensor index = call.unsqueeze(call.cast({found.getResult()[1], narrow}, position), restored);
  if (!givesValue)
    return index;
  call.setResult(1, index);
  return call.unsqueeze({found.getResult()[0], x.dtype}, restored);
}

static Tensor softmax(Call &call, bool inLogarithms) {
  Tensor x = widenedFloats(call);
  Axes axes = call.axes(1);
  Tensor shifted = call.sub(x, call.reduce(Fold::Max, x, axes, true));
  Tensor weights = call.apply(linalg::UnaryFn::exp, shifted);
  Tensor total = call.reduce(Fold::Sum, weights, axes, true);
  return inLogarithms ? call.sub(shifted, call.apply(linalg::UnaryFn::log, total))
                      : call.div(weights, total);
}

/// The last axes, as many as operand 1 has extents.
static Axes normalizedAxes(Call &call) {
  Sizes wanted = call.extents(1);
  Sizes sizes = call.sizes(call[0]);
  if (wanted.size() > sizes.size()) {
    call.refuse("normalises more axes than its input has");
    return {};
  }
  for (auto [a, b] : llvm::zip(llvm::reverse(wanted), llvm::reverse(sizes)))
    call.requireEqual(a, b);
  return llvm::to_vector(
      llvm::seq<int64_t>(std::ssize(sizes) - std::ssize(wanted), std::ssize(sizes)));
}

static Tensor inverseDeviation(Call &call, const Tensor &variance, const Tensor &epsilon) {
  return call.apply(hfusion::UnaryFn::rsqrt,
                    call.add(variance, call.cast(epsilon, variance.dtype)));
}

static Tensor layerNorm(Call &call) {
  Moments moments = momentsOf(call, normalizedAxes(call), call.number(0, call.getF64Type()));
  Tensor scale = inverseDeviation(call, moments.variance, call[4]);
  if (call.operation()->getNumResults() == 3) {
    call.setResult(1, moments.mean);
    call.setResult(2, scale);
  }
  Tensor y = call.mul(moments.centred, scale);
  if (call[2])
    y = call.mul(y, call.cast(call[2], y.dtype));
  return call[3] ? call.add(y, call.cast(call[3], y.dtype)) : y;
}

static Tensor rmsNorm(Call &call) {
  Tensor x = widenedFloats(call);
  // PyTorch's default is the spacing of the working type at 1.
  int digits = static_cast<int>(cast<FloatType>(x.dtype).getFPMantissaWidth());
  Tensor epsilon = call[3] ? call[3] : call.number(std::ldexp(1.0, 1 - digits), x.dtype);
  Tensor power = meanOf(call, call.mul(x, x), normalizedAxes(call), true);
  Tensor y = call.mul(x, inverseDeviation(call, power, epsilon));
  return call[2] ? call.mul(y, call.cast(call[2], y.dtype)) : y;
}

static void addFolds(Rules &rules) {
  // Operands past those that an op has read as None: all axes, and none kept.
  auto fold = [](Fold kind, bool takesAxes) {
    return [=](Call &call) {
      Tensor x = kind == Fold::Max || kind == Fold::Min   ? call[0]
                 : kind == Fold::Any || kind == Fold::All ? call.cast(call[0], call.getI1Type())
                                                          : widened(call);
      return call.reduce(kind, x, takesAxes ? call.axes(1) : call.allAxes(), call.flag(2));
    };
  };
  rules.add("sum", "T.", fold(Fold::Sum, false));
  rules.add("sum.dim_IntList", "TaB.", fold(Fold::Sum, true));
  rules.add("prod", "T.", fold(Fold::Product, false));
  rules.add("prod.dim_int", "TDB.", fold(Fold::Product, true));
  for (const auto &[name, kind] :
       {std::pair<std::string, Fold>("max", Fold::Max), {"min", Fold::Min}}) {
    rules.add(name, "T", fold(kind, false));
    rules.add("a" + name, "TAB", fold(kind, true));
    rules.add(
        name + ".dim", "TDB", [kind](Call &call) { return extremeWithIndex(call, kind, true); }, 2);
    rules.add("arg" + name, "TdB",
              [kind](Call &call) { return extremeWithIndex(call, kind, false); });
  }
  for (const auto &[name, kind] :
       {std::pair<std::string, Fold>("any", Fold::Any), {"all", Fold::All}}) {
    rules.add(name, "T", fold(kind, false));
    rules.add(name + ".dim", "TDB", fold(kind, true));
    rules.add(name + ".dims", "TaB", [general = fold(kind, true)](Call &call) {
      // Here alone an empty list means no axis.
      bool foldsNothing = !call.isNone(1) && call.list(1).empty();
      return foldsNothing ? call.cast(call[0], call.getI1Type()) : general(call);
    });
  }
  rules.add("cumsum", "TD.", [](Call &call) {
    Tensor x = widened(call);
    if (x.rank() > 0)
      x.value = call.create<hfusion::CumsumOp>(x.value.getType(), x.value, call.axes(1), false);
    return x;
  });
}

static void addStatistics(Rules &rules) {
  rules.add("mean", "T.",
            [](Call &call) { return meanOf(call, widenedFloats(call), call.allAxes(), false); });
  rules.add("mean.dim", "TaB.", [](Call &call) {
    return meanOf(call, widenedFloats(call), call.axes(1), call.flag(2));
  });
  auto spread = [](bool takesRoot) {
    return [=](Call &call) {
      // `unbiased` is a correction of 1 or 0.
      bool takesAxes = call.operation()->getNumOperands() > 2;
      Tensor correction = call[takesAxes ? 2 : 1];
      Axes axes = takesAxes ? call.axes(1) : call.allAxes();
      Moments moments =
          momentsOf(call, axes, correction ? correction : call.number(1, call.getF64Type()));
      Axes dropped = call.flag(3) ? Axes() : axes;
      if (call.operation()->getNumResults() == 2)
        call.setResult(1, call.squeeze(moments.mean, dropped));
      Tensor variance = call.squeeze(moments.variance, dropped);
      return takesRoot ? call.apply(hfusion::UnaryFn::sqrt, variance) : variance;
    };
  };
  rules.add("var", "TB", spread(false));
  rules.add("std", "TB", spread(true));
  rules.add("var.dim var.correction", "TanB", spread(false));
  rules.add("std.dim std.correction", "TanB", spread(true));
  rules.add("var_mean.dim var_mean.correction", "TanB", spread(false), 2);
}

void foothill::aten::addReductionRules(Rules &rules) {
  addFolds(rules);
  addStatistics(rules);
  rules.add("softmax.int _softmax", "TD.", [](Call &call) { return softmax(call, false); });
  rules.add("log_softmax.int _log_softmax", "TD.", [](Call &call) { return softmax(call, true); });
  rules.add("layer_norm", "TLttN.", layerNorm);
  rules.add("native_layer_norm", "TLttN", layerNorm, 3);
  rules.add("rms_norm", "TLtn", rmsNorm);
}
