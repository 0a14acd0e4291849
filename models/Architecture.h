// The parts that every Ascend core has. How large and how fast they are is in a Target.
#pragma once

#include "models/NamedEnum.h"

#include <cstdint>

namespace foothill {

/// The queues of a core, which run concurrently. `All` is only ever the operand of a barrier.
enum class Pipe : uint8_t { S, V, M, MTE1, MTE2, MTE3, FIX, All };
FOOTHILL_ENUM_NAMES(Pipe, "S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX", "ALL")
inline constexpr unsigned pipeCount = 7;

/// Where an operand lives. All but GM belong to one core.
enum class Space : uint8_t { Register, GM, UB, L1, L0A, L0B, L0C };
FOOTHILL_ENUM_NAMES(Space, "register", "GM", "UB", "L1", "L0A", "L0B", "L0C")

constexpr bool isOnChip(Space space) { return space > Space::GM; }

enum class CoreKind : uint8_t { Host, Cube, Vector };
FOOTHILL_ENUM_NAMES(CoreKind, "host", "cube", "vector")

} // namespace foothill
