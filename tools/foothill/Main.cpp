#include "runtime/HostMemory.h"
#include "tools/compat/Compile.h"
#include "tools/foothill-opt/Opt.h"
#include "tools/foothill/Commands.h"
#include "tools/foothill/OutOfMemory.h"
#include "tools/foothill/Python.h"

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <iostream>

using namespace foothill::cli;

namespace {

/// Ahead of the shared libraries' constructors, as SystemC's take megabytes of the heap.
[[gnu::used, gnu::section(".preinit_array")]] void (*const beforeLibraries)() = foothill::tuneHeap;

ExitStatus dispatch(const Options &options) {
  try {
    if (options.command == Command::Compile)
      return compileCommand(options);
    if (options.command == Command::Diff)
      return diffCommand(options);
    if (options.command == Command::Ops)
      return opsCommand();
    if (options.command == Command::Calibrate)
      return calibrateCommand(options);
    if (options.command == Command::Vf)
      return vfCommand(options);
    return options.command == Command::Targets ? targetsCommand(options) : runCommand(options);
  } catch (const Diagnosed &diagnosed) {
    return diagnosed.status;
  } catch (const foothill::InputError &error) {
    std::cerr << error.what() << '\n';
  } catch (const std::system_error &error) {
    std::cerr << "error: " << error.what() << '\n';
  }
  return BadInput;
}

bool flushOutput() {
  if ((std::fflush(stdout) == 0 && !std::ferror(stdout)) || errno == EPIPE)
    return true;
  std::cerr << "standard output: error: cannot write it\n";
  return false;
}

} // namespace

int main(int argc, char **argv) {
  if (argc > 1 && (argv[1] == std::string_view("python") || argv[1] == std::string_view("tune")))
    return becomePython(argv + 1);
  // A reader that leaves early, as `head` does, must not keep the files from being written.
  std::signal(SIGPIPE, SIG_IGN);
  exitWhenOutOfMemory();
  // All the tools are this one program, as each copy of MLIR would take 100 MB.
  std::filesystem::path name = std::filesystem::path(argc > 0 ? argv[0] : "").filename();
  if (name == "foothill-opt" || name == "bishengir-opt")
    return optMain(argc, argv);
  if (name == "bishengir-compile")
    return vendorCompileMain(argc, argv);
  std::variant<Options, ExitStatus> parsed = parseCommandLine(argc, argv);
  const auto *options = std::get_if<Options>(&parsed);
  const ExitStatus status = options ? dispatch(*options) : std::get<ExitStatus>(parsed);
  return status == BadInput || flushOutput() ? status : BadInput;
}
