#pragma once

#include "simulator/program/Program.h"

#include <iosfwd>

namespace foothill {

/// Lists a verified Program for people to read. docs/program.md explains the notation.
void printAssembly(std::ostream &out, const Program &program);

/// As in "4x?xf32".
std::string describeType(DType type, const std::vector<int64_t> &shape);

} // namespace foothill
