#include "foothill/foothill.h"

#include "api/c/RunCompiler.h"
#include "runtime/Arguments.h"
#include "runtime/HostMemory.h"
#include "runtime/Launch.h"
#include "simulator/program/ProgramFile.h"
#include "simulator/report/Files.h"
#include "simulator/report/Terminal.h"
#include "simulator/report/Text.h"

#include <algorithm>
#include <sstream>
#include <thread>

using namespace foothill;

struct foothill_kernel {
  Program program;
  Target target;
  std::vector<foothill_parameter> parameters;
};

struct foothill_run {
  LaunchResult launched;
  std::vector<foothill_tensor> results;
  std::string prints;
  std::string findings;
  std::string summary;
  std::string json;
};

namespace {

/// By foothill_dtype, whose numbers may never change.
constexpr DType dtypes[] = {DType::I1,     DType::I8,  DType::I16,  DType::I32, DType::I64,
                            DType::U8,     DType::U16, DType::U32,  DType::U64, DType::F8E4M3,
                            DType::F8E5M2, DType::F16, DType::BF16, DType::F32, DType::F64};
static_assert(std::size(dtypes) == enumCount<DType>);

foothill_dtype exported(DType type) {
  return static_cast<foothill_dtype>(std::ranges::find(dtypes, type) - dtypes);
}

thread_local std::string lastError;

/// No exception may reach C.
template <typename Body>
foothill_status guarded(const Body &body) {
  try {
    return body();
  } catch (const std::bad_alloc &) {
    lastError = "error: this host has too little memory";
  } catch (const std::exception &error) {
    lastError = error.what();
  }
  return FOOTHILL_BAD_INPUT;
}

void require(bool holds, const std::string &message) {
  if (!holds)
    throw InputError(message);
}

foothill_kernel *load(std::string_view bytes, const std::string &file, const char *target) {
  require(isProgramFile(bytes), "this is not a Program that `foothill compile` wrote");
  auto kernel = std::make_unique<foothill_kernel>();
  kernel->program = deserializeProgram(bytes, file);
  kernel->target = loadTarget(target ? target : kernel->program.target);
  for (const Parameter &each : kernel->program.parameters) {
    foothill_parameter_kind kind = each.isBuffer ? FOOTHILL_TENSOR : FOOTHILL_SCALAR;
    kernel->parameters.push_back({each.name.c_str(), each.isPointer ? FOOTHILL_POINTER : kind,
                                  exported(each.type), static_cast<int32_t>(each.shape.size()),
                                  each.shape.data()});
  }
  return kernel.release();
}

Tensor borrow(const Program &program, size_t index, const foothill_tensor &tensor) {
  require(foothill_dtype_size(tensor.dtype) != 0 && tensor.rank >= 0 && tensor.rank <= maxRank &&
              (tensor.shape || tensor.rank == 0),
          describeArgument(program, index) + " has no valid type, rank and shape");
  return acceptArgument(program, index,
                        Tensor::borrow(dtypes[tensor.dtype],
                                       {tensor.shape, tensor.shape + tensor.rank}, tensor.data));
}

Grid gridOf(const foothill_options &options) {
  Grid grid{options.grid[0], options.grid[1], options.grid[2]};
  if (grid == Grid{})
    return grid;
  int64_t room = INT32_MAX;
  for (int64_t &extent : grid) {
    require(extent >= 0 && extent <= room, "the grid is negative or too large");
    extent = std::max<int64_t>(extent, 1);
    room /= extent;
  }
  return grid;
}

SimulationOptions simulationOf(const foothill_options &options) {
  constexpr unsigned mostThreads = 1024;
  require(options.size == sizeof options, "the options do not start from FOOTHILL_OPTIONS_INIT");
  require((options.flags & ~(FOOTHILL_NO_CHECK | FOOTHILL_NO_TIMING)) == 0,
          "the options have an unknown flag");
  SimulationOptions simulation;
  simulation.check = (options.flags & FOOTHILL_NO_CHECK) == 0;
  simulation.timing = (options.flags & FOOTHILL_NO_TIMING) == 0;
  simulation.threads = std::clamp(
      options.threads ? options.threads : std::thread::hardware_concurrency(), 1U, mostThreads);
  if (options.max_instructions != 0)
    simulation.maxInstructions = options.max_instructions;
  return simulation;
}

std::unique_ptr<foothill_run> describe(LaunchResult launched) {
  auto run = std::make_unique<foothill_run>(foothill_run{std::move(launched)});
  for (const Tensor &result : run->launched.results)
    run->results.push_back({result.data(), exported(result.type),
                            static_cast<int32_t>(result.shape.size()), result.shape.data()});
  const Report &report = run->launched.report;
  for (const std::string &line : report.prints)
    run->prints += line + '\n';
  std::ostringstream findings, summary, json;
  for (const Finding &finding : report.findings)
    printFinding(findings, finding);
  printSummary(summary, report);
  writeJson(json, report);
  run->findings = findings.str();
  run->summary = summary.str();
  run->json = json.str();
  return run;
}

} // namespace

const char *foothill_version() { return FOOTHILL_VERSION; }

const char *foothill_last_error() { return lastError.c_str(); }

size_t foothill_dtype_size(foothill_dtype dtype) {
  return static_cast<size_t>(dtype) < std::size(dtypes) ? byteWidth(dtypes[dtype]) : 0;
}

foothill_status foothill_compile(const char *path, const char *const *flags,
                                 foothill_kernel **kernel) {
  return guarded([&] {
    require(path && kernel, "foothill_compile needs a path and a place for the kernel");
    *kernel = nullptr;
    std::vector<std::string> words = {"compile", "-o", "-"};
    for (const char *const *flag = flags; flag && *flag; ++flag)
      words.emplace_back(*flag);
    words.insert(words.end(), {"--", path});
    *kernel = load(api::runCompiler(words), path, nullptr);
    return FOOTHILL_OK;
  });
}

foothill_status foothill_load(const void *bytes, size_t size, const char *target,
                              foothill_kernel **kernel) {
  return guarded([&] {
    require(bytes && kernel, "foothill_load needs bytes and a place for the kernel");
    *kernel = nullptr;
    // The copy is aligned, which the caller's bytes need not be.
    *kernel = load(std::string(static_cast<const char *>(bytes), size), "", target);
    return FOOTHILL_OK;
  });
}

void foothill_kernel_free(foothill_kernel *kernel) { delete kernel; }

const char *foothill_kernel_name(const foothill_kernel *kernel) {
  return kernel->program.name.c_str();
}

const char *foothill_kernel_target(const foothill_kernel *kernel) {
  return kernel->target.name.c_str();
}

size_t foothill_kernel_parameter_count(const foothill_kernel *kernel) {
  return kernel->parameters.size();
}

const foothill_parameter *foothill_kernel_parameter(const foothill_kernel *kernel, size_t index) {
  return index < kernel->parameters.size() ? &kernel->parameters[index] : nullptr;
}

const char *foothill_kernel_slots(const foothill_kernel *kernel) {
  return kernel->program.launchSlots.c_str();
}

foothill_status foothill_launch(const foothill_kernel *kernel, const foothill_tensor *arguments,
                                size_t count, const foothill_options *options, foothill_run **run) {
  return guarded([&] {
    if (run)
      *run = nullptr;
    require(kernel && (arguments || count == 0), "foothill_launch needs a kernel and arguments");
    const foothill_options defaults = FOOTHILL_OPTIONS_INIT;
    const foothill_options &chosen = options ? *options : defaults;
    SimulationOptions simulation = simulationOf(chosen);
    requireArgumentCount(kernel->program, count);
    std::vector<Tensor> values(count);
    for (size_t index = 0; index < count; ++index)
      values[index] = borrow(kernel->program, index, arguments[index]);

    std::unique_ptr<foothill_run> done = describe(launch(
        kernel->program, kernel->target, values, gridOf(chosen), simulation, availableHostBytes()));
    bool hasErrors = done->launched.report.hasErrors();
    if (hasErrors)
      lastError = done->findings;
    if (run)
      *run = done.release();
    return hasErrors ? FOOTHILL_FOUND_ERROR : FOOTHILL_OK;
  });
}

void foothill_run_free(foothill_run *run) { delete run; }

size_t foothill_run_result_count(const foothill_run *run) { return run->results.size(); }

const foothill_tensor *foothill_run_result(const foothill_run *run, size_t index) {
  return index < run->results.size() ? &run->results[index] : nullptr;
}

uint64_t foothill_run_cycles(const foothill_run *run) {
  const std::optional<Timing> &timing = run->launched.report.timing;
  return timing ? timing->cycles : 0;
}

double foothill_run_time_us(const foothill_run *run) {
  const std::optional<Timing> &timing = run->launched.report.timing;
  return timing ? timing->timeUs : 0;
}

const char *foothill_run_prints(const foothill_run *run) { return run->prints.c_str(); }

const char *foothill_run_findings(const foothill_run *run) { return run->findings.c_str(); }

const char *foothill_run_summary(const foothill_run *run) { return run->summary.c_str(); }

const char *foothill_run_json(const foothill_run *run) { return run->json.c_str(); }
