#pragma once

#include "models/fit/Measurements.h"
#include "models/fit/Problem.h"
#include "runtime/Arguments.h"
#include "tools/foothill/Options.h"

#include <filesystem>

namespace foothill::cli {

/// The file of a measured kernel, if there is one. `folder` is where to look, or empty for beside
/// the measurements.
std::optional<std::filesystem::path> findKernel(const fit::Measurement &measurement,
                                                const std::string &folder);

/// A kernel that was timed on a device, compiled once to be simulated with many sets of costs.
class MeasuredKernel {
public:
  /// `chip` names the target, and `clockMHz` replaces its clock unless it is 0.
  MeasuredKernel(const fit::Measurement &measurement, const std::filesystem::path &file,
                 const std::string &chip, unsigned clockMHz);

  /// It refers to this object.
  fit::Experiment experiment();

  const fit::Measurement measurement;
  const std::filesystem::path file;
  uint64_t simulations = 0;

private:
  void bind();
  Timing simulate(const fit::Slowdowns &slowdowns);
  fit::Times timesOf(const Timing &timing) const;

  Target target;
  Program program;
  ArgumentSpecs specs;
  std::vector<size_t> pipes; ///< Those whose times are compared.
};

} // namespace foothill::cli
