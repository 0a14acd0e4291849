// The polynomials that are not Taylor series are minimax fits for the relative error.
#include "compiler/Transforms/Legalize/Expansions.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>
#include <numbers>

using namespace mlir;

namespace foothill::legalize {
namespace {

using std::numbers::ln2;

/// tanh(x / 2), with an absolute error near 0 that is less than a step of f16.
Number tanhOfHalf(Number x) {
  constexpr double saturated = 80;
  Number grown = exp(min(x, saturated));
  return (grown - 1) / (grown + 1);
}

Number expMinusOne(Number x, Accuracy accuracy) {
  Number direct = exp(x) - 1;
  if (accuracy == Accuracy::Half)
    return direct;
  SmallVector<double> series{1};
  while (series.size() < (x.type().isF64() ? 15u : 8u))
    series.push_back(series.back() / static_cast<double>(series.size() + 1));
  return select(abs(x) < 0.5, x * polynomial(x, series), direct);
}

/// The rounding of 1 + x cancels in log(1 + x) / ((1 + x) - 1).
Number logOfOnePlus(Number x, Accuracy accuracy) {
  Number sum = x + 1;
  if (accuracy == Accuracy::Half)
    return log(sum);
  return select(equal(sum, 1) | equal(sum, INFINITY), x, log(sum) * (x / (sum - 1)));
}

Number hyperbolicTangent(Number x, Accuracy accuracy) {
  Number direct = tanhOfHalf(x * 2);
  if (accuracy == Accuracy::Half)
    return direct;
  if (x.type().isF64()) {
    Number grown = expMinusOne(x * 2, accuracy);
    return select(abs(x) < 1, grown / (grown + 2), direct);
  }
  Number square = x * x;
  Number small = x * polynomial(square, {1, -0.333332807, 0.133314416, -0.0537397154, 0.0206390824,
                                         -0.00570498174});
  return select(square < 0.39, small, direct);
}

Number errorFunction(Number x, Accuracy accuracy) {
  if (accuracy == Accuracy::Half)
    return tanhOfHalf(x * polynomial(x * x, {2.25756216, 0.201378614}));
  Number small = x * polynomial(x * x, {1.12837911, -0.37612626, 0.112835854, -0.0268538129,
                                        0.00518832821, -0.000801019894, 7.85387674e-05});
  Number excess = abs(x) - 1;
  Number complement = exp(polynomial(excess, {-1.84960556, -2.63895845, -0.843227088, -0.0410256647,
                                              0.00902577117, -0.00115034508}));
  return select(excess < 0, small, (1 - complement) * clamp(x, -1, 1));
}

Number exponentialOfTwo(Number x, Accuracy accuracy) {
  if (accuracy == Accuracy::Half)
    return exp(x * ln2);
  double limit = x.type().isF64() ? 1100 : 160;
  x = clamp(x, -limit, limit);
  Number whole = x.rounded(Rounding::NearestEven);
  return scaleByPowerOfTwo(exp((x - whole) * ln2), whole);
}

/// exp(|x|) / 2, which is finite a little further than exp(|x|).
Number halfExponential(Number size) {
  Number root = exp(size * 0.5);
  return select(size < 80, exp(size) * 0.5, root * 0.5 * root);
}

Number hyperbolicSine(Number x, Accuracy accuracy) {
  Number size = abs(x), grown = expMinusOne(size, accuracy);
  return withSignOf(select(size < 20, (grown + grown / (grown + 1)) * 0.5, halfExponential(size)),
                    x);
}

Number hyperbolicCosine(Number x) {
  Number half = halfExponential(abs(x));
  return half + 0.25 / half;
}

/// Beyond this, x + sqrt(x * x +- 1) is 2 x, and the square may overflow.
constexpr double hugeArgument = 1e9;

Number areaSine(Number x, Accuracy accuracy) {
  Number size = abs(x), square = x * x;
  Number moderate = logOfOnePlus(size + square / (sqrt(square + 1) + 1), accuracy);
  return withSignOf(select(size < hugeArgument, moderate, log(size) + ln2), x);
}

Number areaCosine(Number x, Accuracy accuracy) {
  Number excess = x - 1;
  Number moderate = logOfOnePlus(excess + sqrt(excess) * sqrt(x + 1), accuracy);
  return select(x < hugeArgument, moderate, log(x) + ln2);
}

Number areaTangent(Number x, Accuracy accuracy) {
  Number size = abs(x);
  return withSignOf(abs(logOfOnePlus(size * 2 / (1 - size), accuracy)) * 0.5, x);
}

/// An estimate and one step of Newton's method.
Number cubeRoot(Number x) {
  Number size = abs(x), root = exp(log(size) * (1.0 / 3));
  Number better = root - (root - size / (root * root)) * (1.0 / 3);
  return withSignOf(select(better > 0, better, size), x);
}

Number expandOnFloats(Operation *op, ArrayRef<Number> operands, Accuracy accuracy) {
  Number x = operands.front();
  using Expansion = Number (*)(Number, Accuracy);
  StringRef name = op->getName().stripDialect();
  Expansion expansion =
      llvm::StringSwitch<Expansion>(name)
          .Case("exp2", exponentialOfTwo)
          .Case("expm1", expMinusOne)
          .Case("log1p", logOfOnePlus)
          .Case("log2", [](Number x, Accuracy) { return log(x) / ln2; })
          .Case("log10", [](Number x, Accuracy) { return log(x) / std::numbers::ln10; })
          .Case("cbrt", [](Number x, Accuracy) { return cubeRoot(x); })
          .Case("tanh", hyperbolicTangent)
          .Case("sinh", hyperbolicSine)
          .Case("cosh", [](Number x, Accuracy) { return hyperbolicCosine(x); })
          .Case("asinh", areaSine)
          .Case("acosh", areaCosine)
          .Case("atanh", areaTangent)
          .Default(nullptr);
  if (expansion)
    return expansion(x, accuracy);
  if (isa<math::CopySignOp>(op))
    return withSignOf(abs(x), operands[1]);
  // The chip has no fused form, so the product is rounded unless the operands were narrower.
  if (isa<math::FmaOp>(op))
    return x * operands[1] + operands[2];
  if (isa<math::FPowIOp>(op))
    return apply(Function::Pow, {x, operands[1].to(*numberTypeOf(x.type()))});
  if (x.type().isF64())
    return {};

  if (isa<math::ErfOp>(op))
    return errorFunction(x, accuracy);
  if (isa<math::SinOp>(op))
    return sine(x, accuracy);
  if (isa<math::CosOp>(op))
    return cosine(x, accuracy);
  if (isa<math::TanOp>(op))
    return sine(x, accuracy) / cosine(x, accuracy);
  if (isa<math::AtanOp>(op))
    return arctangent(x, accuracy);
  if (isa<math::Atan2Op>(op))
    return arctangent(x, operands[1], accuracy);
  if (!isa<math::AsinOp, math::AcosOp>(op))
    return {};
  Number otherSide = sqrt((1 - x) * (1 + x));
  return isa<math::AsinOp>(op) ? arctangent(x / otherSide, accuracy)
                               : arctangent(otherSide, x, accuracy);
}

Number countOnes(Number x) {
  for (unsigned width = 1; width < x.type().getIntOrFloatBitWidth(); width *= 2) {
    Number lowHalves = x.bits(~uint64_t{0} / ((uint64_t{1} << width) + 1));
    x = (x & lowHalves) + ((x >> width) & lowHalves);
  }
  return x;
}

Number expandOnIntegers(Operation *op, Number x) {
  if (isa<math::CtPopOp>(op))
    return countOnes(x);
  if (isa<math::CountTrailingZerosOp>(op))
    return countOnes(~x & (x - 1));
  if (!isa<math::CountLeadingZerosOp>(op))
    return {};
  for (unsigned shift = 1; shift < x.type().getIntOrFloatBitWidth(); shift *= 2)
    x = x | (x >> shift);
  return countOnes(~x);
}

} // namespace

Number expandMath(Operation *op, ArrayRef<Number> operands) {
  std::optional<DType> type = numberTypeOf(operands.front().type());
  if (!type)
    return {};
  if (!isFloat(*type))
    return expandOnIntegers(op, operands.front());

  if (auto rounding = llvm::StringSwitch<std::optional<Rounding>>(op->getName().stripDialect())
                          .Case("floor", Rounding::Down)
                          .Case("ceil", Rounding::Up)
                          .Case("trunc", Rounding::TowardZero)
                          .Case("round", Rounding::NearestAway)
                          .Case("roundeven", Rounding::NearestEven)
                          .Default(std::nullopt))
    return operands.front().rounded(*rounding);

  SmallVector<Number> wide(operands);
  for (Number &operand : wide)
    if (bitWidth(*type) < 32 && isa<FloatType>(operand.type()))
      operand = operand.to(DType::F32);
  Number result =
      expandOnFloats(op, wide, holdsAllValues(DType::F16, *type) ? Accuracy::Half : Accuracy::Full);
  return result ? result.to(*numberTypeOf(op->getResult(0).getType())) : result;
}

} // namespace foothill::legalize
