#pragma once

#include "simulator/profile/Recording.h"

namespace foothill::profile {

enum class Reason : uint8_t {
  Launch,
  Issue,
  Work,
  Signal, ///< A flag, a lock or a write is on its way.
};
FOOTHILL_ENUM_NAMES(Reason, "launch", "issue", "work", "signal")

/// A stretch of the critical path. Times are cycles since the start of the run.
struct Step {
  double start;
  double end;
  Reason reason;
  Track track;             ///< Neither this nor the site is set for a launch.
  uint32_t site = noIndex; ///< Index into Recording::sites.
  unsigned launch = 0;
  unsigned core = 0; ///< As that launch counts.
};

/// The chain of events in which each was what the next one waited for last, in order. It covers
/// the run without gaps. A transfer that other cores slow down is on it as one long step.
std::vector<Step> findCriticalPath(const Recording &recording);

/// The core of a kind on which most of the path lies, or else the one whose block has most.
unsigned mostCriticalCore(const Recording &recording, std::span<const Step> path, CoreKind kind);

} // namespace foothill::profile
