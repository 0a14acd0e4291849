#include "simulator/functional/Kernels.h"
#include "tests/simulator/functional/Array.h"
#include "tests/simulator/functional/EachSimd.h"

#include <cmath>
#include <gmock/gmock.h>
#include <random>
#include <set>

namespace foothill {
namespace {

using enum DType;
using testing::ElementsAre;

/// Corner values, small numbers and arbitrary bits.
Array assorted(DType type, int64_t count, unsigned seed) {
  const Values corners = {0, -0.0, 1, -1, 0.5, 2.5, INFINITY, -INFINITY, NAN, 65520, 1e-7, 1e-40};
  std::mt19937_64 random(seed);
  Array array(type, {count});
  for (int64_t i = 0; i < count; ++i) {
    uint64_t choices[] = {fromDouble(type, corners[random() % corners.size()]),
                          fromDouble(type, random() % 2400 / 16.0 - 75), random()};
    storeElement(array, i, choices[random() % 3]);
  }
  return array;
}

bool same(DType type, uint64_t a, uint64_t b) {
  return a == b || (std::isnan(toDouble(type, a)) && std::isnan(toDouble(type, b)));
}

/// Runs on each SIMD target that the host has, and compares with the scalar unit.
void expectAsScalar(Modes modes, const Array &a, const Array &b, DType resultType) {
  std::vector<View> inputs{a, b};
  inputs.resize(inputCount(modes.function));
  std::vector<uint64_t> expected(a.elementCount());
  for (int64_t i = 0; i < a.elementCount(); ++i)
    expected[i] = evaluate(modes, a.type, resultType, loadElement(a, i), loadElement(b, i));
  forEachSimd([&] {
    Array result(resultType, {a.elementCount()});
    ASSERT_TRUE(compute(Opcode::Elementwise, modes, inputs, {result}));
    for (int64_t i = 0; i < a.elementCount(); ++i)
      ASSERT_TRUE(same(resultType, loadElement(result, i), expected[i]))
          << nameOf(modes.function) << ' ' << nameOf(modes.rounding) << ' ' << nameOf(a.type)
          << " to " << nameOf(resultType) << " of " << a.at(i) << ", " << b.at(i) << " gave "
          << result.at(i);
  });
}

TEST(OnEachTarget, TheKernelsAreChosenAtRunTime) {
  std::set<const functional::Kernels *> builds;
  forEachSimd([&] { builds.insert(&functional::kernels()); });
  EXPECT_EQ(builds.size(), 1 + static_cast<size_t>(functional::hostSimd()));
}

TEST(OnEachTarget, EveryFunctionOnEveryType) {
  for (size_t t = 0; t < enumCount<DType>; ++t) {
    auto type = static_cast<DType>(t);
    Array a = assorted(type, 1100, 1);
    Array b = assorted(type, 1100, 2);
    for (size_t f = 0; f < enumCount<Function>; ++f)
      if (auto function = static_cast<Function>(f); function != Function::Select)
        expectAsScalar({.function = function}, a, b, isComparison(function) ? I1 : type);
  }
}

TEST(OnEachTarget, EveryConversion) {
  for (size_t from = 0; from < enumCount<DType>; ++from) {
    Array values = assorted(static_cast<DType>(from), 151, from);
    for (size_t to = 0; to < enumCount<DType>; ++to)
      for (size_t rounding = 0; rounding < enumCount<Rounding>; ++rounding)
        for (bool wrap : {false, true})
          expectAsScalar({.function = Function::Convert,
                          .rounding = static_cast<Rounding>(rounding),
                          .wrap = wrap},
                         values, values, static_cast<DType>(to));
  }
}

TEST(OnEachTarget, EveryHalfAndEveryTieBetweenTwo) {
  for (DType type : {F16, BF16}) {
    Array halves(type, {1 << 16});
    Array ties(F32, {3 << 16});
    for (int64_t i = 0; i < 1 << 16; ++i) {
      storeElement(halves, i, i);
      uint64_t middle = fromDouble(F32, (toDouble(type, i) + toDouble(type, (i + 1) % 65536)) / 2);
      for (int64_t step : {0, 1, 2})
        storeElement(ties, 3 * i + step, middle + step - 1);
    }
    expectAsScalar({.function = Function::Convert}, halves, halves, F32);
    expectAsScalar({.function = Function::Convert}, ties, ties, type);
  }
}

TEST(Elementwise, BroadcastsByStridesAndRegisters) {
  Array matrix(F16, {2, 3}, iota(6));
  Array column(F16, {2, 1}, {10, 20});
  Array result(F16, {2, 3});
  ASSERT_TRUE(
      compute(Opcode::Elementwise, {.function = Function::Add}, {matrix, column}, {result}));
  EXPECT_THAT(result.values(), ElementsAre(10, 11, 12, 23, 24, 25));
  compute(Opcode::Elementwise, {.function = Function::Sub},
          {scalar(F16, 1), matrix.strided(2, {2, 3}, {0, -1})}, {result});
  EXPECT_THAT(result.values(), ElementsAre(-1, 0, 1, -1, 0, 1));
}

TEST(Elementwise, RefusesExtentsThatDisagree) {
  EXPECT_FALSE(compute(Opcode::Elementwise, {.function = Function::Neg}, {Array(F32, {3})},
                       {Array(F32, {4})}));
  EXPECT_TRUE(compute(Opcode::Elementwise, {.function = Function::Neg}, {Array(F32, {0})},
                      {Array(F32, {0})}));
}

TEST(Elementwise, ReadsOverlappingInputsBeforeWriting) {
  Array wide(F32, {3000});
  View narrow = wide;
  narrow.type = F16;
  compute(Opcode::Move, {}, {Array(F16, {3000}, iota(2000))}, {narrow});
  compute(Opcode::Elementwise, {.function = Function::Convert}, {narrow}, {wide});
  EXPECT_EQ(wide.values(), Array(F32, {3000}, iota(2000)).values());

  Array row(I32, {4}, {1, 2, 3, 4});
  compute(Opcode::Elementwise, {.function = Function::Mul}, {row, row.strided(3, {4}, {-1})},
          {row});
  EXPECT_THAT(row.values(), ElementsAre(4, 6, 6, 4));
}

TEST(Elementwise, PacksBitsFromTheLowEndAndSelectsByThem) {
  Array values(F32, {11}, iota(11));
  Array mask(I1, {16});
  compute(Opcode::Elementwise, {.function = Function::Gt}, {values, scalar(F32, 7)},
          {mask.strided(2, {11}, {1})});
  EXPECT_EQ(mask.data[0], std::byte{0x03});
  EXPECT_EQ(mask.data[1], std::byte{0xfc});
  Array chosen(I16, {16});
  compute(Opcode::Elementwise, {.function = Function::Select},
          {mask, Array(I16, {16}, iota(16)), scalar(I16, -1)}, {chosen});
  EXPECT_THAT(chosen.values(),
              ElementsAre(0, 1, -1, -1, -1, -1, -1, -1, -1, -1, 10, 11, 12, 13, 14, 15));
}

TEST(Elementwise, SpoilsItsScratch) {
  Array scratch(F32, {2}, {1});
  compute(Opcode::Elementwise, {}, {scalar(F32, 0)}, {Array(F32, {2})}, {scratch});
  EXPECT_TRUE(std::isnan(scratch.at(1)));
}

TEST(Move, TransposesAndFillsPairAfterPair) {
  Array padded(I8, {3, 3});
  compute(Opcode::Move, {}, {scalar(I8, 9), Array(I8, {2, 3}, iota(6))},
          {padded, padded.strided(0, {2, 3}, {1, 3})});
  EXPECT_THAT(padded.values(), ElementsAre(0, 3, 9, 1, 4, 9, 2, 5, 9));
}

TEST(Move, TransposesEveryWidthAndExtent) {
  for (DType type : {I8, I16, F32, I64})
    for (auto [rows, columns] : {std::pair<int64_t, int64_t>{16, 16}, {37, 18}, {3, 40}}) {
      Array source(type, {2, rows, columns}, iota(127));
      Array target(type, {2, columns, rows});
      ASSERT_TRUE(compute(Opcode::Move, {},
                          {source.strided(0, {2, columns, rows}, {rows * columns, 1, columns})},
                          {target}));
      for (int64_t i = 0; i < target.elementCount(); ++i) {
        const int64_t plane = i / (rows * columns), column = i / rows % columns, row = i % rows;
        ASSERT_EQ(target.at(i), source.at((plane * rows + row) * columns + column)) << nameOf(type);
      }
    }
}

TEST(Move, GivesABoolAByteInGlobalMemory) {
  Array bytes(U8, {9});
  View bools = bytes;
  bools.space = Space::GM;
  bools.type = I1;
  compute(Opcode::Move, {}, {Array(I1, {9}, {1, 0, 0})}, {bools});
  EXPECT_THAT(bytes.values(), ElementsAre(1, 0, 0, 1, 0, 0, 1, 0, 0));
}

TEST(Move, CombinesAtomically) {
  Array totals(F32, {2}, {100, 200});
  compute(Opcode::Move, {.function = Function::Add, .atomic = true}, {Array(F32, {2, 3}, iota(6))},
          {totals.strided(0, {2, 3}, {1, 0})});
  EXPECT_THAT(totals.values(), ElementsAre(103, 212));
  compute(Opcode::Move, {.function = Function::Min, .atomic = true}, {Array(F32, {2}, {150})},
          {totals});
  EXPECT_THAT(totals.values(), ElementsAre(103, 150));
}

} // namespace
} // namespace foothill
