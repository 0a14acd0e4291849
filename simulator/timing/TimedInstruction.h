#pragma once

#include "models/Target.h"
#include "simulator/program/Issued.h"

namespace foothill {

/// Rows of bytes in GM: `counts[0]` rows, `counts[1]` times over. Strides are in bytes.
struct GmRows {
  uint64_t address = 0;
  uint64_t rowBytes = 0;
  std::array<uint32_t, 2> counts{1, 1};
  std::array<int64_t, 2> strides{};

  uint64_t rows() const { return uint64_t{counts[0]} * counts[1]; }
  uint64_t bytes() const { return rows() * rowBytes; }
};

/// All that the timing model keeps of an issued instruction, or of one of its parts.
struct TimedInstruction {
  enum class Kind : uint8_t {
    Busy,     ///< Keeps its pipe busy, and no more.
    Read,     ///< Of `gm`; on the scalar unit, through its cache.
    Write,    ///< Likewise.
    LoadL0,   ///< Fills a free half of L0A and L0B.
    Multiply, ///< Consumes a full half.
    Control,  ///< Synchronisation, a cache flush or a return, as the opcode says.
  };

  const Instruction *instruction = nullptr;
  Kind kind = Kind::Busy;
  Pipe pipe = Pipe::S;
  bool isFirstOnPipe = true; ///< Among the parts of its instruction.
  float issueCycles = 0;     ///< What the scalar unit spends up to issuing it.
  float cycles = 0;          ///< This and the next two are as in Cost.
  float latency = 0;
  float work = 0;
  /// A flag's id, a lock's ticket, or for a unit flag the address in L0C.
  uint64_t id = 0;
  uint64_t turn = 0; ///< At a mutex, as in Issued.
  GmRows gm;

  bool usesUnitFlag() const {
    return instruction->modes.unitFlag && (pipe == Pipe::M || pipe == Pipe::FIX);
  }
};

class VectorCostCache;

/// Prices an instruction and appends it to a core's stream. Safe on any thread.
void appendTimed(const Issued &issued, const Target &target, VectorCostCache &cache,
                 std::vector<TimedInstruction> &stream);

} // namespace foothill
