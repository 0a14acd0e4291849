#pragma once

#include "models/Target.h"
#include "simulator/program/Issued.h"

namespace foothill {

/// All that the timing model keeps of an issued instruction.
struct TimedInstruction {
  const Instruction *instruction = nullptr;
};

/// Prices an instruction and appends it to a core's stream. Safe on any thread.
void appendTimed(const Issued &issued, const Target &target, std::vector<TimedInstruction> &stream);

} // namespace foothill
