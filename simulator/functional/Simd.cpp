#include "simulator/functional/Simd.h"

namespace foothill::functional {

Simd hostSimd() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl"))
    return Simd::Avx512;
  // Every processor that has these has F16C too.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2"))
    return Simd::Avx2;
#endif
  return Simd::Baseline;
}

} // namespace foothill::functional
