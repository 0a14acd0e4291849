// The command line. docs/command-line.md describes it.
#pragma once

#include "compiler/Reference/Reference.h"
#include "compiler/Transforms/VF/Options.h"
#include "runtime/Launch.h"

#include <variant>

namespace foothill::cli {

enum ExitStatus : uint8_t { Fine = 0, FoundError = 1, BadInput = 2 };

enum class Command : uint8_t { Run, Check, Compile, Targets, Vf, Calibrate, Diff, Ops };

enum class Emit : uint8_t { Program, HFusion, HIVM, Assembly, Tuning };
FOOTHILL_ENUM_NAMES(Emit, "program", "hfusion", "hivm", "asm", "tuning")

inline constexpr char defaultVfTargetName[] = "Ascend950PR_9589";

/// What only `calibrate` takes.
struct CalibrationOptions {
  std::vector<std::string> measurements; ///< Files and folders.
  std::string kernels;
  std::string suite;
  std::vector<std::string> held;
  std::optional<bool> warm;
  bool list = false;
};

struct Options {
  Command command = Command::Run;
  std::string file;
  std::string target;

  std::string entry;
  bool multiBuffer = true;
  bool cvPipelining = true;
  VfOptions vf;
  std::string tuning;
  bool explain = false;
  bool asWritten = false;
  Emit emit = Emit::Program;

  std::vector<std::string> arguments;
  std::vector<std::string> sweeps;
  Grid grid{};
  SimulationOptions simulation;
  bool verify = false;
  bool verifyEach = false;
  unsigned verifySeconds = defaultVerifySeconds;

  CalibrationOptions calibration;

  // Paths to write, or empty.
  std::string output;
  std::string outFolder;
  std::string report;
  std::string trace;
  std::string html;
  std::string msprofFolder;
  std::string sarif;
  std::string fix;

  // For `diff`, whose first report is `file`.
  std::string secondFile;
  std::optional<double> maxSlowdown; ///< In percent.
};

/// Gives the exit status instead, after printing help or a usage error.
std::variant<Options, ExitStatus> parseCommandLine(int argc, char **argv);

} // namespace foothill::cli
