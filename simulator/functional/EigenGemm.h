// The body of each build of the matrix product.
#pragma once

#include "simulator/functional/Gemm.h"

#include <Eigen/Core>

namespace foothill::functional {

static inline void multiplyWithEigen(const Gemm &gemm) {
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Operand = Eigen::Map<const Matrix>;
  Operand a(gemm.a, gemm.m, gemm.k);
  Eigen::Map<Matrix> c(gemm.c, gemm.m, gemm.n);
  if (gemm.transposeB)
    c.noalias() += a * Operand(gemm.b, gemm.n, gemm.k).transpose();
  else
    c.noalias() += a * Operand(gemm.b, gemm.k, gemm.n);
}

} // namespace foothill::functional
