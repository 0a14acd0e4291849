#pragma once

#include "tools/foothill/Options.h"

namespace foothill::cli {

/// Thrown once the cause has been printed as a diagnostic.
struct Diagnosed {
  ExitStatus status = BadInput;
};

// Each throws InputError or Diagnosed for bad input, and then leaves every file as it was.

/// Both `run` and `check`.
ExitStatus runCommand(const Options &options);
ExitStatus compileCommand(const Options &options);
ExitStatus calibrateCommand(const Options &options);
ExitStatus diffCommand(const Options &options);
ExitStatus opsCommand();
ExitStatus targetsCommand(const Options &options);
ExitStatus vfCommand(const Options &options);

} // namespace foothill::cli
