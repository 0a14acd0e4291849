#pragma once

#include "simulator/report/Report.h"

#include <iosfwd>

namespace foothill {

/// Prints the time and the figures that changed from one report to the other, and then the findings
/// that came or went.
void printDiff(std::ostream &out, const Report &before, const Report &after, bool color = false);

/// By how many percent the second is larger. It is infinite if only the first is 0.
double percentChange(double before, double after);

} // namespace foothill
