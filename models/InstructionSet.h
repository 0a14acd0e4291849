// What a core can be told to do. The compiler and every face of the simulator read this one list.
#pragma once

#include "models/Architecture.h"

namespace foothill {

enum class Opcode : uint8_t {
#define OPCODE(Enumerator, name, unit) Enumerator,
#include "models/Opcodes.def"
};

inline constexpr std::string_view opcodeNames[] = {
#define OPCODE(Enumerator, name, unit) name,
#include "models/Opcodes.def"
};
constexpr const auto &enumNames(Opcode) { return opcodeNames; }

enum class Unit : uint8_t { Scalar, Mover, Vector, Cube, Sync };

constexpr Unit unitOf(Opcode opcode) {
  constexpr Unit units[] = {
#define OPCODE(Enumerator, name, unit) Unit::unit,
#include "models/Opcodes.def"
  };
  return units[static_cast<size_t>(opcode)];
}

enum class Function : uint8_t {
#define FUNCTION(Enumerator, name, inputs) Enumerator,
#include "models/Functions.def"
};

inline constexpr std::string_view functionNames[] = {
#define FUNCTION(Enumerator, name, inputs) name,
#include "models/Functions.def"
};
constexpr const auto &enumNames(Function) { return functionNames; }

constexpr unsigned inputCount(Function function) {
  constexpr unsigned counts[] = {
#define FUNCTION(Enumerator, name, inputs) inputs,
#include "models/Functions.def"
  };
  return counts[static_cast<size_t>(function)];
}

constexpr bool isComparison(Function function) {
  return function >= Function::Eq && function <= Function::Ge;
}

enum class Rounding : uint8_t { NearestEven, NearestAway, Down, Up, TowardZero, Odd };
FOOTHILL_ENUM_NAMES(Rounding, "rint", "round", "floor", "ceil", "trunc", "odd")

/// The cores that a cross-core flag joins.
enum class SyncScope : uint8_t {
  Block,     ///< A cube core and the vector cores of its block.
  SubBlocks, ///< The vector cores of a block.
  AllBlocks, ///< All cores of the kind that sets it.
  /// A cube core and one vector core. The cube core's second range of ids is for the second.
  Pair,
};
FOOTHILL_ENUM_NAMES(SyncScope, "block", "sub_blocks", "all_blocks", "pair")

/// The pipe that moves data from one memory to another, if any does.
constexpr std::optional<Pipe> pipeBetween(Space from, Space to) {
  if (from == Space::L0C)
    return to == Space::GM || to == Space::L1 || to == Space::UB ? std::optional(Pipe::FIX)
                                                                 : std::nullopt;
  if (to == Space::UB && (from == Space::UB || from == Space::Register))
    return Pipe::V;
  if ((from == Space::GM && isOnChip(to) && to != Space::L0C) ||
      (from == Space::Register && to == Space::L1))
    return Pipe::MTE2;
  if ((to == Space::GM && (from == Space::UB || from == Space::L1)) ||
      (from == Space::UB && to == Space::L1))
    return Pipe::MTE3;
  if (from == Space::L1 && (to == Space::UB || to == Space::L0A || to == Space::L0B))
    return Pipe::MTE1;
  return std::nullopt;
}

/// The pipe on which an instruction reads its inputs, and the one on which it then writes.
struct PipeUse {
  Pipe read;
  Pipe write;
};

/// The pipes of an instruction that computes or moves data. `from` and `to` are the spaces of its
/// first input and first output.
constexpr std::optional<PipeUse> pipesOf(Opcode opcode, Space from, Space to) {
  switch (unitOf(opcode)) {
  case Unit::Scalar:
    return PipeUse{Pipe::S, Pipe::S};
  case Unit::Vector:
    return PipeUse{Pipe::V, Pipe::V};
  case Unit::Cube:
    return PipeUse{from == Space::L0A ? Pipe::M : Pipe::MTE1, Pipe::M};
  case Unit::Mover:
    if (std::optional<Pipe> pipe = pipeBetween(from, to))
      return PipeUse{*pipe, *pipe};
    return std::nullopt;
  case Unit::Sync:
    break;
  }
  return std::nullopt;
}

} // namespace foothill
