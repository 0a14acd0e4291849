// Highway includes this file once for each target.
#include "simulator/functional/Gemm.h"

#include "simulator/functional/Simd.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/functional/Gemm.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace foothill::functional::HWY_NAMESPACE {
namespace {

namespace simd = hwy::HWY_NAMESPACE;

constexpr simd::ScalableTag<float> floats;
constexpr simd::RebindToSigned<decltype(floats)> integers;
using Vector = simd::Vec<decltype(floats)>;
constexpr int64_t lanes = MaxLanes(floats);

/// So many products of bytes sum exactly in f32, and so many rows of B stay in the first cache.
constexpr int64_t depthAtOnce = 256;
/// The sums of a tile, two vectors of B and an element of A must all fit in registers.
constexpr int tallestTile = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 8 : 6;

HWY_INLINE void addToC(const Gemm &gemm, Vector sum, int64_t row, int64_t column) {
  float *place = gemm.c.at(row, column);
  const Vector old = LoadU(floats, place);
  const Vector start = gemm.clearsC ? Zero(floats) : old;
  sum = gemm.ofBytes ? BitCast(floats, Add(BitCast(integers, start), ConvertTo(integers, sum)))
                     : Add(start, sum);
  if (gemm.n - column < lanes)
    sum = IfThenElse(FirstN(floats, gemm.n - column), sum, old);
  StoreU(sum, floats, place);
}

template <int rows, int vectors>
HWY_INLINE void multiplyTile(const Gemm &gemm, int64_t firstRow, int64_t firstColumn) {
  Vector sums[rows][vectors];
#pragma GCC unroll 16
  for (int index = 0; index < rows * vectors; ++index)
    sums[index / vectors][index % vectors] = Zero(floats);
  const float *b = gemm.b.at(0, firstColumn);
  const int64_t nextVector = vectors > 1 ? gemm.b.at(0, firstColumn + lanes) - b : 0;
  const float *panel = gemm.a.at(firstRow, 0);
  for (int64_t left = gemm.k; left > 0; left -= panelWidth, panel += gemm.a.stride) {
    const float *end = panel + std::min(left, panelWidth);
#pragma GCC unroll 2
    for (const float *a = panel; a != end; ++a, b += panelWidth) {
      const Vector right[] = {LoadU(floats, b), LoadU(floats, b + nextVector)};
#pragma GCC unroll 16
      for (int index = 0; index < rows * vectors; ++index) {
        Vector &sum = sums[index / vectors][index % vectors];
        sum = MulAdd(Set(floats, a[index / vectors * panelWidth]), right[index % vectors], sum);
      }
    }
  }
#pragma GCC unroll 16
  for (int index = 0; index < rows * vectors; ++index)
    addToC(gemm, sums[index / vectors][index % vectors], firstRow + index / vectors,
           firstColumn + index % vectors * lanes);
}

template <int vectors>
void multiplyColumns(Gemm gemm, int64_t firstColumn) {
  int64_t row = 0;
  for (; row + tallestTile <= gemm.m; row += tallestTile)
    multiplyTile<tallestTile, vectors>(gemm, row, firstColumn);
  for (; row + 4 <= gemm.m; row += 4)
    multiplyTile<4, vectors>(gemm, row, firstColumn);
  for (; row + 2 <= gemm.m; row += 2)
    multiplyTile<2, vectors>(gemm, row, firstColumn);
  if (row < gemm.m)
    multiplyTile<1, vectors>(gemm, row, firstColumn);
}

void multiplyPanels(const Gemm &gemm) {
  Gemm part = gemm;
  for (int64_t done = 0; done < gemm.k; done += depthAtOnce, part.clearsC = false) {
    part.a.data = gemm.a.at(0, done);
    part.b.data = gemm.b.at(done, 0);
    part.k = std::min(depthAtOnce, gemm.k - done);
    int64_t column = 0;
    for (; column + lanes < gemm.n; column += 2 * lanes)
      multiplyColumns<2>(part, column);
    if (column < gemm.n)
      multiplyColumns<1>(part, column);
  }
}

} // namespace
} // namespace foothill::functional::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill::functional {

void multiply(const Gemm &gemm) { FOOTHILL_BEST_BUILD(multiplyPanels)(gemm); }

} // namespace foothill::functional
#endif
