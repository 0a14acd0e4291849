#pragma once

#include "runtime/Tensor.h"

namespace foothill {

/// Fills a tensor with floats in [-1, 1], or with integers from 0 to 7, which can serve as indices.
/// Each element depends only on the seed, the stream and its own position.
void fillRandom(const Tensor &tensor, uint64_t seed, uint64_t stream, unsigned threads = 1);

/// The bits of a float in [-1, 1], or of an integer from 1 to 8, which can serve as a trip count.
uint64_t randomScalar(DType type, uint64_t seed, uint64_t stream);

} // namespace foothill
