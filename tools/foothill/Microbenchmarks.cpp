#include "tools/foothill/Microbenchmarks.h"

#include "models/CostParameters.h"
#include "models/Error.h"
#include "simulator/report/Text.h"
#include "tools/foothill/LoopKernel.h"
#include "tools/foothill/OutputFiles.h"

#include <iostream>
#include <map>

namespace foothill::cli {
namespace {

using Window = LoopKernel::Window;
using enum CoreKind;

constexpr char instructions[] = R"(# Microbenchmarks for `foothill calibrate`

**These kernels have not been run on a device**, and nor have the commands below. They have run only
on Foothill's simulator. Try one by hand before you script the rest.

Each is final HIVM with its own addresses and flags, and spends most of its time on the cost that it
is named after. They compute nothing of use, and read memory that nothing has written.

1. Compile each file, and let the compiler add no synchronisation:

       bishengir-compile NAME.mlir -o NAME.o --enable-hivm-compile \
           --disable-hivm-auto-inject-sync --disable-auto-inject-block-sync

2. Launch the function NAME with the `blocks` in `suite.csv`. Its argument is one device buffer of
   `buffer_bytes`. The mixed kernels, `sync_cross_flag_cycles_*`, take the FFTS address before it.

3. Profile each launch on an idle device, three times or more:

       msprof op --output=profiles ./your-launcher NAME

   `msprof op` clears L2 first, which the kernels named `miss` rely on. If you use plain `msprof`,
   give each launch a fresh buffer, and add `--cache cold` below.

4. Fit the target that you wrote this suite for:

       foothill calibrate profiles --kernels . --target TARGET -o my-chip.toml

   Or fill in `time_us` in `suite.csv`, with a row for each run, and pass that for `profiles`.
)";

/// Writes each benchmark in several lengths, so that one bad measurement can be outvoted.
class Suite {
public:
  Suite(const std::filesystem::path &folder, const Target &target)
      : folder(folder), target(target), costs(*target.costs), files({}) {}

  void write() {
    if (std::error_code ignored; std::filesystem::exists(folder / "suite.csv", ignored))
      throw InputError("there is a suite here, which may hold your times; choose another folder",
                       {folder / "suite.csv"});
    files.makeFolder(folder);
    for (length = 2; length <= 5; ++length) {
      launches();
      scalarUnit();
      vectorUnit();
      transfers();
      cubeUnit();
      wholeChip();
      crossFlags();
    }
    files.open(folder / "README.md") << instructions;
    files.open(folder / "suite.csv") << list;
    files.commit();
    std::cout << "Wrote " << counted(count, "kernel") << " for " << target.name
              << ". They have not been run on a device; see " << (folder / "README.md").string()
              << ".\n";
  }

private:
  void add(const std::string &key, const LoopKernel &kernel, const LoopKernel *other = nullptr) {
    std::string name = concat(key, "_", ++counts[key]);
    std::ranges::replace(name, '.', '_');
    files.open(folder / (name + ".mlir"))
        << "// Isolates " << key << ". It has not been run on a device.\n"
        << kernel.text(name, other) << (other ? other->text(name, true) : "");
    list += concat(name, ",", kernel.blocks, ",", 2 * kernel.elements, ",\n");
    ++count;
  }

  /// Keeps the vector unit busy for 128 repeats in each trip.
  static LoopKernel busy(const char *op, int64_t trips, int64_t blocks = 1) {
    LoopKernel k(Vector, trips, blocks);
    LoopKernel::Value tile = k.local("ub", 0, {8192}, "f32");
    k.op(op, {tile}, tile);
    return k;
  }

  void launches() {
    add("launch.cycles", LoopKernel(length % 2 == 0 ? Vector : Cube, 0));
    add("launch.vector_block_cycles", LoopKernel(Vector, 0, 200 * length));
    add("launch.cube_block_cycles", LoopKernel(Cube, 0, 100 * length));
    // Each block takes just long enough that the scheduler keeps ahead of the cores.
    double work = 1.4 * target.vectorCores * costs.vectorBlockCycles - costs.nextBlockCycles;
    add("launch.next_block_cycles",
        busy("vabs", std::max(1.0, work / 128), target.vectorCores * 2 * (length + 2)));
  }

  void scalarUnit() {
    LoopKernel steps(Vector, 500 * length);
    LoopKernel::Value word = steps.local("ub", 0, {8}, "i64");
    steps.line("%s0 = arith.index_cast %trip : index to i64");
    for (int i = 0; i < 64; ++i)
      steps.line(concat("%s", i + 1, " = arith.", i % 2 == 0 ? "addi" : "xori", " %s", i, ", %s",
                        i / 2, " : i64"));
    steps.line(concat("memref.store %s64, ", word.name, "[%zero] : ", word.type));
    add("scalar.step_cycles", steps);

    LoopKernel accesses(Vector, 100 * length);
    word = accesses.local("ub", 0, {8}, "i64");
    for (int i = 0; i < 8; ++i)
      accesses.line(concat("memref.store %number, ", word.name, "[", accesses.constant(i).name,
                           "] : ", word.type));
    add("scalar.access_cycles", accesses);

    LoopKernel flags(Vector, 250 * length);
    flags.order(Pipe::V, Pipe::MTE3);
    flags.order(Pipe::MTE3, Pipe::V);
    add("sync.flag_cycles", flags);
  }

  void vectorUnit() {
    add("vector.repeat_cycles", busy("vabs", 100 * length));
    add("vector.slow_lanes", busy("vexp", 100 * length));

    LoopKernel chain(Vector, 500 * length);
    LoopKernel::Value tile = chain.local("ub", 0, {384}, "f32");
    chain.op("vabs", {tile}, tile);
    chain.barrier(Pipe::V);
    add("vector.latency", chain);

    LoopKernel sums(Vector, 20 * length);
    sums.op("vreduce <sum>", {sums.local("ub", 0, {256, 64}, "f32")},
            sums.local("ub", 1 << 16, {256, 1}, "f32"), "reduce_dims = [1]");
    add("vector.reduce_cycles", sums);
  }

  /// On a cube core, a load rearranges its matrix into fractals.
  static LoopKernel loads(CoreKind core, int64_t trips, const Window &window, int64_t blocks = 1) {
    LoopKernel k(core, trips, blocks);
    if (core == Cube)
      k.op("nd2nz {dst_continuous}", {k.global(window)},
           k.fractal("cbuf", 0, window.rows, window.columns));
    else
      k.op("load", {k.global(window)}, k.local("ub", 0, {window.rows, window.columns}));
    return k;
  }

  static LoopKernel stores(int64_t trips, const Window &window, int64_t blocks = 1) {
    LoopKernel k(Vector, trips, blocks);
    k.op("store", {k.local("ub", 0, {window.rows, window.columns})}, k.global(window));
    return k;
  }

  static LoopKernel oneAtATime(LoopKernel k, Pipe pipe) {
    k.barrier(pipe);
    return k;
  }

  void transfers() {
    int64_t trips = 100 * length;
    add("dma.instruction_cycles", loads(Vector, 5 * trips, {}));
    add("dma.hit_latency", oneAtATime(loads(Vector, trips, {}), Pipe::MTE2));
    add("dma.miss_latency", oneAtATime(loads(Vector, trips, {.perTrip = 2048}), Pipe::MTE2));
    add("dma.write_latency", oneAtATime(stores(trips, {}), Pipe::MTE3));

    // Rows of one block cost a request each, and next to nothing at the port.
    Window shortRows{128, 16, 256};
    add("dma.hit_request_cycles", loads(Vector, trips, shortRows));
    shortRows.perTrip = 128 * 256;
    add("dma.vector_miss_request_cycles", loads(Vector, trips / 4, shortRows));
    add("dma.cube_miss_request_cycles", loads(Cube, trips / 4, shortRows));

    const Window tile{64, 256};
    add("port.gm_to_ub", loads(Vector, trips, tile));
    add("port.nd2nz", loads(Cube, trips, tile));
    add("port.to_gm", stores(trips, tile));
    LoopKernel drain(Cube, trips);
    drain.op("fixpipe {enable_nz2nd, pre_quant = #hivm.fixpipe_pre_quant_mode<F322F16>}",
             {drain.fractal("cc", 0, 64, 256, "f32")}, drain.global(tile));
    add("port.from_l0c", drain);
  }

  LoopKernel products(int64_t m, int64_t n, const std::string &element, int64_t depth = 256) const {
    LoopKernel k(Cube, 6400 / depth * length);
    k.op("mmadL1",
         {k.fractal("cbuf", 0, m, depth, element), k.fractal("cbuf", 1 << 18, depth, n, element),
          k.constant(1, "i1"), k.constant(m), k.constant(depth), k.constant(n)},
         k.fractal("cc", 0, m, n, element == "i8" ? "i32" : "f32"));
    return k;
  }

  void cubeUnit() {
    add("cube.depth_8_bit", products(128, 256, "i8"));
    add("cube.depth_16_bit", products(256, 128, "f16"));
    add("cube.depth_f32", products(256, 128, "f32"));
    add("port.l1_to_l0a", products(256, 16, "f16"));
    add("port.l1_to_l0b", products(16, 256, "f16"));
    // The smallest product behind which its loads still hide.
    add("cube.latency", oneAtATime(products(80, 64, "f32", 16), Pipe::M));

    LoopKernel keep(Cube, 500 * length);
    keep.op("fixpipe {pre_quant = #hivm.fixpipe_pre_quant_mode<F322F16>}",
            {keep.fractal("cc", 0, 16, 16, "f32")}, keep.fractal("cbuf", 0, 16, 16));
    add("dma.on_chip_latency", oneAtATime(keep, Pipe::FIX));
  }

  void wholeChip() {
    constexpr int64_t piece = 32768;
    int64_t cores = target.vectorCores;
    auto streaming = [](int64_t size, int64_t trips) {
      return Window{1, size, 0, size, size * trips};
    };
    int64_t tripsToFillL2 = target.l2Bytes / (2 * piece * cores) + 1;
    int64_t reads = tripsToFillL2 * length / 8 + 1, writes = tripsToFillL2 * (length + 6) / 4;
    add("memory_write_cost", stores(writes, streaming(piece, writes), cores));
    add("l2_gb_per_s", loads(Vector, 10 * length, {1, piece, 0, 0, piece}, cores));
    // A dearer miss lightens the load that makes it dear, so the costs of load, and the rate
    // that it is a share of, take more measurements.
    int64_t few = 10 * length, sparse = 128 * 256;
    for (int64_t step = 0; step < 3; ++step) {
      add("memory_gb_per_s", loads(Vector, reads + step, streaming(piece, reads + step), cores));
      add("dma.loaded_latency",
          oneAtATime(loads(Vector, few, streaming(6144 + 2048 * step, few), cores), Pipe::MTE2));
      add("dma.loaded_row_cycles", loads(Cube, few, {128, 16, 256, sparse, few * sparse},
                                         std::max<int64_t>(1, target.cubeCores - 2 * step)));
    }
    add("dma.same_line_share", loads(Vector, 20 * length, {128, 16, 256}, cores));
    add("port.shared_page", loads(Vector, 100 * length, {1, 4096}, cores));
  }

  void crossFlags() {
    LoopKernel cube(Cube, 25 * length), vector(Vector, 25 * length);
    cube.line("hivm.hir.sync_block_set[<CUBE>, <PIPE_FIX>, <PIPE_S>] flag = 0");
    vector.line("hivm.hir.sync_block_wait[<VECTOR>, <PIPE_FIX>, <PIPE_S>] flag = 0");
    vector.line("hivm.hir.sync_block_set[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 1");
    cube.line("hivm.hir.sync_block_wait[<CUBE>, <PIPE_MTE3>, <PIPE_S>] flag = 1");
    add("sync.cross_flag_cycles", cube, &vector);
  }

  std::filesystem::path folder;
  const Target &target;
  const CostParameters &costs;
  OutputFiles files;
  std::string list = "kernel,blocks,buffer_bytes,time_us\n";
  std::map<std::string, unsigned> counts; ///< Of kernels, by key.
  unsigned count = 0;
  int64_t length = 0;
};

} // namespace

void writeMicrobenchmarks(const std::string &folder, const Target &target) {
  Suite(folder, target).write();
}

} // namespace foothill::cli
