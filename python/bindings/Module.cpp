// foothill._core: the runtime and the simulator for Python. It holds no LLVM, so it can share a
// process with Triton's or torch-mlir's. _core.pyi describes it.

#include "runtime/Arguments.h"
#include "runtime/HostMemory.h"
#include "runtime/Launch.h"
#include "simulator/profile/Page.h"
#include "simulator/profile/Trace.h"
#include "simulator/program/Assembly.h"
#include "simulator/program/ProgramFile.h"
#include "simulator/report/Files.h"
#include "simulator/report/Terminal.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <mutex>
#include <set>
#include <sstream>

namespace nb = nanobind;
using namespace foothill;

namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds betweenSignalChecks(50);

/// The address, type and shape of a dense tensor, and whether it may be written.
using Borrowed = std::tuple<uintptr_t, std::string, Shape, bool>;
/// A number is given as its text.
using Argument = std::variant<std::string, Borrowed>;

template <typename Enum>
Enum named(const std::string &name) {
  if (std::optional<Enum> value = parseEnum<Enum>(name))
    return *value;
  throw InputError("unknown name '" + name + "'");
}

/// File names and printed text need not be valid UTF-8.
template <typename Print>
nb::object printed(const Print &print) {
  std::ostringstream out;
  print(out);
  std::string_view text = out.view();
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), text.size(), "replace"));
}

void raiseIfSignalled() {
  nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0)
    throw nb::python_error();
}

/// Runs without the GIL, and lets Python's signal handlers run now and then.
LaunchResult launchInterruptibly(const Program &program, const Target &target,
                                 const std::vector<Tensor> &arguments, const Grid &grid,
                                 SimulationOptions options) {
  nb::gil_scoped_release released;
  // SystemC takes one run at a time. Waiting for it here, and not inside, leaves room for Ctrl-C.
  static std::timed_mutex timingModel;
  std::unique_lock turn(timingModel, std::defer_lock);
  while (options.timing && !turn.try_lock_for(betweenSignalChecks))
    raiseIfSignalled();

  Clock::time_point nextCheck = Clock::now() + betweenSignalChecks;
  options.progress = [&](uint64_t, uint64_t, uint64_t) {
    if (Clock::now() < nextCheck)
      return;
    raiseIfSignalled();
    nextCheck = Clock::now() + betweenSignalChecks;
  };
  bool needsValues = options.values || readsDataIntoRegisters(program);
  return launch(program, target, arguments, grid, options,
                needsValues ? availableHostBytes() : UINT64_MAX);
}

nb::tuple exportResult(const Tensor &tensor) {
  nb::capsule owner(new Tensor(tensor),
                    [](void *held) noexcept { delete static_cast<Tensor *>(held); });
  nb::ndarray<nb::numpy, uint8_t> bytes(tensor.data(), {tensor.bytes()}, owner);
  return nb::make_tuple(bytes, std::string(nameOf(tensor.type)), tensor.shape);
}

nb::tuple run(const Program &program, const Target &target, const std::vector<Argument> &arguments,
              const Grid &grid, SimulationOptions options, bool wantsTrace,
              const std::optional<std::tuple<std::string, nb::bytes>> &pageSource) {
  requireArgumentCount(program, arguments.size());
  std::vector<Tensor> values;
  for (const Argument &argument : arguments) {
    if (const auto *number = std::get_if<std::string>(&argument)) {
      values.push_back(numberArgument(program, values.size(), *number));
      continue;
    }
    const auto &[address, type, shape, writable] = std::get<Borrowed>(argument);
    values.push_back(acceptArgument(
        program, values.size(),
        Tensor::borrow(named<DType>(type), shape, reinterpret_cast<void *>(address), !writable)));
  }
  std::ostringstream trace, page;
  std::optional<profile::Trace> tracer;
  std::optional<profile::Recording> recording;
  if (wantsTrace)
    options.observers.push_back(&tracer.emplace(trace, program, target));
  if (pageSource)
    options.observers.push_back(&recording.emplace(program, target));
  LaunchResult launched = launchInterruptibly(program, target, values, grid, std::move(options));
  if (tracer)
    tracer->finish();
  if (recording) {
    const auto &[file, text] = *pageSource;
    profile::writePage(page, *recording, launched.report, {file, {text.c_str(), text.size()}});
  }

  const Report &report = launched.report;
  nb::list findings;
  for (const Finding &finding : report.findings)
    findings.append(printed([&](std::ostream &out) { printFinding(out, finding); }));
  nb::list results;
  for (const Tensor &result : launched.results)
    results.append(exportResult(result));
  return nb::make_tuple(printed([&](std::ostream &out) { writeJson(out, report); }), findings,
                        printed([&](std::ostream &out) { printSummary(out, report); }), results,
                        nb::bytes(trace.view().data(), trace.view().size()),
                        nb::bytes(page.view().data(), page.view().size()));
}

/// Keeps the producer's memory alive.
struct Imported {
  nb::ndarray<nb::ro> array;
  bool writable = true;
};

Imported importCapsule(nb::handle capsule) {
  if (nb::ndarray<> array; nb::try_cast(capsule, array, /*convert=*/false))
    return {nb::ndarray<nb::ro>(array)};
  if (nb::ndarray<nb::ro> array; nb::try_cast(capsule, array, /*convert=*/false))
    return {array, false};
  throw nb::type_error("this is not a DLPack capsule that can still be used");
}

void bindImported(nb::module_ &module) {
  nb::class_<Imported>(module, "Imported")
      .def("__init__",
           [](Imported *self, nb::handle capsule) { new (self) Imported(importCapsule(capsule)); })
      .def_ro("writable", &Imported::writable)
      .def("describe", [](const Imported &self) {
        const nb::ndarray<nb::ro> &array = self.array;
        nb::dlpack::dtype type = array.dtype();
        return nb::make_tuple(reinterpret_cast<uintptr_t>(array.data()), array.device_type(),
                              nb::make_tuple(type.code, type.bits, type.lanes),
                              Shape(array.shape_ptr(), array.shape_ptr() + array.ndim()),
                              Shape(array.stride_ptr(), array.stride_ptr() + array.ndim()));
      });
}

/// By the name of each kernel: its cores, and the lines that its vector and cube work comes from.
nb::dict describeKernels(const Program &program) {
  nb::dict described;
  for (const Kernel &kernel : program.kernels) {
    std::set<std::tuple<std::string, unsigned>> computing, moving;
    for (uint32_t index : {kernel.cube, kernel.vector}) {
      if (index == noIndex)
        continue;
      for (const Instruction &instruction : program.routines[index].code) {
        if (instruction.origin == noIndex || instruction.outputs.empty() ||
            !instruction.outputs[0].isView())
          continue;
        const SourceLocation &place = program.origins[instruction.origin].location;
        (instruction.opcode == Opcode::Move ? moving : computing).emplace(place.file, place.line);
      }
    }
    nb::list lines;
    for (const auto &[file, line] : computing.empty() ? moving : computing)
      lines.append(nb::make_tuple(printed([&](std::ostream &out) { out << file; }), line));
    const char *cores = kernel.cube == noIndex ? "vector" : "cube";
    described[kernel.name.c_str()] =
        nb::make_tuple(kernel.cube != noIndex && kernel.vector != noIndex ? "mixed" : cores, lines);
  }
  return described;
}

void bindProgram(nb::module_ &module) {
  nb::class_<Program>(module, "Program")
      .def("__init__",
           [](Program *self, const nb::bytes &bytes, const std::string &file) {
             new (self) Program(deserializeProgram({bytes.c_str(), bytes.size()}, file));
           })
      .def_static(
          "is_file",
          [](const nb::bytes &bytes) { return isProgramFile({bytes.c_str(), bytes.size()}); })
      .def_ro("name", &Program::name)
      .def_ro("target", &Program::target)
      .def("parameters",
           [](const Program &program) {
             nb::list rows;
             for (const Parameter &each : program.parameters)
               rows.append(nb::make_tuple(each.name, std::string(nameOf(each.type)), each.shape,
                                          each.isBuffer, each.isPointer));
             return rows;
           })
      .def("kernels", &describeKernels)
      .def("describe_argument", &describeArgument)
      .def("assembly", [](const Program &program) {
        return printed([&](std::ostream &out) { printAssembly(out, program); });
      });
}

void bindTarget(nb::module_ &module) {
  nb::class_<Target>(module, "Target")
      .def("__init__",
           [](Target *self, const std::string &name) { new (self) Target(loadTarget(name)); })
      .def_ro("name", &Target::name)
      .def_ro("cube_cores", &Target::cubeCores)
      .def_ro("vector_cores", &Target::vectorCores)
      .def_ro("l2_bytes", &Target::l2Bytes)
      .def_prop_ro("gm_bytes", [](const Target &target) { return target.memory(Space::GM).bytes; });
  module.def("describe_target", &describeTarget);
  module.def("target_names", &builtInTargetNames);
  module.attr("default_target") = std::string(defaultTargetName);
}

void bindOptions(nb::module_ &module) {
  nb::class_<SimulationOptions>(module, "Options")
      .def(nb::init<>())
      .def_rw("values", &SimulationOptions::values)
      .def_rw("check", &SimulationOptions::check)
      .def_rw("timing", &SimulationOptions::timing)
      .def_rw("redundant_sync", &SimulationOptions::warnRedundantSync)
      .def_rw("seed", &SimulationOptions::seed)
      .def_rw("threads", &SimulationOptions::threads)
      .def_rw("max_instructions", &SimulationOptions::maxInstructions)
      .def("set_schedule", [](SimulationOptions &options, const std::string &name) {
        options.schedule = named<Schedule>(name);
      });
}

} // namespace

NB_MODULE(_core, module) {
  nb::set_leak_warnings(false);
  module.attr("version") = FOOTHILL_VERSION;
  [[maybe_unused]] nb::exception<InputError> inputError(module, "InputError");
  bindImported(module);
  bindProgram(module);
  bindTarget(module);
  bindOptions(module);
  module.def("run", &run, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none());
}
