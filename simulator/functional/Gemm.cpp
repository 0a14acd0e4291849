#include "simulator/functional/EigenGemm.h"

#include <hwy/targets.h>

namespace foothill::functional {

void multiplyBaseline(const Gemm &gemm) { multiplyWithEigen(gemm); }

void multiply(const Gemm &gemm) {
#ifdef __x86_64__
  static const bool hasAvx2 = hwy::SupportedTargets() & HWY_AVX2;
  if (hasAvx2)
    return multiplyAvx2(gemm);
#endif
  multiplyBaseline(gemm);
}

} // namespace foothill::functional
