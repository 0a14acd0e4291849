#pragma once

#include "models/DType.h"
#include "models/InstructionSet.h"

#include <array>

namespace foothill {

template <NamedEnum E>
class EnumSet {
public:
  void insert(E value) { bits |= uint64_t{1} << static_cast<unsigned>(value); }
  bool contains(E value) const { return bits >> static_cast<unsigned>(value) & 1; }

private:
  uint64_t bits = 0;
};

template <NamedEnum E, typename T>
class EnumMap {
public:
  T &operator[](E key) { return values[static_cast<size_t>(key)]; }
  const T &operator[](E key) const { return values[static_cast<size_t>(key)]; }

private:
  std::array<T, enumCount<E>> values{};
};

/// The element types that each vector instruction takes.
using VectorTypes = EnumMap<Opcode, EnumMap<Function, EnumSet<DType>>>;

/// The tables behind a Target's `has...` functions.
struct Capabilities {
  EnumMap<CoreKind, EnumSet<Pipe>> pipes;
  EnumMap<CoreKind, EnumMap<Pipe, EnumSet<Pipe>>> flags;
  EnumMap<Space, EnumSet<Space>> paths;
  VectorTypes native;
  VectorTypes emulated;
  EnumMap<DType, EnumSet<DType>> conversions;
  EnumSet<DType> roundsToOdd; ///< The results of a conversion from f32 that can.
  EnumMap<DType, std::optional<DType>> cubeAccumulators;
};

} // namespace foothill
