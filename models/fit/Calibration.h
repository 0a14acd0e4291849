#pragma once

#include "models/fit/LeastSquares.h"

namespace foothill::fit {

/// Relative errors in one experiment's duration. Above zero, the model is too slow.
struct Errors {
  double before = 0;
  double after = 0;
  double crossValidated = 0; ///< After a fit that left this experiment out.
  bool isOutlier = false;
};

struct Calibration {
  Solution solution;
  std::vector<Errors> errors;
};

/// Fits the parameters that some experiments determine, and leaves the others at 0.
Calibration calibrate(const std::vector<Experiment> &experiments, const std::vector<Range> &ranges);

} // namespace foothill::fit
