// Built with AVX2 and FMA. Eigen gets another name here, or the linker would be free to take these
// copies of its templates for the baseline build too.
#ifdef __x86_64__
#define Eigen EigenAvx2
#include "simulator/functional/EigenGemm.h"

void foothill::functional::multiplyAvx2(const Gemm &gemm) { multiplyWithEigen(gemm); }
#endif
