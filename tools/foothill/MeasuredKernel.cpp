#include "tools/foothill/MeasuredKernel.h"

#include "compiler/Support/Halves.h"
#include "models/fit/Parameters.h"
#include "runtime/HostMemory.h"
#include "simulator/report/Text.h"
#include "tools/foothill/Source.h"

#include <iomanip>
#include <sstream>

namespace foothill::cli {
namespace {

namespace fs = std::filesystem;

/// A pipe that is busy for less of the kernel than this says more of the profiler than of the chip.
constexpr double leastPipeShare = 0.2;

} // namespace

std::optional<fs::path> findKernel(const fit::Measurement &measurement, const std::string &folder) {
  fs::path place =
      folder.empty() ? fs::path(measurement.location.file).parent_path() : fs::path(folder);
  llvm::StringRef name = kernelName(measurement.kernel);
  for (const std::string &file :
       {measurement.kernel + ".mlir", name.str() + ".mlir", name.str() + ".o", measurement.kernel})
    if (std::error_code ignored;
        fs::path(file).has_extension() && fs::is_regular_file(place / file, ignored))
      return place / file;
  return std::nullopt;
}

MeasuredKernel::MeasuredKernel(const fit::Measurement &measurement, const fs::path &file,
                               const std::string &chip, unsigned clockMHz)
    : measurement(measurement), file(file) {
  Options asWritten{.command = Command::Check, .file = file, .target = chip};
  Source source(asWritten);
  program = source.compileToProgram();
  target = source.target();
  if (clockMHz != 0)
    target.clockMHz = clockMHz;
  bind();
}

void MeasuredKernel::bind() {
  // A profiler lists the shapes of the input tensors, in their order.
  llvm::StringRef shapes = measurement.shapes;
  for (auto [index, parameter] : llvm::enumerate(program.parameters)) {
    if (!parameter.isBuffer || shapes.empty())
      continue;
    std::string shape = shapes.split(';').first.str();
    shapes = shapes.split(';').second;
    std::ranges::replace(shape, ',', 'x');
    if (!shape.empty() && llvm::is_contained(parameter.shape, dynamicExtent))
      specs[index] = "random:" + shape;
  }
  std::istringstream words(measurement.arguments);
  for (std::string word; words >> std::quoted(word);) {
    auto [index, value] = splitAssignment(program, word);
    specs[index] = value.ends_with(".npy") ? (file.parent_path() / value).string() : value;
  }
  // A made-up size or trip count would be fitted as if it were the chip's speed.
  BoundArguments bound = bindArguments(program, specs, {.fillRandom = false});
  for (auto [index, parameter] : llvm::enumerate(program.parameters))
    if (llvm::is_contained(bound.defaultSized, index) ||
        (!parameter.isBuffer && !isFloat(parameter.type) && !specs.contains(index)))
      throw InputError(concat("argument ", index, " of ", file.filename().string(),
                              " may change its time; give it in a column 'arguments', as in ",
                              index, parameter.isBuffer ? "=random:4x8" : "=64"));
}

Timing MeasuredKernel::simulate(const fit::Slowdowns &slowdowns) {
  ++simulations;
  Target slowed = target;
  slowed.costs = std::make_shared<CostParameters>(fit::slowed(*target.costs, slowdowns));
  bool needsValues = readsDataIntoRegisters(program);
  uint64_t hostBytes = needsValues ? availableHostBytes() : UINT64_MAX;
  BoundArguments bound =
      bindArguments(program, specs, {.fillRandom = needsValues, .hostBytes = hostBytes});
  Grid grid = measurement.blocks == 0 ? Grid{} : Grid{measurement.blocks, 1, 1};
  Report report = launch(program, slowed, bound.values, grid,
                         {.values = false, .check = false, .warm = measurement.warm}, hostBytes)
                      .report;
  if (report.hasErrors() || report.timing->cycles == 0)
    throw InputError(file.string() + " does not run to its end; `foothill check` shows why");
  return *report.timing;
}

fit::Times MeasuredKernel::timesOf(const Timing &timing) const {
  fit::Times times{timing.timeUs};
  for (size_t pipe : pipes) {
    const PipeTotals &totals = timing.pipes[pipe];
    times.push_back(std::max<double>(totals.busyCycles, 1) / totals.cores / target.clockMHz);
  }
  return times;
}

fit::Experiment MeasuredKernel::experiment() {
  Timing first = simulate({});
  fit::Times measured{measurement.timeUs};
  for (size_t pipe = 0; pipe < pipeCount; ++pipe) {
    unsigned cores = first.pipes[pipe].cores;
    bool isComparable = cores > 0 && (!measurement.pipesAreByBlock || measurement.blocks <= cores);
    if (isComparable && measurement.pipeUs[pipe] >= leastPipeShare * measurement.timeUs) {
      pipes.push_back(pipe);
      measured.push_back(measurement.pipeUs[pipe]);
    }
  }
  return {measured, [this, first](const fit::Slowdowns &slowdowns) {
            bool isBase = llvm::all_of(slowdowns, [](double each) { return each == 0; });
            return timesOf(isBase ? first : simulate(slowdowns));
          }};
}

} // namespace foothill::cli
