#include "tests/simulator/functional/Array.h"
#include "tests/simulator/functional/EachSimd.h"

#include <cmath>
#include <gmock/gmock.h>

namespace foothill {
namespace {

using enum DType;
using testing::ElementsAre;

Array emptyFractal(DType type, int64_t rows, int64_t columns, int64_t width) {
  return {type, {(columns + width - 1) / width, (rows + 15) / 16, 16, width}};
}

Array toFractal(const View &matrix) {
  Array fractal =
      emptyFractal(matrix.type, matrix.sizes[0], matrix.sizes[1], 32 / byteWidth(matrix.type));
  EXPECT_TRUE(compute(Opcode::Nd2Nz, {}, {matrix}, {fractal}));
  return fractal;
}

Values toMatrix(const Array &fractal, int64_t rows, int64_t columns) {
  Array matrix(fractal.type, {rows, columns});
  EXPECT_TRUE(compute(Opcode::Nz2Nd, {}, {fractal}, {matrix}));
  return matrix.values();
}

TEST(Fractal, PlacesEachElementAndClearsTheMargin) {
  Array matrix(F16, {19, 21}, iota(19 * 21, 1));
  Array fractal = toFractal(matrix);
  for (int64_t r = 0; r < 19; ++r)
    for (int64_t c = 0; c < 32; ++c)
      ASSERT_EQ(fractal.at(((c / 16 * 2 + r / 16) * 16 + r % 16) * 16 + c % 16),
                c < 21 ? matrix.at(r * 21 + c) : 0);
  EXPECT_TRUE(std::isnan(fractal.at(19 * 16))) << "rows past the matrix are left alone";
  EXPECT_EQ(toMatrix(fractal, 19, 21), matrix.values());
  EXPECT_FALSE(compute(Opcode::Nd2Nz, {}, {Array(F16, {33, 21})}, {fractal}));
}

TEST(Mmad, MultipliesEveryTypeWithEitherOperandTransposed) {
  constexpr int64_t m = 17, k = 300, n = 35;
  for (auto [type, sumType] :
       {std::pair{F16, F32}, {BF16, F32}, {F32, F32}, {F8E4M3, F32}, {I8, I32}, {I16, I32}}) {
    Array a(type, {m, k}, iota(13, -6));
    Array b(type, {k, n}, iota(11, -4));
    Values expected(m * n);
    Values left = a.values();
    Values right = b.values();
    for (int64_t i = 0; i < m * n; ++i)
      for (int64_t j = 0; j < k; ++j)
        expected[i] += left[i / n * k + j] * right[j * n + i % n];
    for (unsigned flips = 0; flips < 4; ++flips) {
      Modes modes{.transposeA = (flips & 1) != 0, .transposeB = (flips & 2) != 0};
      Array c = emptyFractal(sumType, m, n, 16);
      ASSERT_TRUE(compute(Opcode::Mmad, modes,
                          {toFractal(modes.transposeA ? a.strided(0, {k, m}, {1, k}) : a),
                           toFractal(modes.transposeB ? b.strided(0, {n, k}, {1, n}) : b),
                           integer(1), integer(m), integer(k), integer(n)},
                          {c}));
      EXPECT_EQ(toMatrix(c, m, n), expected) << nameOf(type) << ' ' << flips;
    }
  }
}

TEST(Mmad, TakesTheBiasOnlyWhenItStartsAndSkipsOnAZeroExtent) {
  Array a = toFractal(Array(F16, {1, 2}, {1, 2}));
  Array b = toFractal(Array(F16, {2, 2}, {1, 2, 3, 4}));
  Array bias(F32, {1, 2}, {100, 200});
  Array c = emptyFractal(F32, 1, 2, 16);
  auto step = [&](int64_t init, int64_t k) {
    EXPECT_TRUE(compute(Opcode::Mmad, {},
                        {a, b, integer(init), integer(1), integer(k), integer(2), bias}, {c}));
    return toMatrix(c, 1, 2);
  };
  EXPECT_THAT(step(1, 2), ElementsAre(107, 210));
  EXPECT_THAT(step(0, 1), ElementsAre(108, 212));
  EXPECT_THAT(step(1, 0), ElementsAre(108, 212));
  EXPECT_FALSE(
      compute(Opcode::Mmad, {}, {a, b, integer(1), integer(17), integer(2), integer(2)}, {c}));
}

double dot(Modes modes, DType type, DType sumType, int64_t k, double left, double right) {
  Array c = emptyFractal(sumType, 1, 1, 16);
  compute(Opcode::Mmad, modes,
          {toFractal(Array(type, {1, k}, {left})), toFractal(Array(type, {k, 1}, {right})),
           integer(1), integer(1), integer(k), integer(1)},
          {c});
  return c.at(0);
}

TEST(Mmad, SumsBytesExactlyPastWhatF32Holds) {
  forEachSimd([] { EXPECT_EQ(dot({}, I8, I32, 4001, 127, 127), 4001 * 127 * 127); });
  EXPECT_EQ(dot({}, U8, I32, 4001, 255, 255), 4001 * 255 * 255);
}

TEST(Mmad, RoundsInputsToHf32) {
  double value = 1 + 0x1p-11 + 0x1p-13;
  EXPECT_EQ(dot({}, F32, F32, 1, value, 1), value);
  EXPECT_EQ(dot({.hf32 = true}, F32, F32, 1, value, 1), 1 + 0x1p-11);
}

TEST(Mmad, AddsToJustItsCornerAtEveryExtentAndWidth) {
  constexpr int64_t rows = 32, k = 21, columns = 48;
  const Array a(F16, {rows, k}, iota(13, -6)), b(F16, {k, columns}, iota(11, -4));
  const Array left = toFractal(a), right = toFractal(b);
  const Array start(F32, {rows, columns}, iota(7));
  Values sums = start.values();
  for (int64_t i = 0; i < rows * columns; ++i)
    for (int64_t j = 0; j < k; ++j)
      sums[i] += a.at(i / columns * k + j) * b.at(j * columns + i % columns);
  for (int64_t m = 1, n = 5; m <= rows; ++m, n = (n + 10) % columns + 1) {
    Values expected = start.values();
    for (int64_t i = 0; i < m; ++i)
      std::copy_n(&sums[i * columns], n, &expected[i * columns]);
    forEachSimd([&] {
      Array c = emptyFractal(F32, rows, columns, m % 5 == 0 ? 8 : 16);
      compute(Opcode::Nd2Nz, {}, {start}, {c});
      ASSERT_TRUE(compute(Opcode::Mmad, {},
                          {left, right, integer(0), integer(m), integer(k), integer(n)}, {c}));
      EXPECT_EQ(toMatrix(c, rows, columns), expected) << m << 'x' << n;
    });
  }
}

TEST(Fixpipe, ScalesClampsConvertsAndAccumulates) {
  Array c = emptyFractal(I32, 2, 2, 16);
  compute(Opcode::Nd2Nz, {}, {Array(I32, {2, 2}, {-8, 10, 6, 4000})}, {c});
  Array bytes(I8, {2, 2});
  compute(Opcode::Fixpipe, {.relu = true}, {c, scalar(F32, 0.25)}, {bytes});
  EXPECT_THAT(bytes.values(), ElementsAre(0, 2, 2, 127));
  Array sums(F16, {2, 2}, {2});
  compute(Opcode::Fixpipe, {.function = Function::Add, .atomic = true}, {c},
          {sums.strided(0, {2, 2}, {1, 2})});
  EXPECT_THAT(sums.values(), ElementsAre(-6, 8, 12, 4002));
}

TEST(Fixpipe, WritesFractalsOfAnyWidth) {
  Array matrix(F32, {16, 32}, iota(100));
  Array c = emptyFractal(F32, 16, 32, 16);
  compute(Opcode::Nd2Nz, {}, {matrix}, {c});
  for (DType type : {F32, F16, I8}) {
    Array fractal = emptyFractal(type, 16, 32, 32 / byteWidth(type));
    ASSERT_TRUE(compute(Opcode::Fixpipe, {}, {c}, {fractal}));
    EXPECT_EQ(toMatrix(fractal, 16, 32), matrix.values()) << nameOf(type);
  }
}

} // namespace
} // namespace foothill
