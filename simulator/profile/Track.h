#pragma once

#include "simulator/timing/ChipTiming.h"

namespace foothill::profile {

/// A pipe of one of the chip's cores, whichever launch uses it.
struct Track {
  CoreKind kind = CoreKind::Vector;
  Pipe pipe = Pipe::S;
  uint16_t core = 0; ///< Among the cores of its kind.

  auto operator<=>(const Track &) const = default;
};

inline Track trackOf(const LaunchShape &launch, unsigned core, Pipe pipe) {
  return {launch.kindOf(core), pipe, static_cast<uint16_t>(launch.indexInKind(core))};
}

/// The op that an instruction came from, or else its opcode and no place.
inline Origin originOf(const Program &program, const Instruction &instruction) {
  return instruction.origin < program.origins.size()
             ? program.origins[instruction.origin]
             : Origin{std::string(nameOf(instruction.opcode))};
}

/// What a part moves to or from GM.
inline uint64_t gmBytesOf(const TimedInstruction &part) {
  using enum TimedInstruction::Kind;
  return part.kind == Read || part.kind == Write ? part.gm.bytes() : 0;
}

} // namespace foothill::profile
