// Hot loops are built for several instruction sets, and the host's best is chosen at run time.
#pragma once

#include <cstdint>

// The other targets of Highway would gain less than they cost to build.
#define HWY_DISABLED_TARGETS                                                                       \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

/// The best build of a function in HWY_NAMESPACE. Highway's own choice needs its shared library,
/// which spends 3 ms measuring a timer whenever it is loaded.
#define FOOTHILL_BEST_BUILD(function)                                                              \
  foothill::functional::bestBuild<decltype(&HWY_STATIC_DISPATCH(function))>(                       \
      &HWY_STATIC_DISPATCH(function), HWY_CHOOSE_AVX2(function), HWY_CHOOSE_AVX3(function))

namespace foothill::functional {

/// On AArch64 the baseline is NEON.
enum class Simd : uint8_t { Baseline, Avx2, Avx512 };

Simd hostSimd();

/// The set in use. Tests lower it.
inline Simd chosenSimd = hostSimd();

template <typename Pointer>
Pointer bestBuild(Pointer baseline, Pointer avx2, Pointer avx512) {
  if (avx512 && chosenSimd >= Simd::Avx512)
    return avx512;
  return avx2 && chosenSimd >= Simd::Avx2 ? avx2 : baseline;
}

} // namespace foothill::functional
