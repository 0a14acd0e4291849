// The yardstick for matrix products: Eigen, built once for each instruction set that Foothill's own
// product is built for.
#pragma once

#include <cstdint>

namespace foothill::yardstick {

/// C += A B on dense row-major matrices.
struct Product {
  const float *a;
  const float *b;
  float *c;
  int64_t m, k, n;
};

void multiplyBaseline(const Product &product);
void multiplyAvx2(const Product &product);
void multiplyAvx512(const Product &product);

} // namespace foothill::yardstick
