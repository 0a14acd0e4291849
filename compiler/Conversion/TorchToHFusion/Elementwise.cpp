#include "compiler/Conversion/TorchToHFusion/Call.h"

#include "mlir/IR/Matchers.h"

#include <numbers>

using namespace mlir;
using namespace foothill::aten;
using Binary = linalg::BinaryFn;
using hfusion::CompareFn;

/// The result's type, or f32 if that is a narrower float which would change one of the numbers.
static Type arithmeticType(Call &call) {
  auto narrow = dyn_cast<FloatType>(call.dtype());
  for (unsigned position = 0; narrow && !call.isNone(position); ++position) {
    if (!call[position] || !call[position].isNumber())
      continue;
    APFloat value(0.0);
    bool loses = true;
    if (matchPattern(call.cast(call[position], call.getF64Type()).value, m_ConstantFloat(&value)))
      value.convert(narrow.getFloatSemantics(), APFloat::rmNearestTiesToEven, &loses);
    if (loses)
      return workingType(narrow);
  }
  return call.dtype();
}

/// `x + alpha y`, or the difference.
static Tensor addScaled(Call &call, Binary function, unsigned x, unsigned y) {
  Type type = call.constant(2) == 1 ? arithmeticType(call) : workingType(call.dtype());
  if (function == Binary::sub && type.isInteger(1))
    return call.refuse("cannot subtract Booleans");
  Tensor scaled = call.cast(call[y], type);
  if (call.constant(2) != 1)
    scaled = call.mul(scaled, call.cast(call[2], type));
  return call.apply(function, {call.cast(call[x], type), scaled});
}

static Tensor extreme(Call &call, bool largest, const Tensor &x, const Tensor &y) {
  Tensor first = call.cast(x, call.dtype());
  Binary function = first.isUnsigned() ? (largest ? Binary::max_unsigned : Binary::min_unsigned)
                                       : (largest ? Binary::max_signed : Binary::min_signed);
  return call.apply(function, {first, call.cast(y, call.dtype())});
}

static Tensor asFloat(Call &call, Type type) {
  if (isa<FloatType>(type))
    return call.cast(call[0], type);
  call.refuse("must give floats");
  return call.cast(call[0], call.getF32Type());
}

/// `numerator / (1 + exp(-x))`
static Tensor overLogistic(Call &call, const Tensor &numerator, const Tensor &x) {
  Tensor decay = call.apply(linalg::UnaryFn::exp, call.apply(linalg::UnaryFn::negf, x));
  return call.div(numerator, call.add(decay, call.number(1, x.dtype)));
}

static Tensor gelu(Call &call) {
  Tensor x = asFloat(call, workingType(call.dtype()));
  auto times = [&](const Tensor &y, double factor) {
    return call.mul(y, call.number(factor, x.dtype));
  };
  if (call.text(1) == "tanh") {
    // (1 + tanh u) / 2 is 1 / (1 + exp(-2 u)), which is shorter and does not cancel.
    double slope = -2 * std::sqrt(2 / std::numbers::pi);
    Tensor factor = call.add(times(call.mul(x, x), slope * 0.044715), call.number(slope, x.dtype));
    Tensor decay = call.apply(linalg::UnaryFn::exp, call.mul(x, factor));
    return call.div(x, call.add(decay, call.number(1, x.dtype)));
  }
  if (call.text(1) != "none")
    return call.refuse(R"(needs "none" or "tanh" as its approximation)");
  Tensor sign = call.apply(hfusion::UnaryFn::erf, times(x, 1 / std::numbers::sqrt2));
  return call.mul(times(x, 0.5), call.add(sign, call.number(1, x.dtype)));
}

static void addArithmetic(Rules &rules) {
  rules.add("add.Tensor add.Scalar", "TXX",
            [](Call &call) { return addScaled(call, Binary::add, 0, 1); });
  rules.add("sub.Tensor sub.Scalar", "TXX",
            [](Call &call) { return addScaled(call, Binary::sub, 0, 1); });
  rules.add("rsub.Tensor rsub.Scalar", "TXX",
            [](Call &call) { return addScaled(call, Binary::sub, 1, 0); });
  rules.add("mul.Tensor mul.Scalar", "TX", [](Call &call) {
    Type type = arithmeticType(call);
    return call.mul(call.cast(call[0], type), call.cast(call[1], type));
  });
  rules.add("div.Tensor div.Scalar", "TX", [](Call &call) {
    Tensor x = asFloat(call, arithmeticType(call));
    return call.div(x, call.cast(call[1], x.dtype));
  });
  rules.add("pow.Tensor_Tensor pow.Tensor_Scalar pow.Scalar", "XX", [](Call &call) {
    Tensor base = call.cast(call[0], arithmeticType(call));
    return call.apply(base.isFloat() ? hfusion::BinaryFn::powf : hfusion::BinaryFn::powi,
                      {base, call.cast(call[1], base.dtype)});
  });
  rules.add("square", "T", [](Call &call) { return call.mul(call[0], call[0]); });
  rules.add("maximum clamp_min clamp_min.Tensor", "TX",
            [](Call &call) { return extreme(call, true, call[0], call[1]); });
  rules.add("minimum clamp_max clamp_max.Tensor", "TX",
            [](Call &call) { return extreme(call, false, call[0], call[1]); });
  rules.add("clamp clamp.Tensor hardtanh", "Txx", [](Call &call) {
    Tensor x = call[1] ? extreme(call, true, call[0], call[1]) : call[0];
    return call[2] ? extreme(call, false, x, call[2]) : x;
  });
  rules.add("neg", "T", [](Call &call) {
    Tensor x = call[0];
    if (x.dtype.isInteger(1))
      return call.refuse("cannot negate Booleans");
    return x.isFloat() ? call.apply(linalg::UnaryFn::negf, x)
                       : call.sub(call.number(0, x.dtype), x);
  });
  rules.add("abs", "T", [](Call &call) {
    Tensor x = call[0];
    if (x.isUnsigned())
      return x;
    return x.isFloat() ? call.apply(linalg::UnaryFn::abs, x)
                       : call.apply(hfusion::UnaryFn::absi, x);
  });
}

static void addFunctions(Rules &rules) {
  using enum hfusion::UnaryFn;
  using Entry = std::pair<const char *, TensorBuilder::Function>;
  for (auto [name, function] : std::initializer_list<Entry>{{"log", linalg::UnaryFn::log},
                                                            {"exp", linalg::UnaryFn::exp},
                                                            {"reciprocal", rec},
                                                            {"rsqrt", rsqrt},
                                                            {"sqrt", sqrt},
                                                            {"erf", erf},
                                                            {"tanh", tanh},
                                                            {"sin", sin},
                                                            {"cos", cos},
                                                            {"tan", tan},
                                                            {"atan", atan},
                                                            {"log2", log2},
                                                            {"log10", log10},
                                                            {"log1p", log1p},
                                                            {"exp2", exp2},
                                                            {"expm1", expm1}})
    rules.add(name, "T",
              [function](Call &call) { return call.apply(function, asFloat(call, call.dtype())); });
  for (auto [name, function] : std::initializer_list<Entry>{{"ceil", linalg::UnaryFn::ceil},
                                                            {"floor", linalg::UnaryFn::floor},
                                                            {"round", nearbyint}})
    rules.add(name, "T", [function](Call &call) {
      return call[0].isFloat() ? call.apply(function, call[0]) : call[0];
    });
  rules.add("relu", "T",
            [](Call &call) { return call[0].isUnsigned() ? call[0] : call.apply(relu, call[0]); });
  rules.add("leaky_relu", "TX", [](Call &call) {
    Tensor x = asFloat(call, arithmeticType(call));
    return call.select(call.compare(CompareFn::vgt, x, call.number(0, x.dtype)), x,
                       call.mul(x, call.cast(call[1], x.dtype)));
  });
  rules.add("sigmoid", "T", [](Call &call) {
    Tensor x = asFloat(call, workingType(call.dtype()));
    return overLogistic(call, call.number(1, x.dtype), x);
  });
  rules.add("silu", "T", [](Call &call) {
    Tensor x = asFloat(call, workingType(call.dtype()));
    return overLogistic(call, x, x);
  });
  rules.add("gelu", "T.", gelu);
}

static void addLogic(Rules &rules) {
  for (StringRef name : {"gt", "lt", "ge", "le", "eq", "ne"})
    rules.add((name + ".Tensor " + name + ".Scalar").str(), "TX", [name](Call &call) {
      Type type = promotedType(call[0], call[1]);
      return call.compare(*hfusion::symbolizeCompareFn(("v" + name).str()),
                          call.cast(call[0], type), call.cast(call[1], type));
    });
  for (StringRef name : {"and", "or", "xor"}) {
    hfusion::BinaryFn function = *hfusion::symbolizeBinaryFn(("v" + name).str());
    rules.add(("logical_" + name + " bitwise_" + name + ".Tensor").str(), "TX",
              [function](Call &call) {
                if (isa<FloatType>(call.dtype()))
                  return call.refuse("does not work on floats");
                return call.apply(
                    function, {call.cast(call[0], call.dtype()), call.cast(call[1], call.dtype())});
              });
  }
  rules.add("logical_not bitwise_not", "T", [](Call &call) {
    if (isa<FloatType>(call.dtype()))
      return call.refuse("does not work on floats");
    return call.apply(hfusion::UnaryFn::vnot, call.cast(call[0], call.dtype()));
  });
  rules.add("isnan", "T",
            [](Call &call) { return call.compare(CompareFn::vne, call[0], call[0]); });
  auto choose = [](unsigned condition, unsigned ifTrue, unsigned ifFalse) {
    return [=](Call &call) {
      return call.select(call.cast(call[condition], call.getI1Type()),
                         call.cast(call[ifTrue], call.dtype()),
                         call.cast(call[ifFalse], call.dtype()));
    };
  };
  rules.add("where.self where.Scalar where.ScalarSelf where.ScalarOther", "TXX", choose(0, 1, 2));
  rules.add("masked_fill.Scalar masked_fill.Tensor", "TTX", choose(1, 2, 0));
}

void foothill::aten::addElementwiseRules(Rules &rules) {
  addArithmetic(rules);
  addFunctions(rules);
  addLogic(rules);
  // Every result is converted to its declared type, which is all that these do.
  auto same = [](Call &call) { return call[0]; };
  rules.add("detach alias lift_fresh_copy torch.tensor_static_info_cast", "T", same);
  rules.add("clone contiguous type_as torch.prims.convert_element_type", "T.", same);
  rules.add("to.dtype", "T....", same);
  rules.add("_to_copy", "T......", same);
  rules.add("dropout", "TXB", [](Call &call) {
    return call.flag(2) ? call.refuse("is only supported outside training") : call[0];
  });
}
