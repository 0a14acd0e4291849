#include "tests/simulator/functional/Array.h"

#include <cmath>
#include <gmock/gmock.h>

namespace foothill {
namespace {

using enum DType;
using enum Function;
using testing::ElementsAre;

Values reduced(Function function, const View &input, const Extents &shape) {
  Array result(input.type, shape);
  EXPECT_TRUE(compute(Opcode::Reduce, {.function = function}, {input}, {result}));
  return result.values();
}

TEST(Reduce, FoldsAnySetOfAxes) {
  const Extents shape = {3, 5, 1031};
  Array input(I32, shape, iota(97, -40));
  for (unsigned axes = 0; axes < 8; ++axes) {
    Extents kept = shape;
    for (unsigned axis = 0; axis < 3; ++axis)
      kept[axis] = axes >> axis & 1 ? 1 : shape[axis];
    Values expected(kept[0] * kept[1] * kept[2]);
    for (int64_t i = 0; i < input.elementCount(); ++i)
      expected[(i / 1031 / 5 % kept[0] * kept[1] + i / 1031 % 5 % kept[1]) * kept[2] +
               i % 1031 % kept[2]] += input.at(i);
    EXPECT_EQ(reduced(Add, input, kept), expected) << axes;
  }
}

TEST(Reduce, StartsFromTheIdentity) {
  EXPECT_THAT(reduced(Max, Array(F16, {0}), {1}), ElementsAre(-INFINITY));
  EXPECT_THAT(reduced(Min, Array(I8, {0}), {1}), ElementsAre(127));
  EXPECT_THAT(reduced(Mul, Array(BF16, {3}, {2}), {1}), ElementsAre(8));
  EXPECT_THAT(reduced(And, Array(I16, {3}, {-1, 7, 6}), {1}), ElementsAre(6));
  EXPECT_THAT(reduced(Or, Array(I1, {2, 9}, {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}), {2, 1}),
              ElementsAre(0, 1));
  EXPECT_THAT(reduced(Add, Array(I8, {3}, {100}), {1}), ElementsAre(44));
}

TEST(Reduce, SumsAccurately) {
  EXPECT_THAT(reduced(Add, Array(F16, {4096}, {1}), {1}), ElementsAre(4096));
  // One running f32 sum would be off by about 7.
  EXPECT_NEAR(reduced(Add, Array(F32, {1 << 16}, {0.1}), {1})[0], 6553.6, 0.01);
}

TEST(Reduce, FindsTheFirstOrLastWinner) {
  Array input(F32, {3, 4},
              {1, 7, 7, 2, 3, NAN, 9, NAN, -INFINITY, -INFINITY, -INFINITY, -INFINITY});
  Array best(F32, {3, 1});
  Array where(I32, {3, 1});
  compute(Opcode::Reduce, {.function = Max}, {input}, {best, where});
  EXPECT_THAT(best.values(), ElementsAre(7, testing::IsNan(), -INFINITY));
  EXPECT_THAT(where.values(), ElementsAre(1, 1, 0));
  compute(Opcode::Reduce, {.function = Max, .reverse = true},
          {input, Array(I32, {3, 4}, iota(12, 100))}, {best, where});
  EXPECT_THAT(where.values(), ElementsAre(102, 107, 111));
}

TEST(Scan, RunsEitherWayAlongAnAxis) {
  Array values(F16, {2, 3}, iota(6, 1));
  Array result(F16, {2, 3});
  compute(Opcode::Scan, {.function = Add, .axis = 1}, {values}, {result});
  EXPECT_THAT(result.values(), ElementsAre(1, 3, 6, 4, 9, 15));
  compute(Opcode::Scan, {.function = Mul, .axis = 0, .reverse = true}, {values}, {values});
  EXPECT_THAT(values.values(), ElementsAre(4, 10, 18, 4, 5, 6));
}

TEST(Sort, IsStableWithNanAboveAll) {
  Array values(F32, {5}, {2, NAN, -1, 2, -3});
  Array sorted(F32, {5});
  Array from(I32, {5});
  compute(Opcode::Sort, {}, {values}, {sorted, from});
  EXPECT_THAT(sorted.values(), ElementsAre(-3, -1, 2, 2, testing::IsNan()));
  EXPECT_THAT(from.values(), ElementsAre(4, 2, 0, 3, 1));
  compute(Opcode::Sort, {.reverse = true}, {values}, {sorted, from});
  EXPECT_THAT(from.values(), ElementsAre(1, 0, 3, 2, 4));
}

TEST(Gather, TakesByIndexAndRefusesToLeaveItsSource) {
  Array source(F16, {2, 3}, iota(6, 10));
  Array result(F16, {2, 2});
  EXPECT_TRUE(
      compute(Opcode::Gather, {.axis = 1}, {source, Array(I32, {2, 2}, {2, 0, 1, 1})}, {result}));
  EXPECT_THAT(result.values(), ElementsAre(12, 10, 14, 14));
  for (double index : {3, -1})
    EXPECT_FALSE(
        compute(Opcode::Gather, {.axis = 1}, {source, Array(I32, {2, 2}, {index})}, {result}));
}

TEST(Arange, AddsAStepForEachAxis) {
  Array result(F32, {2, 3});
  compute(Opcode::Arange, {}, {integer(5), integer(10), integer(-1)}, {result});
  EXPECT_THAT(result.values(), ElementsAre(5, 4, 3, 15, 14, 13));
}

} // namespace
} // namespace foothill
