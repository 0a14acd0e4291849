#pragma once

#include "simulator/program/Program.h"

namespace foothill {

/// Checks all that the simulator takes on trust: the counts, kinds and ranks of operands, and the
/// range of every index. What depends on the values of registers is checked as it runs. Throws
/// InputError, located in `file`.
void verifyProgram(const Program &program, const std::string &file = {});

} // namespace foothill
