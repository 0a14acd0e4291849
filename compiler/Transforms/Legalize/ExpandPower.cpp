#include "compiler/Transforms/Legalize/Expansions.h"

#include <cmath>
#include <numbers>

namespace foothill::legalize {
namespace {

/// Each product adds up to half an ulp.
constexpr double mostRepeatedProducts = 8;

Number powerOfTwo(Number exponent) {
  bool isDouble = exponent.type().isF64();
  Number biased = exponent.to(isDouble ? DType::I64 : DType::I32) + (isDouble ? 1023 : 127);
  return (biased << (isDouble ? 52 : 23)).bitcastTo(isDouble ? DType::F64 : DType::F32);
}

/// The leading 12 bits of an f32, so that the product of two such is exact.
Number leadingBits(Number x) {
  Number spread = x * 4097;
  return spread - (spread - x);
}

Number repeatedProduct(Number x, unsigned count) {
  if (count == 1)
    return x;
  Number half = repeatedProduct(x, count / 2);
  return count % 2 ? half * half * x : half * half;
}

Number powerByConstant(Number base, double exponent) {
  if (exponent == 0)
    return base.constant(1);
  if (std::abs(exponent) == 0.5) {
    Number root = select(equal(base, -INFINITY), base.constant(INFINITY), abs(sqrt(base)));
    return exponent > 0 ? root : 1 / root;
  }
  if (exponent != std::trunc(exponent) || exponent > mostRepeatedProducts ||
      exponent < -mostRepeatedProducts / 2)
    return {};
  return repeatedProduct(exponent > 0 ? base : 1 / base, static_cast<unsigned>(std::abs(exponent)));
}

/// exp magnifies the error of its argument by that argument, so the logarithm and the product are
/// carried as sums of two floats. For a positive base and a result that is finite and not zero.
Number accuratePower(Number base, Number exponent, Number roughLogarithm) {
  constexpr double ln2High = 0x1.62ep-1, ln2Low = std::numbers::ln2 - ln2High;
  Number octaves = (roughLogarithm * std::numbers::log2e).rounded(Rounding::NearestEven);
  Number mantissa = scaleByPowerOfTwo(base, -octaves);

  // log m = 2 atanh s, with s = (m - 1) / (m + 1).
  Number above = mantissa - 1, below = mantissa + 1;
  Number s = above / below, sHigh = leadingBits(s), belowHigh = leadingBits(below);
  Number sLow = (above - sHigh * belowHigh - sHigh * (mantissa - (belowHigh - 1))) / below;
  Number square = s * s;
  Number series = s * square * polynomial(square, {2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11});
  Number high = leadingBits(roughLogarithm);
  Number low = (octaves * ln2High - high + sHigh * 2) + (sLow * 2 + octaves * ln2Low + series);

  Number exponentHigh = leadingBits(exponent);
  Number productHigh = exponentHigh * high;
  Number productLow = (exponent - exponentHigh) * high + exponent * low;
  Number product = productHigh + productLow;
  return exp(product) * (productLow - (product - productHigh) + 1);
}

} // namespace

Number scaleByPowerOfTwo(Number x, Number exponent) {
  Number half = (exponent * 0.5).rounded(Rounding::Down);
  return x * powerOfTwo(half) * powerOfTwo(exponent - half);
}

Number power(Number base, Number exponent, Accuracy accuracy) {
  if (std::optional<double> known = exponent.known())
    if (Number result = powerByConstant(base, *known))
      return result;
  if (base.type().isF64())
    return {};

  Number size = abs(base);
  Number logarithm = log(size), product = exponent * logarithm;
  Number result = exp(product);
  if (accuracy == Accuracy::Full)
    result = select(abs(product) < 104, accuratePower(size, exponent, logarithm), result);
  result = select(equal(exponent, 0) | equal(size, 1), base.constant(1), result);
  if (base.known().value_or(0) > 0 && base.known() != 1)
    return result;

  Number half = exponent * 0.5;
  Number isWhole = equal(exponent, exponent.rounded(Rounding::Down));
  Number isOdd = isWhole & unequal(half, half.rounded(Rounding::Down));
  result = select(isOdd, withSignOf(result, base), result);
  return select((base < 0) & (size < INFINITY) & ~isWhole, base.constant(NAN), result);
}

} // namespace foothill::legalize
