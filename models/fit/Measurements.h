// Times measured on a device. docs/calibration.md describes the files.
#pragma once

#include "models/Architecture.h"
#include "models/Error.h"

#include <array>
#include <optional>
#include <vector>

namespace foothill::fit {

/// The median of the runs of one kernel on one set of arguments.
struct Measurement {
  std::string kernel;    ///< A file, or the name of an op.
  std::string arguments; ///< Words such as "0=random:4x8".
  std::string shapes;    ///< Of the inputs, as a profiler gives them: "4,8;8".
  std::string target;    ///< Empty for the chip that is being calibrated.
  unsigned blocks = 0;   ///< 0 if not given.
  bool warm = false;     ///< Whether L2 held what an earlier run left there.
  bool isFromProfiler = false;

  double timeUs = 0;
  /// The mean busy time over the cores, or with `pipesAreByBlock` over the blocks. 0 if not given.
  std::array<double, pipeCount> pipeUs{};
  bool pipesAreByBlock = false;
  double clockMHz = 0; ///< 0 if not given.

  unsigned runs = 1;
  SourceLocation location; ///< Of the first run.
};

struct Measurements {
  std::vector<Measurement> kernels;
  unsigned rowsWithoutTime = 0;
  std::vector<std::string> warnings; ///< Each with its place.
};

/// Reads files, and the profiles in and below folders. `vectorCores` is the chip's, to find its
/// clock from a profile. Throws InputError.
Measurements readMeasurements(const std::vector<std::string> &paths, unsigned vectorCores);

double median(std::vector<double> values);

} // namespace foothill::fit
