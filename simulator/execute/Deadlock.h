#pragma once

#include "simulator/execute/Slot.h"

namespace foothill::execute {

/// Reports who waits for whom in a launch in which no slot can go on. A block that waits for other
/// blocks is blamed only if none is stuck on its own account.
void reportDeadlock(std::deque<Slot> &slots, const LaunchShape &shape, Locks &locks);

} // namespace foothill::execute
