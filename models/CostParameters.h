#pragma once

namespace foothill {

/// How fast a chip is. models/CostParameters.def explains each field.
struct CostParameters {
#define COST(field, key, least, most) double field = 0;
#include "models/CostParameters.def"
};

} // namespace foothill
