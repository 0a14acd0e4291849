// A Report for other programs to read.
#pragma once

#include "simulator/report/Report.h"

#include <iosfwd>
#include <span>

namespace foothill {

/// Writes the JSON report that docs/report.md describes.
void writeJson(std::ostream &out, const Report &report);

/// Writes findings as a SARIF 2.1.0 log, which code review tools show beside the source.
void writeSarif(std::ostream &out, std::span<const Finding> findings);

} // namespace foothill
