// Each build defines MULTIPLY, and gives Eigen another name so that the linker keeps the copies of
// its templates apart.
#include "tests/benchmarks/eigen/Gemm.h"

#include <Eigen/Core>

void foothill::yardstick::MULTIPLY(const Product &product) {
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Factor = Eigen::Map<const Matrix>;
  Eigen::Map<Matrix>(product.c, product.m, product.n).noalias() +=
      Factor(product.a, product.m, product.k) * Factor(product.b, product.k, product.n);
}
