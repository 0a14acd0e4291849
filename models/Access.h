#pragma once

#include "models/Architecture.h"
#include "models/DType.h"

#include <array>
#include <span>

namespace foothill {

/// The unit in which on-chip memories are addressed and moved.
inline constexpr int64_t blockBytes = 32;
inline constexpr int64_t blockBits = 8 * blockBytes;
/// The rows of the tiles that the cube unit works on.
inline constexpr int64_t fractalRows = 16;
/// The elements that one sort instruction orders.
inline constexpr int64_t sortedRun = 32;

constexpr int64_t divideUp(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

/// An operand, as far as its cost goes. A register has no axes.
struct Access {
  Space space = Space::Register;
  DType type = DType::F32;
  uint64_t address = 0; ///< Of the first element.
  std::span<const int64_t> sizes;
  std::span<const int64_t> strides; ///< In elements.

  int64_t elementBits() const { return isOnChip(space) ? bitWidth(type) : 8 * byteWidth(type); }
  int64_t elementCount() const;
  int64_t bytes() const { return divideUp(elementCount() * elementBits(), 8); }
};

/// The fewest loops that walk some operands together, in the memory order of the first. Another
/// operand repeats along each axis on which its extent is 1.
class LoopNest {
public:
  static constexpr unsigned maxOperands = 4;
  static constexpr unsigned maxLoops = 16;

  struct Loop {
    int64_t size = 1;
    std::array<int64_t, maxOperands> strides{};
  };

  explicit LoopNest(std::span<const Access> operands);

  /// Loop 0 is the innermost. Those from `depth()` on run once.
  Loop operator[](unsigned index) const { return index < count ? loops[index] : Loop{}; }
  unsigned depth() const { return count; }
  /// The product of the sizes of the loops from `first` outwards.
  int64_t trips(unsigned first) const;
  /// Whether an operand starts on a block in each trip of the loops from `first` outwards.
  bool isAligned(unsigned operand, unsigned first) const;

private:
  std::span<const Access> operands;
  std::array<Loop, maxLoops> loops;
  unsigned count = 0;
};

} // namespace foothill
