#include "models/fit/Parameters.h"

#include <algorithm>
#include <cmath>

namespace foothill::fit {
namespace {

constexpr double mostFactor = 8;

constexpr Parameter table[] = {
#define COST(field, key, least, most) {key, &CostParameters::field, least, most},
#include "models/CostParameters.def"
};

} // namespace

bool Parameter::isRate() const {
  return key.starts_with("port.") || key.starts_with("cube.depth_") || key.ends_with("_per_s") ||
         key.ends_with("lanes");
}

double Parameter::slowed(const CostParameters &base, double slowdown) const {
  return std::clamp(base.*field * std::exp(isRate() ? -slowdown : slowdown), least, most);
}

Range Parameter::range(const CostParameters &base) const {
  double value = base.*field;
  if (value == 0)
    return {};
  double down = std::log(std::max(least / value, 1 / mostFactor));
  double up = std::log(std::min(most / value, mostFactor));
  return isRate() ? Range{-up, -down} : Range{down, up};
}

std::span<const Parameter> parameters() { return table; }

CostParameters slowed(const CostParameters &base, const Slowdowns &slowdowns) {
  CostParameters costs = base;
  for (size_t i = 0; i < slowdowns.size(); ++i)
    costs.*table[i].field = table[i].slowed(base, slowdowns[i]);
  return costs;
}

} // namespace foothill::fit
