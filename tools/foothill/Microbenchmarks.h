#pragma once

#include "models/Target.h"

namespace foothill::cli {

/// Writes kernels that each isolate one cost of a target, a list of them for their times, and
/// instructions. Throws InputError.
void writeMicrobenchmarks(const std::string &folder, const Target &target);

} // namespace foothill::cli
