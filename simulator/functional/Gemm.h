#pragma once

#include <cstdint>

namespace foothill::functional {

/// C += A B on dense row-major matrices.
struct Gemm {
  const float *a;
  const float *b;
  float *c;
  int64_t m, k, n;
  bool transposeB; ///< `b` holds the transpose.
};

/// With the best build of Eigen that the host can run.
void multiply(const Gemm &gemm);

void multiplyBaseline(const Gemm &gemm);
void multiplyAvx2(const Gemm &gemm);

} // namespace foothill::functional
