#pragma once

#include "models/fit/LocalModel.h"

namespace foothill::fit {

struct Solution {
  Slowdowns slowdowns; ///< 0 for those that are not determined.
  Slowdowns unheld;    ///< With those free too.
  /// One standard deviation of each, whatever the others are.
  std::vector<double> uncertainties;
  std::vector<bool> isDetermined;
  double scatter = 0; ///< The standard deviation of the errors in duration, without outliers.
};

/// Robust, bounded least squares on the errors of some models. It runs no simulation.
Solution solve(const std::vector<LocalModel> &models, const std::vector<Range> &ranges);

/// How badly the models fit at a point, with little regard for outliers.
double misfit(const std::vector<LocalModel> &models, const Slowdowns &point);

} // namespace foothill::fit
