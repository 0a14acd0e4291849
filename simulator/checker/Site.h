#pragma once

#include "simulator/checker/Clock.h"
#include "simulator/program/Program.h"

namespace foothill::checker {

/// One execution of an instruction.
struct Site {
  static constexpr unsigned loopDepth = 3;

  const Instruction *instruction = nullptr;
  const Routine *routine = nullptr;
  /// The induction variables of the loops around it, from the innermost.
  std::array<int64_t, loopDepth> iteration{};
  uint32_t block = 0;
  Tick tick = 0;
  uint8_t core = 0;     ///< Among those of the block.
  int8_t subBlock = -1; ///< Negative unless it is one of several vector cores.
};

enum class AccessKind : uint8_t {
  Read,
  Write,
  Atomic,
  WriteBack, ///< Of the whole cache line around a scalar write to GM.
};

/// What the checker remembers of an access. It may stand for several by one instruction that are
/// ordered alike; the site is then the first.
struct MemoryAccess : Site {
  Pipe pipe = Pipe::S;
  Lane lane = 0;
  AccessKind kind = AccessKind::Read;
  bool merged = false;
  uint32_t buffer = noIndex;
  uint32_t lastBlock = 0; ///< If above `block`, it was one of the blocks up to this.
};

} // namespace foothill::checker
