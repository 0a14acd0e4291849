// The matrix product, on the cube unit's own layout. A general library would first repack all three
// matrices, which for one tile costs nearly half as much as the product.
#pragma once

#include <cstdint>

namespace foothill::functional {

inline constexpr int64_t panelWidth = 16;

/// A matrix of 32-bit elements, cut into panels of 16 columns that are each row-major. The last
/// panel has its full width too.
struct Panels {
  float *data;
  int64_t stride; ///< From one panel to the next.

  float *at(int64_t row, int64_t column) const {
    return data + column / panelWidth * stride + row * panelWidth + column % panelWidth;
  }
};

/// C += A B.
struct Gemm {
  Panels a, b, c;
  int64_t m, k, n;
  bool clearsC = false; ///< C counts as zero, whatever it holds.
  bool ofBytes = false; ///< A and B hold the values of bytes, and C their exact sums as i32.
};

void multiply(const Gemm &gemm);

} // namespace foothill::functional
