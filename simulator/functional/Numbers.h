// Exact conversion of single elements. Each is held as a register holds it.
#pragma once

#include "models/DType.h"
#include "models/InstructionSet.h"

namespace foothill::functional {

/// Keeps the low bits that a type has, and extends them as a register does.
constexpr uint64_t extend(DType type, uint64_t bits) {
  unsigned spare = 64 - bitWidth(type);
  return isSigned(type) ? static_cast<int64_t>(bits << spare) >> spare : bits << spare >> spare;
}

constexpr uint64_t largestInteger(DType type) {
  return ~uint64_t{0} >> (64 - bitWidth(type) + isSigned(type));
}

constexpr int64_t smallestInteger(DType type) { return isSigned(type) ? ~largestInteger(type) : 0; }

/// The unsigned type of the same width.
constexpr DType bitsOf(DType type) {
  constexpr DType byBytes[] = {DType::U8, DType::U16, DType::U32, DType::U32, DType::U64};
  return type == DType::I1 ? type : byBytes[byteWidth(type) / 2];
}

struct Conversion {
  Rounding rounding = Rounding::NearestEven;
  bool wrap = false;
};

/// Function::Convert. NaN becomes the integer 0; whatever is not zero becomes the i1 1.
uint64_t convert(DType from, DType to, uint64_t bits, Conversion how = {});

double roundToWhole(double value, Rounding rounding);

} // namespace foothill::functional
