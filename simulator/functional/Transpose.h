#pragma once

#include "simulator/functional/Views.h"

namespace foothill::functional {

/// Copies views of one shape if they are dense along different axes, a square of elements at a
/// time. They must not overlap. Returns false, having done nothing, if they are not of that kind.
bool copyTransposed(const View &from, const View &to);

} // namespace foothill::functional
