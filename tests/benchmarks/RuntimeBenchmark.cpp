#include "runtime/Random.h"

#include <benchmark/benchmark.h>

namespace foothill {
namespace {

void randomFill(benchmark::State &state, DType type) {
  Tensor tensor = Tensor::zeros(type, {1 << 20});
  for ([[maybe_unused]] auto iteration : state)
    fillRandom(tensor, 0, 0);
  state.SetItemsProcessed(state.iterations() * tensor.elementCount());
}
BENCHMARK_CAPTURE(randomFill, f16, DType::F16);
BENCHMARK_CAPTURE(randomFill, f32, DType::F32);

} // namespace
} // namespace foothill
