// What the simulator and the compiler ask of the pipeline model.
#pragma once

#include "models/Cost.h"
#include "models/vf/VectorFunction.h"

namespace foothill::vf {

/// The row for an instruction on a type, such as "f32", "s16" or "f32_f16". Null if there is none.
const InstructionTiming *findTiming(const Parameters &parameters, const std::string &name,
                                    const std::string &type);

/// One launch. Its start overlaps the launch before, and so counts as latency. The results are
/// remembered, for all threads. Throws as `countCycles` does.
Cost launchCost(const Parameters &parameters, const Block &function);

} // namespace foothill::vf
