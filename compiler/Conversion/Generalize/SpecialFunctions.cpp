// Functions of floats that the math dialect lacks, from those that it has.
#include "compiler/Conversion/Generalize/Scalars.h"

#include <cmath>
#include <numbers>

using namespace mlir;

namespace foothill::arrays {
namespace {

using std::numbers::pi;

/// A scalar that formulas can be written on.
struct Real {
  Builder *b;
  Value value;

  Real number(double value) const { return {b, constant(*b, this->value.getType(), value)}; }
  Real operator()(StringRef name) const { return {b, applyFunction(*b, name, value)}; }
  Real operator()(StringRef name, Real other) const {
    return {b, applyFunction(*b, name, {value, other.value})};
  }
  Real operator()(StringRef name, double other) const { return (*this)(name, number(other)); }
  Real operator+(auto other) const { return (*this)("add", other); }
  Real operator-(auto other) const { return (*this)("sub", other); }
  Real operator*(auto other) const { return (*this)("mul", other); }
  Real operator/(auto other) const { return (*this)("div", other); }
  Real as(Type type) const { return {b, convert(*b, value, type)}; }
  Real withBitsAs(Type type) const { return {b, b->create<arith::BitcastOp>(type, value)}; }
  Real bits() const {
    return withBitsAs(b->getIntegerType(value.getType().getIntOrFloatBitWidth()));
  }
};

Real choose(Real test, Real ifSo, Real otherwise) {
  return {test.b, test.b->create<arith::SelectOp>(test.value, ifSo.value, otherwise.value)};
}

/// floor(log2 |x|), read from the exponent's bits so that it is exact.
Real binaryExponent(Real x) {
  auto type = cast<FloatType>(x.value.getType());
  int precision = type.getFPMantissaWidth();
  int bias = APFloat::semanticsMaxExponent(type.getFloatSemantics());
  Real size = x("abs"), isSubnormal = size("lt", std::ldexp(1, 1 - bias));
  Real normal = choose(isSubnormal, size * std::ldexp(1, precision), size);
  Real exponent = normal.bits()("shr", precision - 1).as(type) -
                  choose(isSubnormal, x.number(bias + precision), x.number(bias));
  return choose(size("eq", 0), x.number(-INFINITY), choose(size("isfinite"), exponent, size));
}

/// Scaled by a power of two, which rounds nothing, so that no square overflows or vanishes.
Real norm(ArrayRef<Real> operands) {
  Real x = operands[0], largest = x("abs"), sum = x.number(0);
  int top = APFloat::semanticsMaxExponent(cast<FloatType>(x.value.getType()).getFloatSemantics());
  for (Real operand : operands.drop_front())
    largest = largest("max", operand("abs"));
  Real limit = x.number(std::ldexp(1, top / 3)), step = x.number(std::ldexp(1, 3 * top / 4));
  Real scale = choose(largest("gt", limit), step("rec"),
                      choose(largest("lt", limit("rec")), step, x.number(1)));
  for (Real operand : operands) {
    Real scaled = operand * scale;
    sum = sum + scaled * scaled;
  }
  return sum("sqrt") / scale;
}

Real nextAfter(Real x, Real y) {
  Type type = x.value.getType();
  Real bits = x.bits(), grows = x("lt", y)("eq", x("gt", 0));
  Real stepped = choose(grows, bits + 1, bits - 1).withBitsAs(type);
  // The sign is the top bit, and the other bits of the smallest number are 1.
  Real sign = y.bits()("and", Real{x.b, identityOf(*x.b, "max", bits.value.getType(), false)});
  Real next = choose(x("eq", 0), sign("or", 1).withBitsAs(type), stepped);
  return choose(x("eq", y)("or", y("isnan")), y, choose(x("isnan"), x, next));
}

/// Stirling's series, after stepping up to where it converges. Below 0, by reflection.
Real logGamma(Real x) {
  constexpr int steps = 5;
  Real y = x("abs"), isSmall = y("lt", steps), product = y;
  for (int step = 1; step < steps; ++step)
    product = product * (y + step);
  Real z = choose(isSmall, y + steps, y), inverse = z("rec"), square = inverse * inverse;
  Real series = ((square * (1.0 / 1260) - 1.0 / 360) * square + 1.0 / 12) * inverse;
  Real ofSize = (z - 0.5) * (z("log") - 1) + (std::log(2 * pi) - 1) / 2 + series -
                choose(isSmall, product("log"), x.number(0));
  Real sine = ((y - y("roundeven")) * pi)("sin")("abs");
  Real reflected = x.number(std::log(pi)) - sine("log") - y("log") - ofSize;
  Real result = choose(x("lt", 0), reflected, ofSize);
  result = choose(x("eq", 1)("or", x("eq", 2)), x.number(0), result);
  return choose(y("isinf"), y, result);
}

/// A first guess from erf(y)^2 = 1 - exp(-y^2 (4/pi + a y^2) / (1 + a y^2)), then Newton's method.
Real inverseErf(Real x) {
  constexpr double a = 8 * (pi - 3) / (3 * pi * (4 - pi));
  Real size = x("abs"), tail = (size * -1.0)("log1p") + size("log1p");
  Real half = tail * 0.5 + 2 / (pi * a);
  Real y = ((half * half - tail * (1 / a))("sqrt") - half)("max", 0)("sqrt");
  for (int step = 0; step < 3; ++step)
    y = y - (y("erf") - size) * (y * y)("exp") * (std::sqrt(pi) / 2);
  return choose(size("eq", 1), x.number(INFINITY), y)("copysign", x);
}

/// The power series for small x, and the asymptotic one beyond it.
Real besselI0(Real x) {
  Real size = x("abs"), quarter = size * size * 0.25, small = x.number(1), large = small;
  for (int k = 20; k > 0; --k)
    small = small * quarter * (1.0 / (k * k)) + 1;
  Real inverse = size("rec"), root = (size * 0.5)("exp");
  for (int k = 8; k > 0; --k)
    large = large * inverse * ((2 * k - 1) * (2 * k - 1) / (8.0 * k)) + 1;
  large = large * root * (size * (2 * pi))("rsqrt") * root;
  return choose(size("isinf"), size, choose(size("le", 12), small, large));
}

} // namespace

Value applySpecialFunction(Builder &b, StringRef name, ValueRange operands) {
  Type type = operands[0].getType();
  if (name == "nextafter" && operands.size() == 2)
    return nextAfter({&b, operands[0]}, {&b, operands[1]}).value;
  auto wide = [&](Value operand) {
    return Real{&b, operand}.as(type.isF64() ? type : b.getF32Type());
  };
  if (name == "hypot")
    return norm(llvm::map_to_vector(operands, wide)).as(type).value;
  if (name == "ldexp" && operands.size() == 2)
    return (wide(operands[0]) * wide(operands[1])("exp2")).as(type).value;
  if (operands.size() != 1)
    return nullptr;
  if (name == "ilogb" || name == "logb")
    return binaryExponent(wide(operands[0])).as(type).value;
  // These are only as accurate as f32 needs.
  for (auto [known, function] : {std::pair{"lgamma", &logGamma}, std::pair{"erfinv", &inverseErf},
                                 std::pair{"cyl_bessel_i0", &besselI0}})
    if (name == known && !type.isF64())
      return function(wide(operands[0])).as(type).value;
  return nullptr;
}

} // namespace foothill::arrays
