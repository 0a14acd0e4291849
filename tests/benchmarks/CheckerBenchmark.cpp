// What checking adds to a run with values and timing, at one size and at ten times the tiles.
#include "tests/support/TestRun.h"

#include <benchmark/benchmark.h>

#include <ctime>

namespace foothill {
namespace {

using enum Pipe;
using Builder = std::function<Program(int64_t tiles)>;

constexpr int64_t blocks = 20;

/// Runs `body(tile, slot)` on each tile of this block, with a flag for each of two buffers.
void doubleBuffered(RoutineBuilder &core, int64_t tiles, Pipe last, Pipe first,
                    const std::function<void(const Operand &, const Operand &)> &body) {
  Operand block = core.blockIndex();
  for (int64_t id : {0, 1})
    core.setFlag(last, first, id);
  core.loop(0, tiles / blocks, [&](const Operand &index) {
    Operand slot = core.scalar(Function::And, index, 1);
    core.waitFlag(last, first, slot);
    body(core.scalar(Function::Add, core.scalar(Function::Mul, index, blocks), block), slot);
    core.setFlag(last, first, slot);
  });
  for (int64_t id : {0, 1})
    core.waitFlag(last, first, id);
}

/// One of two copies of a tile of at most 32 KiB.
Operand tileAt(RoutineBuilder &core, Space space, DType type, int64_t number, const Operand &slot,
               const std::vector<int64_t> &shape) {
  Operand position = core.scalar(Function::Add, slot, 2 * number);
  return core.local("%tile", space, type, core.scalar(Function::Mul, position, 32768), shape);
}

Builder add(int64_t length) {
  return [=](int64_t tiles) {
    ProgramBuilder program;
    for (const char *name : {"%x", "%y", "%sum"})
      program.buffer(name, DType::F16, {tiles, length});
    RoutineBuilder &core = program.vector();
    doubleBuffered(core, tiles, MTE3, MTE2, [&](const Operand &tile, const Operand &slot) {
      auto row = [&](unsigned index) {
        return core.slice(core.argument(index), {tile, 0}, {1, length});
      };
      Operand a = tileAt(core, Space::UB, DType::F16, 0, slot, {1, length});
      Operand b = tileAt(core, Space::UB, DType::F16, 1, slot, {1, length});
      core.move(row(0), a);
      core.move(row(1), b);
      core.sync(MTE2, V);
      core.elementwise(Function::Add, {a, b}, a);
      core.sync(V, MTE3);
      core.move(a, row(2));
    });
    return program.finish(blocks);
  };
}

Program transpose(int64_t tiles) {
  constexpr int64_t side = 128;
  ProgramBuilder program;
  unsigned x = program.buffer("%x", DType::F16, {tiles / blocks * side, blocks * side});
  unsigned y = program.buffer("%y", DType::F16, {blocks * side, tiles / blocks * side});
  RoutineBuilder &core = program.vector();
  doubleBuffered(core, tiles, MTE3, MTE2, [&](const Operand &tile, const Operand &slot) {
    Operand row = core.scalar(Function::Mul, core.scalar(Function::Div, tile, blocks), side);
    Operand column = core.scalar(Function::Mul, core.scalar(Function::Rem, tile, blocks), side);
    Operand a = tileAt(core, Space::UB, DType::F16, 0, slot, {side, side});
    Operand b = tileAt(core, Space::UB, DType::F16, 1, slot, {side, side});
    core.move(core.slice(core.argument(x), {row, column}, {side, side}), a);
    core.sync(MTE2, V);
    core.move(core.view(a, 0, {side, side}, {1, side}), b);
    core.sync(V, MTE3);
    core.move(b, core.slice(core.argument(y), {column, row}, {side, side}));
  });
  return program.finish(blocks);
}

Program columnSum(int64_t tiles) {
  constexpr int64_t rows = 256;
  constexpr int64_t columns = 16;
  ProgramBuilder program;
  unsigned x = program.buffer("%x", DType::F32, {tiles / blocks * rows, blocks * columns});
  unsigned y = program.buffer("%y", DType::F32, {1, blocks * columns});
  RoutineBuilder &core = program.vector();
  Operand part = core.local("%part", Space::UB, DType::F32, 65536, {1, columns});
  Operand total = core.local("%total", Space::UB, DType::F32, 65600, {1, columns});
  Operand column = core.scalar(Function::Mul, core.blockIndex(), columns);
  core.move(core.constantF32(0), total);
  doubleBuffered(core, tiles, V, MTE2, [&](const Operand &tile, const Operand &slot) {
    Operand row = core.scalar(Function::Mul, core.scalar(Function::Div, tile, blocks), rows);
    Operand a = tileAt(core, Space::UB, DType::F32, 0, slot, {rows, columns});
    core.move(core.slice(core.argument(x), {row, column}, {rows, columns}), a);
    core.sync(MTE2, V);
    core.barrier(V);
    core.emit(Opcode::Reduce, {a}, {part}, {.function = Function::Add});
    core.barrier(V);
    core.elementwise(Function::Add, {total, part}, total);
  });
  core.sync(V, MTE3);
  core.move(total, core.slice(core.argument(y), {0, column}, {1, columns}));
  return program.finish(blocks);
}

/// One 64 x 64 x 64 product for each tile of the result.
Program matmul(int64_t tiles) {
  constexpr int64_t side = 64;
  ProgramBuilder program;
  unsigned a = program.buffer("%a", DType::F16, {tiles / blocks * side, side});
  unsigned b = program.buffer("%b", DType::F16, {side, blocks * side});
  unsigned c = program.buffer("%c", DType::F32, {tiles / blocks * side, blocks * side});
  RoutineBuilder &core = program.cube();
  doubleBuffered(core, tiles, FIX, MTE2, [&](const Operand &tile, const Operand &slot) {
    Operand row = core.scalar(Function::Mul, core.scalar(Function::Div, tile, blocks), side);
    Operand column = core.scalar(Function::Mul, core.scalar(Function::Rem, tile, blocks), side);
    const std::vector<int64_t> fractal{4, 4, 16, 16};
    Operand left = tileAt(core, Space::L1, DType::F16, 0, slot, fractal);
    Operand right = tileAt(core, Space::L1, DType::F16, 1, slot, fractal);
    Operand product = tileAt(core, Space::L0C, DType::F32, 0, slot, fractal);
    core.emit(Opcode::Nd2Nz, {core.slice(core.argument(a), {row, 0}, {side, side})}, {left});
    core.emit(Opcode::Nd2Nz, {core.slice(core.argument(b), {0, column}, {side, side})}, {right});
    core.sync(MTE2, MTE1);
    core.mmad(left, right, product, 1, side, side, side);
    core.sync(M, FIX);
    core.emit(Opcode::Fixpipe, {product},
              {core.slice(core.argument(c), {row, column}, {side, side})});
  });
  return program.finish(blocks);
}

/// The CPU seconds of one run. Its output starts unwritten, as a result does.
double secondsOf(TestRun &test, const SimulationOptions &options, benchmark::State &state) {
  test.arguments.back() = test.memory.allocate(test.buffers.back().size()).address;
  const std::clock_t start = std::clock();
  test.run(options);
  const double seconds = double(std::clock() - start) / CLOCKS_PER_SEC;
  test.memory.release(test.arguments.back());
  if (!test.findings().empty())
    state.SkipWithError(test.text().c_str());
  return seconds;
}

void checking(benchmark::State &state, const Builder &build) {
  TestRun test(build(state.range(0)));
  std::array<double, 3> least;
  least.fill(std::numeric_limits<double>::infinity());
  const SimulationOptions modes[] = {{.check = false}, {}, {.values = false, .timing = false}};
  for ([[maybe_unused]] auto iteration : state)
    for (size_t mode = 0; mode < least.size(); ++mode)
      least[mode] = std::min(least[mode], secondsOf(test, modes[mode], state));
  state.counters["unchecked_ms"] = 1e3 * least[0];
  state.counters["added_percent"] = 100 * (least[1] / least[0] - 1);
  state.counters["check_alone_ns_per_tile"] = 1e9 * least[2] / state.range(0);
}

void sizes(benchmark::internal::Benchmark *benchmark, int64_t tiles) {
  benchmark->Arg(tiles)->Arg(10 * tiles)->Iterations(9)->Unit(benchmark::kMillisecond);
}
void largeTiles(benchmark::internal::Benchmark *benchmark) { sizes(benchmark, 400); }
void smallTiles(benchmark::internal::Benchmark *benchmark) { sizes(benchmark, 10'000); }

BENCHMARK_CAPTURE(checking, add, add(16384))->Apply(largeTiles);
BENCHMARK_CAPTURE(checking, addSmallTiles, add(128))->Apply(smallTiles);
BENCHMARK_CAPTURE(checking, transpose, transpose)->Apply(largeTiles);
BENCHMARK_CAPTURE(checking, columnSum, columnSum)->Apply(largeTiles);
BENCHMARK_CAPTURE(checking, matmul, matmul)->Apply(largeTiles);

} // namespace
} // namespace foothill
