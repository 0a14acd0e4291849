#pragma once

#include "simulator/vf/Trace.h"

namespace foothill::vf {

/// Which accesses of a call the hardware keeps in order. It looks at registers and barriers, and
/// never at addresses.
class Order {
public:
  explicit Order(const Trace &trace);

  /// Whether the event `later` is sure to follow the event `earlier`. Both are accesses.
  bool holds(uint32_t earlier, uint32_t later);

private:
  bool dependsOn(uint32_t later, uint32_t earlier);

  const Trace &trace;
  /// For each event: the last barrier that it waits for, or 0, and the first that waits for it.
  /// Barriers count from 1.
  std::vector<uint32_t> after;
  std::vector<uint32_t> before;
  std::vector<uint32_t> visited;
  uint32_t searches = 0;
};

} // namespace foothill::vf
