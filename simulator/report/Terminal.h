// A Report for people to read.
#pragma once

#include "simulator/report/Report.h"

#include <iosfwd>

namespace foothill {

/// Whether to colour what goes to a file descriptor: it is a terminal, and NO_COLOR is not set.
bool wantsColor(int descriptor);

/// Prints a finding as a compiler would, quoting each source line that can still be read.
void printFinding(std::ostream &out, const Finding &finding, bool color = false);

/// Prints the verdict, the simulated time, a bar for each pipe and what bounds the kernel. It
/// counts the findings, but prints neither them nor Report::prints.
void printSummary(std::ostream &out, const Report &report, bool color = false);

} // namespace foothill
