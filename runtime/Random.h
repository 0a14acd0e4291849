#pragma once

#include "runtime/Tensor.h"
#include "simulator/execute/WorkerPool.h"

#include <map>

namespace foothill {

/// Fills tensors with floats in [-1, 1], or with integers from 0 to 7, which can serve as indices.
/// Each element depends only on the seed, its tensor's key and its own position.
class RandomFill {
public:
  /// All but one of the threads start at once.
  RandomFill(std::map<size_t, Tensor> tensors, uint64_t seed, unsigned threads);

  /// Does the caller's share, and gives the tensors back.
  std::map<size_t, Tensor> finish();

private:
  struct Task {
    const Tensor *tensor;
    uint64_t key;
    int64_t begin;
    int64_t end;
  };

  std::map<size_t, Tensor> tensors;
  std::vector<Task> tasks;
  execute::WorkerPool workers;
};

inline void fillRandom(const Tensor &tensor, uint64_t seed, size_t key, unsigned threads = 1) {
  RandomFill({{key, tensor}}, seed, threads).finish();
}

/// The bits of a float in [-1, 1], or of an integer from 1 to 8, which can serve as a trip count.
uint64_t randomScalar(DType type, uint64_t seed, uint64_t stream);

} // namespace foothill
