#pragma once

#include "simulator/profile/Recording.h"

#include <map>

namespace foothill::profile {

/// Where a buffer lies. One that rotates through several addresses has a place for each.
struct Place {
  Space space;
  uint32_t address;
  uint32_t bytes;
  uint32_t buffer; ///< Index into Program::buffers.

  auto operator<=>(const Place &) const = default;
};

/// The time for which a place holds one value, in cycles since the start of the run.
struct Lifetime {
  double start;   ///< Of the first write.
  double written; ///< The end of the last write before anything reads it.
  double end;     ///< Of the last use.
};

/// The values in the memories of one cube core and one vector core, in order of time.
std::map<Place, std::vector<Lifetime>> mapMemory(const Recording &recording, unsigned cubeCore,
                                                 unsigned vectorCore);

} // namespace foothill::profile
