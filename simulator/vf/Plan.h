// All about a call of a vector function that does not depend on the data: what it touches, what is
// wrong with it, and which trips may be computed side by side.
#pragma once

#include "simulator/vf/Trace.h"

namespace foothill::vf {

/// The trips of a loop that are computed at once.
inline constexpr int64_t batchSize = 16;

struct Fault {
  enum class Kind : uint8_t { Unordered, OutOfBounds, Misaligned, UndefinedAddress };

  Kind kind;
  uint32_t step;
  Range bits;                 ///< From the start of the step's buffer.
  std::vector<int64_t> trips; ///< Of the loops around it, from the outermost, if they are known.
  uint32_t earlierStep = absent;
  std::vector<int64_t> earlierTrips;
};

struct Plan {
  /// There is a window for each input of the call, and then for each output.
  Plan(const Decoded &function, std::span<const uint64_t> parameters,
       std::span<const Window> windows, size_t inputs);

  Supplies supplies;
  size_t events = 0;
  /// For each operand, the bits of UB that it may touch.
  std::vector<std::vector<checker::Box>> touched;
  /// For each operand, the bits that leave all that is written defined, if they are before the
  /// call.
  std::vector<std::vector<checker::Box>> needed;
  /// A load whose lanes past the end of its buffer may be stored.
  std::optional<Fault> overrun;
  std::vector<Fault> faults;
  /// For each loop, whether its trips go in batches. For each step in such a loop, how often one
  /// trip runs it.
  std::vector<bool> isBatched;
  std::vector<size_t> runsPerTrip;
};

/// The multiple of bits on which a Load or a Store must start.
int64_t alignmentOf(const Step &step, const DecodedStep &decoded);

} // namespace foothill::vf
