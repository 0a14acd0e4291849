#pragma once

#include "simulator/checker/Findings.h"
#include "simulator/checker/Region.h"

namespace foothill::checker {

/// Two accesses to the same bytes that nothing orders.
struct Race {
  const MemoryAccess &earlier;
  const MemoryAccess &later;
  Space space;
  Range bytes; ///< Counted from the start of the later one's buffer.
  /// They are ordered, but the later one's core cached the line before the earlier one wrote it.
  bool staleLine = false;
};

/// Words a race, with the ops that would mend it.
void reportRace(const Race &race, Findings &findings);

} // namespace foothill::checker
