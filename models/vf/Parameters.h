#pragma once

#include "models/NamedEnum.h"

#include <cstdint>
#include <map>
#include <string>

namespace foothill::vf {

inline constexpr unsigned registerBytes = 256;
/// How deep the loops of a vector function may nest.
inline constexpr unsigned loopLevels = 4;

/// Where an instruction runs. Each execution unit has the first five, and only the first has Cross.
enum class Port : uint8_t { Add, Multiply, Convert, Move, Slow, Cross, Load, Store };
FOOTHILL_ENUM_NAMES(Port, "add", "multiply", "convert", "move", "slow", "cross", "load", "store")

struct InstructionTiming {
  Port port = Port::Move;
  int latency = 1;
  int interval = 1; ///< Until its port takes another.
};

struct Parameters {
#define VF(field, key, least, most) int field = 0;
#include "models/vf/Parameters.def"
  /// By name, as in "vexp", or by name and type, as in "vexp_f16" and "vadd_int".
  std::map<std::string, InstructionTiming> instructions;
};

} // namespace foothill::vf
