// The costs of a target, as a vector that can be fitted.
#pragma once

#include "models/CostParameters.h"
#include "models/fit/Problem.h"

#include <span>
#include <string_view>

namespace foothill::fit {

struct Parameter {
  std::string_view key; ///< In a target file.
  double CostParameters::*field;
  double least;
  double most;

  /// Whether more of it makes a kernel faster.
  bool isRate() const;
  /// Its value when it takes e^slowdown times as long as in `base`.
  double slowed(const CostParameters &base, double slowdown) const;
  /// The slowdowns that a fit may choose from: those that a target file takes, up to eightfold.
  Range range(const CostParameters &base) const;
};

/// Each row of models/CostParameters.def, in the order that Slowdowns has.
std::span<const Parameter> parameters();

CostParameters slowed(const CostParameters &base, const Slowdowns &slowdowns);

} // namespace foothill::fit
