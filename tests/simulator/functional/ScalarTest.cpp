#include "simulator/functional/FloatMath.h"
#include "tests/simulator/functional/Array.h"

#include <cfenv>
#include <gmock/gmock.h>
#include <random>

namespace foothill {
namespace {

using enum DType;
using enum Rounding;
using functional::asBits;
using functional::asFloat;

double converted(double value, DType from, DType to, Rounding rounding = NearestEven,
                 bool wrap = false) {
  return toDouble(to, evaluate({.function = Function::Convert, .rounding = rounding, .wrap = wrap},
                               from, to, fromDouble(from, value)));
}

double applied(Function function, DType type, double a, double b = 0) {
  DType result = isComparison(function) ? I1 : type;
  return toDouble(result, evaluate({.function = function}, type, result, fromDouble(type, a),
                                   fromDouble(type, b)));
}

TEST(Convert, RoundsToWholeNumbersInEachMode) {
  const Values inputs = {-2.5, -1.5, -0.25, 0.5, 1.5, 2.25, 2.5, 4};
  const std::pair<Rounding, Values> cases[] = {
      {NearestEven, {-2, -2, 0, 0, 2, 2, 2, 4}}, {NearestAway, {-3, -2, 0, 1, 2, 2, 3, 4}},
      {Down, {-3, -2, -1, 0, 1, 2, 2, 4}},       {Up, {-2, -1, 0, 1, 2, 3, 3, 4}},
      {TowardZero, {-2, -1, 0, 0, 1, 2, 2, 4}},  {Odd, {-3, -1, -1, 1, 1, 3, 3, 4}}};
  for (const auto &[rounding, expected] : cases)
    for (DType to : {F32, I32})
      for (size_t i = 0; i < inputs.size(); ++i)
        EXPECT_EQ(converted(inputs[i], F32, to, rounding), expected[i])
            << nameOf(rounding) << ' ' << inputs[i];
}

TEST(Convert, AgreesWithTheHostInItsFourModes) {
  std::mt19937_64 random(1);
  for (auto [rounding, mode] : {std::pair{NearestEven, FE_TONEAREST},
                                {Down, FE_DOWNWARD},
                                {Up, FE_UPWARD},
                                {TowardZero, FE_TOWARDZERO}}) {
    for (int i = 0; i < 20000; ++i) {
      volatile int64_t whole = static_cast<int64_t>(random()) >> random() % 64;
      volatile double wide =
          std::ldexp(static_cast<double>(whole), static_cast<int>(random() % 340) - 220);
      std::fesetround(mode);
      volatile auto narrow = static_cast<float>(wide);
      volatile auto rounded = static_cast<float>(whole);
      std::fesetround(FE_TONEAREST);
      Modes modes{.function = Function::Convert, .rounding = rounding};
      ASSERT_EQ(evaluate(modes, F64, F32, fromDouble(F64, wide)), asBits(narrow));
      ASSERT_EQ(evaluate(modes, I64, F32, whole), asBits(rounded));
    }
  }
}

TEST(Convert, KnowsTheEdgesOfNarrowFloats) {
  EXPECT_EQ(converted(65519, F32, F16), 65504);
  EXPECT_EQ(converted(65520, F32, F16), INFINITY);
  EXPECT_EQ(converted(1e9, F32, F16, TowardZero), 65504);
  EXPECT_EQ(converted(-1e9, F32, F16, Up), -65504);
  EXPECT_EQ(converted(1e9, F32, F16, Odd), 65504);
  EXPECT_EQ(converted(0x1p-25, F32, F16), 0);
  EXPECT_EQ(converted(0x1p-100, F32, F16, Up), 0x1p-24);
  EXPECT_EQ(converted(2049, F32, F16, NearestAway), 2050);
  EXPECT_EQ(converted(2048.5, F32, F16, Odd), 2050);
  EXPECT_EQ(fromDouble(F8E4M3, 448), 0x7e);
  EXPECT_EQ(fromDouble(F8E4M3, 464), 0x7e);
  EXPECT_EQ(fromDouble(F8E4M3, 465), 0x7f);
  EXPECT_EQ(fromDouble(F8E4M3, 0x1p-9), 0x01);
  EXPECT_EQ(fromDouble(F8E5M2, -57344), 0xfb);
  EXPECT_EQ(fromDouble(F8E5M2, 1e6), 0x7c);
  // Through f32, this would be a tie, and go down.
  EXPECT_EQ(converted(0x1p30 + 0x1p22 + 1, I32, BF16), 0x1p30 + 0x1p23);
}

TEST(Convert, SaturatesOrWrapsIntegers) {
  EXPECT_EQ(converted(300, I32, I8), 127);
  EXPECT_EQ(converted(-5, I32, U8), 0);
  EXPECT_EQ(converted(300, I32, I8, NearestEven, true), 44);
  EXPECT_EQ(converted(-200, F32, I8, TowardZero, true), 56);
  EXPECT_EQ(converted(-INFINITY, F16, I16), -32768);
  EXPECT_EQ(converted(NAN, F32, I32), 0);
  EXPECT_EQ(fromDouble(I64, 1e30), INT64_MAX);
  EXPECT_EQ(fromDouble(U64, 1e30), UINT64_MAX);
  EXPECT_EQ(converted(2, I32, I1), 1);
  EXPECT_EQ(converted(2, I32, I1, NearestEven, true), 0);
  EXPECT_EQ(converted(0.25, F32, I1), 1);
}

TEST(Scalar, DefinesEveryIntegerCorner) {
  using enum Function;
  EXPECT_EQ(applied(Add, I8, 127, 1), -128);
  EXPECT_EQ(applied(Abs, I8, -128), -128);
  EXPECT_EQ(applied(Abs, U8, 200), 200);
  EXPECT_EQ(applied(Div, I32, -7, 2), -3);
  EXPECT_EQ(applied(Rem, I32, -7, 2), -1);
  EXPECT_EQ(applied(Div, I32, 7, 0), -1);
  EXPECT_EQ(applied(Div, U8, 7, 0), 255);
  EXPECT_EQ(applied(Rem, I32, 7, 0), 7);
  EXPECT_EQ(applied(Div, I64, -0x1p63, -1), -0x1p63);
  EXPECT_EQ(applied(Rem, I64, -0x1p63, -1), 0);
  EXPECT_EQ(applied(Shl, I16, 1, 16), 0);
  EXPECT_EQ(applied(Shl, I64, 1, -1), 0);
  EXPECT_EQ(applied(Shr, I16, -8, 99), -1);
  EXPECT_EQ(applied(Shr, U16, 65528, 3), 8191);
  EXPECT_EQ(applied(MulHigh, I32, -0x1p20, 0x1p20), -256);
  EXPECT_EQ(applied(MulHigh, I64, -0x1p40, 0x1p40), -65536);
  EXPECT_EQ(applied(MulHigh, U64, 0x1p63, 6), 3);
  EXPECT_EQ(applied(Pow, I32, -3, 5), -243);
  EXPECT_EQ(applied(Pow, I32, 2, -1), 0);
  EXPECT_EQ(applied(Pow, I32, -1, -3), -1);
  EXPECT_EQ(applied(Lt, U8, 200, 100), 0);
  EXPECT_EQ(applied(Not, I1, 1), 0);
  EXPECT_EQ(applied(Sqrt, I32, 24), 4);
}

TEST(Scalar, DefinesEveryFloatCorner) {
  using enum Function;
  for (Function function : {Min, Max}) {
    EXPECT_TRUE(std::isnan(applied(function, F32, NAN, 1)));
    EXPECT_TRUE(std::isnan(applied(function, F16, 1, NAN)));
    EXPECT_EQ(std::signbit(applied(function, F32, 0.0, -0.0)), function == Min);
    EXPECT_EQ(std::signbit(applied(function, F32, -0.0, 0.0)), function == Min);
  }
  for (Function function : {Eq, Ne, Lt, Le, Gt, Ge})
    EXPECT_EQ(applied(function, F32, NAN, NAN), function == Ne);
  EXPECT_EQ(applied(Add, F16, 2048, 1), 2048);
  EXPECT_EQ(applied(Rem, F32, -7.5, 2), -1.5);
  EXPECT_EQ(applied(Xor, F16, 1.5, -0.0), -1.5);
  EXPECT_EQ(applied(Exp, F32, -INFINITY), 0);
  EXPECT_EQ(applied(Exp, F32, 0), 1);
  EXPECT_EQ(applied(Exp, F32, 88.8), INFINITY);
  EXPECT_EQ(applied(Log, F32, -0.0), -INFINITY);
  EXPECT_EQ(applied(Log, F32, INFINITY), INFINITY);
  for (Function function : {Exp, Log, Relu, Rsqrt})
    EXPECT_TRUE(std::isnan(applied(function, F32, NAN)));
  EXPECT_TRUE(std::isnan(applied(Log, F32, -1)));
}

double errorInLastPlaces(float value, double exact) {
  return std::fabs(value - exact) / std::ldexp(1, std::max(std::ilogb(exact), -126) - 23);
}

TEST(Scalar, ExpAndLogAreWithinOneLastPlace) {
  for (uint32_t bits = 1; bits < asBits(INFINITY); bits += 7919) {
    double x = asFloat(bits);
    ASSERT_LT(errorInLastPlaces(functional::logarithm(x), std::log(x)), 1) << x;
    ASSERT_LT(errorInLastPlaces(functional::exponential(-x), std::exp(-x)), 1) << x;
    if (x < 88.72)
      ASSERT_LT(errorInLastPlaces(functional::exponential(x), std::exp(x)), 1) << x;
  }
}

} // namespace
} // namespace foothill
