// The memory planning problem for one memory, apart from the IR. docs/memory.md explains the
// method.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace foothill::memory {

/// Positions in program order. Both ends are included.
struct Span {
  int first = 0;
  int last = 0;

  Span joined(Span other) const;
  bool operator==(const Span &) const = default;
};

struct Buffer {
  int64_t bytes = 0;
  int64_t alignment = 1;
  int slots = 1;    ///< Successive iterations of its loop go round this many addresses.
  int minSlots = 1; ///< With fewer, an iteration would overwrite what an earlier one still needs.
  bool slotsRequested = false; ///< The last to lose slots.
  /// Whether any pipe but the vector pipe touches it. Sharing its bytes makes pipes wait.
  bool transferred = false;
  Span live;
  Span loop; ///< Of the innermost loop around its allocation; without one, `live`.
  Span nest; ///< Of the outermost loops around its uses; without any, `live`.
};

/// Bytes that are not ours to give out.
struct Reserved {
  int64_t address = 0;
  int64_t bytes = 0;
};

using BufferPair = std::pair<size_t, size_t>;

struct Problem {
  int64_t capacity = 0;
  std::vector<Buffer> buffers;
  std::vector<Reserved> reserved;
  /// The second may take the address of the first, at the op where one ends and the other begins.
  /// In program order.
  std::vector<BufferPair> inPlace;
  /// Buffers that one op reads side by side. They use different banks if their addresses are an odd
  /// multiple of `bankStride` apart.
  std::vector<BufferPair> readTogether;
  int64_t bankStride = 0;
  bool mayDropSlots = true;
  bool keepApart = false; ///< Whether to begin with no sharing at all.
};

/// Which buffers may share bytes, from the roomiest plan to the tightest.
enum class Sharing : uint8_t {
  None,
  VectorOnly,   ///< Those that only the vector pipe touches.
  BetweenNests, ///< Also transferred ones, if they are in different loop nests.
  BetweenLoops, ///< Also those of loops that follow one another in a nest.
  Tightest,     ///< All that are not live together. Rotating ones are live throughout their loop.
};

struct Plan {
  bool fits = false;
  Sharing sharing = Sharing::VectorOnly;
  std::vector<std::vector<int64_t>> addresses; ///< For each buffer, one for each slot.
  /// If it does not fit: the bytes that the tightest packing takes, and each buffer that holds some
  /// at the fullest position, with its slots.
  int64_t bytesNeeded = 0;
  std::vector<std::pair<size_t, int>> fullest;
};

Plan planMemory(Problem problem);

} // namespace foothill::memory
