// One instruction on a tile of the size that a kernel would use.
#include "simulator/functional/Simd.h"
#include "tests/benchmarks/eigen/Gemm.h"
#include "tests/simulator/functional/Array.h"

#include <benchmark/benchmark.h>

namespace foothill {
namespace {

using enum DType;

const Extents tile = {8, 2048};

Array sample(DType type, const Extents &shape) { return {type, shape, {1, 0.25, 3, 2.5, 7}}; }

void measure(benchmark::State &state, int64_t items, Opcode opcode, Modes modes,
             const std::vector<View> &inputs, const View &output) {
  Instruction instruction{.opcode = opcode, .modes = modes};
  for ([[maybe_unused]] auto iteration : state)
    if (!computeValues({.instruction = &instruction, .inputs = inputs, .outputs = {&output, 1}}))
      state.SkipWithError("the operands do not fit");
  state.SetItemsProcessed(state.iterations() * items);
}

void elementwise(benchmark::State &state, Function function, DType from, DType to) {
  Array a = sample(from, tile);
  Array b = sample(from, tile);
  std::vector<View> inputs{a, b};
  inputs.resize(inputCount(function));
  measure(state, a.elementCount(), Opcode::Elementwise, {.function = function}, inputs,
          Array(to, tile));
}
BENCHMARK_CAPTURE(elementwise, add_f32, Function::Add, F32, F32);
BENCHMARK_CAPTURE(elementwise, add_f16, Function::Add, F16, F16);
BENCHMARK_CAPTURE(elementwise, add_i32, Function::Add, I32, I32);
BENCHMARK_CAPTURE(elementwise, max_f32, Function::Max, F32, F32);
BENCHMARK_CAPTURE(elementwise, div_f32, Function::Div, F32, F32);
BENCHMARK_CAPTURE(elementwise, exp_f32, Function::Exp, F32, F32);
BENCHMARK_CAPTURE(elementwise, log_f32, Function::Log, F32, F32);
BENCHMARK_CAPTURE(elementwise, less_f32, Function::Lt, F32, I1);
BENCHMARK_CAPTURE(elementwise, f32_to_bf16, Function::Convert, F32, BF16);
BENCHMARK_CAPTURE(elementwise, f32_to_i32, Function::Convert, F32, I32);
BENCHMARK_CAPTURE(elementwise, i32_to_f32, Function::Convert, I32, F32);

void subtractColumn(benchmark::State &state) {
  Array rows = sample(F32, tile);
  measure(state, rows.elementCount(), Opcode::Elementwise, {.function = Function::Sub},
          {rows, sample(F32, {tile[0], 1})}, Array(F32, tile));
}
BENCHMARK(subtractColumn);

void sum(benchmark::State &state, const Extents &shape, const Extents &kept) {
  Array input = sample(F32, shape);
  measure(state, input.elementCount(), Opcode::Reduce, {.function = Function::Add}, {input},
          Array(F32, kept));
}
BENCHMARK_CAPTURE(sum, long_rows, tile, {tile[0], 1});
BENCHMARK_CAPTURE(sum, short_rows, {128, 128}, {128, 1});
BENCHMARK_CAPTURE(sum, columns, {64, 256}, {1, 256});

void transpose(benchmark::State &state) {
  Array square = sample(F16, {128, 128});
  measure(state, square.elementCount(), Opcode::Move, {}, {square.strided(0, {128, 128}, {1, 128})},
          Array(F16, {128, 128}));
}
BENCHMARK(transpose);

/// Tile after tile of a matrix that is too large for the host's caches.
void nd2nz(benchmark::State &state) {
  Array matrix(F16, {4096, 4096});
  Array fractal(F16, {16, 16, 16, 16});
  int64_t next = 0;
  for ([[maybe_unused]] auto iteration : state) {
    int64_t corner = next % 16 * 256 * 4096 + next / 16 % 16 * 256;
    compute(Opcode::Nd2Nz, {}, {matrix.strided(corner, {256, 256}, {4096, 1})}, {fractal});
    ++next;
  }
  state.SetItemsProcessed(state.iterations() * fractal.elementCount());
}
BENCHMARK(nd2nz);

/// An item is a multiplication or an addition, here and in `eigenGemm`.
void mmad(benchmark::State &state) {
  int64_t m = state.range(0), k = state.range(1), n = state.range(2);
  auto fractal = [](DType type, int64_t rows, int64_t columns) {
    return sample(type, {columns / 16, rows / 16, 16, 16});
  };
  measure(state, 2 * m * k * n, Opcode::Mmad, {},
          {fractal(F16, m, k), fractal(F16, k, n), integer(0), integer(m), integer(k), integer(n)},
          fractal(F32, m, n));
}
BENCHMARK(mmad)->Args({128, 256, 256})->Args({128, 64, 256})->Args({16, 256, 256});

/// Eigen alone, in its best build for this host: what ratios.py holds a simulated matmul against.
void eigenGemm(benchmark::State &state, int64_t batch, int64_t m, int64_t k, int64_t n) {
  std::vector<float> a(batch * m * k, 0.5F), b(batch * k * n, 0.5F), c(batch * m * n);
  const auto multiply = functional::bestBuild(yardstick::multiplyBaseline, yardstick::multiplyAvx2,
                                              yardstick::multiplyAvx512);
  for ([[maybe_unused]] auto iteration : state)
    for (int64_t i = 0; i < batch; ++i)
      multiply({&a[i * m * k], &b[i * k * n], &c[i * m * n], m, k, n});
  state.SetItemsProcessed(state.iterations() * 2 * batch * m * k * n);
}
BENCHMARK_CAPTURE(eigenGemm, tile, 1, 128, 256, 256);
BENCHMARK_CAPTURE(eigenGemm, matmul, 1, 4096, 4096, 4096);
BENCHMARK_CAPTURE(eigenGemm, matmul_batched, 64, 512, 128, 512);
BENCHMARK_CAPTURE(eigenGemm, matmul_int8, 1, 2048, 2048, 2048);
BENCHMARK_CAPTURE(eigenGemm, matmul_ragged, 1, 1000, 333, 777);
BENCHMARK_CAPTURE(eigenGemm, matmul_thin, 1, 16, 4096, 11008);

} // namespace
} // namespace foothill
