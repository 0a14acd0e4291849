// Results that are right in another way must pass, and results that are slightly wrong must not.
#include "tests/compiler/Reference/Checked.h"

#include <cmath>
#include <gmock/gmock.h>
#include <numeric>
#include <span>

namespace foothill::test {
namespace {

using Half = _Float16;
using Floats = std::vector<float>;
using testing::HasSubstr;

#define EXPECT_PASSES(call)                                                                        \
  if (Checked checked = call; true)                                                                \
  EXPECT_TRUE(checked.ok) << checked.worst << checked.refusal
#define EXPECT_FAILS_AT(call, place) EXPECT_THAT((call).worst, HasSubstr(place))

/// `body` turns %x into %y.
std::string kernel(const std::string &from, const std::string &to, const std::string &body) {
  return "!in = tensor<" + from + ">\n!out = tensor<" + to +
         ">\nfunc.func @f(%x: !in) -> !out {\n" + "%e = tensor.empty() : !out\n" + body +
         "\nreturn %y : !out }";
}

std::string sumOf(size_t count, const std::string &type = "f32") {
  return kernel("1x" + std::to_string(count) + "x" + type, "1x" + type,
                "%y = linalg.reduce {arith.addf} ins(%x : !in) outs(%e : !out) dimensions = [1]");
}

float pairwiseSum(std::span<const float> terms) {
  size_t half = terms.size() / 2;
  return half ? pairwiseSum(terms.first(half)) + pairwiseSum(terms.subspan(half)) : terms[0];
}

float laneSum(const Floats &terms) {
  Floats lanes(64);
  for (size_t i = 0; i < terms.size(); ++i)
    lanes[i % 64] += terms[i];
  return pairwiseSum(lanes);
}

Checked checkSum(const Floats &terms, float sum) {
  return check(sumOf(terms.size()), {array(terms, {1, std::ssize(terms)})}, {array(Floats{sum})});
}

template <typename T, typename Function>
auto mapped(const std::vector<T> &values, Function function) {
  std::vector<decltype(function(values[0]))> results;
  std::ranges::transform(values, std::back_inserter(results), function);
  return results;
}

TEST(Tolerance, MovedDataIsExact) {
  std::string copy =
      kernel("99xf32", "99xf32", "%y = linalg.copy ins(%x : !in) outs(%e : !out) -> !out");
  Floats x = uniform(99), y = x;
  EXPECT_PASSES(check(copy, {array(x)}, {array(y)}));
  y[41] = std::nextafter(y[41], 2.F);
  EXPECT_FAILS_AT(check(copy, {array(x)}, {array(y)}), "result0[41]");
}

TEST(Tolerance, IntegersAreExact) {
  std::string square = kernel("3xi32", "3xi32", "%y = arith.muli %x, %x : !in");
  std::vector<int32_t> x = {3, 40000, -5}, y = {9, 1600000000, 25};
  EXPECT_PASSES(check(square, {array(x)}, {array(y)}));
  ++y[1];
  EXPECT_EQ(
      check(square, {array(x)}, {array(y)}).worst,
      "result0[1] is 1600000001, but the reference gives 1600000000 (1 of 3 elements differ)");
}

TEST(Tolerance, ACastMustRoundAsItSays) {
  std::string narrow = kernel("1xf32", "1xf16", "%y = arith.truncf %x : !in to !out");
  Floats x = {1.0007F};
  EXPECT_PASSES(check(narrow, {array(x)}, {array(std::vector{Half(1 + 0x1p-10)})}));
  EXPECT_FAILS_AT(check(narrow, {array(x)}, {array(std::vector{Half(1)})}), "result0[0]");
}

TEST(Tolerance, AFunctionMayBeAFewUlpsOffButNotMany) {
  std::string exp = kernel("4096xf32", "4096xf32", "%y = math.exp %x : !in");
  Floats x = uniform(4096, -20, 20);
  Floats y = mapped(x, [](float v) { return float(std::exp(double(v)) * (1 + 0x3p-24)); });
  EXPECT_PASSES(check(exp, {array(x)}, {array(y)}));
  size_t smallest = std::ranges::min_element(y) - y.begin();
  y[smallest] *= 1 + 0x1p-19F;
  EXPECT_FAILS_AT(check(exp, {array(x)}, {array(y)}), "[" + std::to_string(smallest) + "]");
}

TEST(Tolerance, ADroppedTailFails) {
  std::string tanh = kernel("1025xf16", "1025xf16", "%y = math.tanh %x : !in");
  auto x = uniform<Half>(1025), y = mapped(x, [](Half v) { return Half(std::tanh(float(v))); });
  EXPECT_PASSES(check(tanh, {array(x)}, {array(y)}));
  y.back() = 0;
  EXPECT_FAILS_AT(check(tanh, {array(x)}, {array(y)}), "result0[1024]");
}

TEST(Tolerance, AChainOfHalvesMayKeepMorePrecisionUnderCancellation) {
  std::string chain = kernel("9999xf16", "9999xf16",
                             "%a = arith.mulf %x, %x : !in\n%b = arith.mulf %a, %x : !in\n"
                             "%y = arith.subf %b, %x : !in");
  auto x = uniform<Half>(9999, 0.9, 1.1);
  auto y = mapped(x, [](float v) { return Half(v * v * v - v); });
  EXPECT_PASSES(check(chain, {array(x)}, {array(y)}));
  y[7] += Half(0.01);
  EXPECT_FAILS_AT(check(chain, {array(x)}, {array(y)}), "result0[7]");
}

TEST(Tolerance, FloorMayFlipOnlyAtAnEdge) {
  std::string floor = kernel("2xf32", "2xf32", "%a = math.log2 %x : !in\n%y = math.floor %a : !in");
  Floats x = {8, 9};
  EXPECT_PASSES(check(floor, {array(x)}, {array(Floats{2, 3})}));
  EXPECT_FAILS_AT(check(floor, {array(x)}, {array(Floats{3, 2})}), "result0[1]");
}

TEST(Tolerance, AnArgmaxMayChooseOnlyAmongNearTies) {
  std::string argmax = kernel("1x4xf32", "1xi32", R"(
    %t = math.tanh %x : !in
    %v = tensor.empty() : tensor<1xf32>
    %best, %y = hfusion.reduce_with_index <max> ins(%t : !in) outs(%v, %e : tensor<1xf32>, !out)
        dimensions = [1] -> tensor<1xf32>, !out)");
  Floats x = {3, 3.00001F, 1, 3.00001F};
  auto choosing = [&](int32_t index) {
    return check(argmax, {array(x, {1, 4})}, {array(std::vector{index})});
  };
  EXPECT_PASSES(choosing(0));
  EXPECT_PASSES(choosing(1));
  EXPECT_FAILS_AT(choosing(2), "result0[0]");
  EXPECT_FAILS_AT(choosing(3), "result0[0]");
}

TEST(Tolerance, ASumMayTakeAnyUsualOrder) {
  Floats alternating = uniform(65536, 0.5, 1), halves = alternating;
  for (size_t i = 0; i < halves.size(); ++i) {
    alternating[i] *= i % 2 ? -1 : 1;
    halves[i] *= i < halves.size() / 2 ? 1 : -1;
  }
  for (const Floats &terms : {uniform(65536), uniform(65536, 0, 1), Floats(65536, 0.1F),
                              alternating, halves, Floats{1e8, -1e8, 1, 1}}) {
    EXPECT_PASSES(checkSum(terms, std::accumulate(terms.begin(), terms.end(), 0.F)));
    EXPECT_PASSES(checkSum(terms, std::accumulate(terms.rbegin(), terms.rend(), 0.F)));
    EXPECT_PASSES(checkSum(terms, pairwiseSum(terms)));
    EXPECT_PASSES(checkSum(terms, laneSum(terms)));
  }
}

TEST(Tolerance, AMissingTermOfALongSumFails) {
  for (Floats terms : {uniform(131072), uniform(8192, 0, 1)}) {
    terms.back() = 0.25;
    EXPECT_FAILS_AT(checkSum(terms, pairwiseSum(terms) - 0.25F), "result0[0]");
  }
}

TEST(Tolerance, HalvesMustAccumulateInSingles) {
  auto x = uniform<Half>(8192, 0, 1);
  Half narrow = 0;
  for (Half term : x)
    narrow = Half(float(narrow) + float(term));
  auto summing = [&](Half sum) {
    return check(sumOf(8192, "f16"), {array(x, {1, 8192})}, {array(std::vector{sum})});
  };
  EXPECT_PASSES(summing(Half(laneSum(Floats(x.begin(), x.end())))));
  EXPECT_FAILS_AT(summing(narrow), "result0[0]");
}

TEST(Tolerance, AProductMayTakeAnyOrderButMissNoTerm) {
  constexpr int64_t rows = 19, depth = 4096;
  std::string gram =
      kernel("19x4096xf32", "19x19xf32",
             "%y = linalg.matmul_transpose_b ins(%x, %x : !in, !in) outs(%e : !out) -> !out");
  Floats x = uniform(rows * depth), y;
  x[3 * depth] = x[17 * depth] = 0.25;
  for (int64_t i = 0; i < rows * rows; ++i) {
    Floats terms(depth);
    for (int64_t k = 0; k < depth; ++k)
      terms[k] = x[i / rows * depth + k] * x[i % rows * depth + k];
    y.push_back(i % 2 ? laneSum(terms) : std::accumulate(terms.rbegin(), terms.rend(), 0.F));
  }
  EXPECT_PASSES(check(gram, {array(x, {rows, depth})}, {array(y, {rows, rows})}));
  y[3 * rows + 17] -= 0.0625;
  EXPECT_FAILS_AT(check(gram, {array(x, {rows, depth})}, {array(y, {rows, rows})}), "[3, 17]");
}

TEST(Tolerance, NansAndInfinitiesMustBeWhereTheyBelong) {
  std::string log = kernel("4xf32", "4xf32", "%y = math.log %x : !in");
  Floats x = {-1, 0, INFINITY, 1};
  auto giving = [&](const Floats &y) { return check(log, {array(x)}, {array(y)}); };
  EXPECT_PASSES(giving({-NAN, -INFINITY, INFINITY, -0.F}));
  EXPECT_FAILS_AT(giving({0, -INFINITY, INFINITY, 0}), "result0[0]");
  EXPECT_FAILS_AT(giving({NAN, -3e38, INFINITY, 0}), "result0[1]");
  EXPECT_FAILS_AT(giving({NAN, -INFINITY, NAN, 0}), "result0[2]");
  EXPECT_FAILS_AT(giving({NAN, -INFINITY, INFINITY, NAN}), "result0[3]");
}

TEST(Tolerance, OnlyUnwrittenElementsMayHoldAnything) {
  std::string part =
      kernel("2xf32", "3xf32", "%y = tensor.insert_slice %x into %e[0] [2] [1] : !in into !out");
  Floats x = {1, 2};
  Checked loose = check(part, {array(x)}, {array(Floats{1, 2, 77})});
  EXPECT_TRUE(loose.ok);
  EXPECT_EQ(loose.undefined, 1);
  EXPECT_FAILS_AT(check(part, {array(x)}, {array(Floats{1, 5, 77})}), "result0[1]");
}

} // namespace
} // namespace foothill::test
