// From steps on any number of values to steps on the chip's registers.
#pragma once

#include "simulator/program/VectorCode.h"

#include <optional>

namespace foothill::emit {

/// A step whose registers are numbered freely, and whose loops are not yet measured.
struct Draft {
  enum class Role : uint8_t {
    Step,
    End,     ///< Of the innermost open loop or branch.
    Declare, ///< Starts the life of `step.result`, which the arms of a branch go on to write.
  };

  vf::Step step;
  Role role = Role::Step;
};

struct Allocation {
  /// Nothing if the spill stack cannot hold what the registers cannot.
  std::optional<std::vector<vf::Step>> steps;
  /// The most that are live at once, before any is spilled.
  unsigned vectors = 0;
  unsigned predicates = 0;
  unsigned spills = 0;
};

/// The first predicate is kept for the hardware.
inline constexpr unsigned usablePredicates = vf::firstSpillSlot - vf::firstPredicate - 1;

/// Drops unused steps and needless copies, and keeps the order of the rest.
Allocation allocateRegisters(std::vector<Draft> drafts, uint32_t values);

} // namespace foothill::emit
