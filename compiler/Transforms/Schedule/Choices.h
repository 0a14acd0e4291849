// What the scheduler chose for each kernel, and what a tuning asks it to choose.
#pragma once

#include <string>
#include <vector>

namespace foothill {

struct KernelChoice {
  std::string kernel;   ///< As in "vector kernel over 64x512".
  std::string schedule; ///< As in "tiles of 2x512".
  std::vector<std::string> alternatives;
};

/// Both lists are in the order in which the kernels are scheduled.
struct ScheduleChoices {
  /// One that is not on offer, or does not fit, is left to the scheduler.
  std::vector<KernelChoice> wanted;
  std::vector<KernelChoice> made;
  bool listsAlternatives = false;
};

} // namespace foothill
