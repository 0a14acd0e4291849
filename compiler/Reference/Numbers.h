// Conversions that no LLVM instruction does, on LLVM's own software numbers.
#pragma once

#include "models/DType.h"
#include "models/InstructionSet.h"

namespace foothill::reference {

/// What `foothill.convert` says. Compiled code passes it as one 32-bit word.
struct Conversion {
  DType from;
  DType to;
  Rounding rounding;
  bool wrap;
};

uint64_t convertBits(uint64_t bits, Conversion conversion);

/// The value of a float's bits.
double decodeFloat(uint64_t bits, DType type);

/// The first power of two that is too large for a float type, or the largest double.
double overflowThreshold(DType type);

} // namespace foothill::reference
