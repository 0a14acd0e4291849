// The polynomials are minimax fits for the relative error on the stated interval.
#include "compiler/Transforms/Legalize/Expansions.h"

#include <cmath>
#include <numbers>

namespace foothill::legalize {
namespace {

using std::numbers::pi;

/// Replaces an angle too large for `subtractHalfTurns` by the same angle within one turn, to an
/// absolute error of 4e-7. It is cut into limbs of 23 bits, and each limb is multiplied by the
/// fraction of a turn that its unit is. The sum is in fixed point, so whole turns wrap away.
Number shrinkHugeAngle(Number x) {
  struct Unit {
    int exponent;
    uint32_t turns; ///< In 2^-32 turns.
    double rest;
  };
  static constexpr Unit units[] = {{104, 0x4d377037, -0.153726202}, {81, 0xabe8fa9a, 0.433112007},
                                   {58, 0x29fc2758, -0.179852196},  {35, 0x9c882a54, -0.0300493455},
                                   {12, 0xe60db939, 0.0637917483},  {-11, 0x000517cc, 0.107215054}};
  Number left = x, turns, rest;
  for (const Unit &unit : units) {
    Number limb = (left * std::ldexp(1.0, -unit.exponent)).to(DType::I32);
    Number floatLimb = limb.to(DType::F32);
    left = left - floatLimb * std::ldexp(1.0, unit.exponent);
    Number moreTurns = limb * limb.bits(unit.turns), moreRest = floatLimb * unit.rest;
    turns = turns ? turns + moreTurns : moreTurns;
    rest = rest ? rest + moreRest : moreRest;
  }
  // What is left is zero for a huge angle, and not finite for an infinite one.
  Number angle = (turns + rest.to(DType::I32)).to(DType::F32) * std::ldexp(pi, -31) + left;
  return select(abs(x) >= 8192, angle, x);
}

/// x - count * pi, with pi in pieces so short that their products are exact.
Number subtractHalfTurns(Number x, Number count, Accuracy accuracy) {
  x = x - count * 0x1.92p+1;
  x = x - count * 0x1.fcp-11;
  x = x + count * 0x1.58p-20;
  if (accuracy == Accuracy::Half)
    return x - count * 1.98418716e-09;
  x = x - count * 0x1.1p-29;
  return x - count * 5.1266883e-12;
}

/// The sine of `angle` + `halfTurns` * pi, for an angle of at most 1.59.
Number shiftedSine(Number angle, Number halfTurns, Accuracy accuracy) {
  Number turns = halfTurns * 0.5;
  Number sign = (turns - turns.rounded(Rounding::Down)) * -4 + 1;
  Number square = angle * angle;
  Number ratio =
      accuracy == Accuracy::Half
          ? polynomial(square, {1, -0.166657895, 0.00831331313, -0.000185103781})
          : polynomial(square, {1, -0.166666582, 0.00833304599, -0.000198080117, 2.602103e-06});
  return angle * sign * ratio;
}

/// On [0, 1].
Number smallArctangent(Number x, Accuracy accuracy) {
  Number square = x * x;
  if (accuracy == Accuracy::Half)
    return x * polynomial(square, {1, -0.3321307, 0.186814114, -0.094097808, 0.0248402003});
  return x * polynomial(square, {1, -0.333331525, 0.199937731, -0.142110556, 0.106660031,
                                 -0.0755221024, 0.0432118103, -0.0163678937, 0.00292068301});
}

} // namespace

Number sine(Number x, Accuracy accuracy) {
  if (accuracy == Accuracy::Full)
    x = shrinkHugeAngle(x);
  Number halfTurns = (x * (1 / pi)).rounded(Rounding::NearestEven);
  return shiftedSine(subtractHalfTurns(x, halfTurns, accuracy), halfTurns, accuracy);
}

Number cosine(Number x, Accuracy accuracy) {
  if (accuracy == Accuracy::Full)
    x = shrinkHugeAngle(x);
  Number halfTurns = (x * (1 / pi) + 0.5).rounded(Rounding::NearestEven);
  return shiftedSine(subtractHalfTurns(x, halfTurns - 0.5, accuracy), halfTurns, accuracy);
}

Number arctangent(Number x, Accuracy accuracy) {
  Number size = abs(x);
  Number angle = smallArctangent(min(size, 1 / size), accuracy);
  return withSignOf(select(size > 1, pi / 2 - angle, angle), x);
}

Number arctangent(Number y, Number x, Accuracy accuracy) {
  Number height = abs(y), width = abs(x);
  Number shorter = min(height, width), longer = max(height, width);
  // Two zeros have the slope 0, and two infinities the slope 1.
  Number slope = select(equal(height, width), select(longer > 0, x.constant(1), x.constant(0)),
                        shorter / longer);
  Number angle = smallArctangent(slope, accuracy);
  angle = select(height > width, pi / 2 - angle, angle);
  return withSignOf(select(hasSignBit(x), pi - angle, angle), y);
}

} // namespace foothill::legalize
