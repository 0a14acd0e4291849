#include "compiler/Reference/Numbers.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"

#include <bit>
#include <cmath>
#include <limits>

using llvm::APFloat;
using llvm::APInt;
using llvm::APSInt;

namespace foothill::reference {

static const llvm::fltSemantics &semanticsOf(DType type) {
  switch (type) {
  case DType::F8E4M3:
    return APFloat::Float8E4M3FN();
  case DType::F8E5M2:
    return APFloat::Float8E5M2();
  case DType::F16:
    return APFloat::IEEEhalf();
  case DType::BF16:
    return APFloat::BFloat();
  case DType::F32:
    return APFloat::IEEEsingle();
  default:
    return APFloat::IEEEdouble();
  }
}

/// Rounding to odd cuts towards zero, and then marks an inexact result in its last bit.
static APFloat::roundingMode modeOf(Rounding rounding) {
  constexpr APFloat::roundingMode modes[] = {
      APFloat::rmNearestTiesToEven, APFloat::rmNearestTiesToAway, APFloat::rmTowardNegative,
      APFloat::rmTowardPositive,    APFloat::rmTowardZero,        APFloat::rmTowardZero};
  return modes[static_cast<size_t>(rounding)];
}

static uint64_t bitsOf(const APFloat &value, APFloat::opStatus status, Rounding rounding) {
  bool marked = rounding == Rounding::Odd && (status & APFloat::opInexact) && value.isFinite();
  return value.bitcastToAPInt().getZExtValue() | marked;
}

static double roundToWhole(double value, Rounding rounding) {
  switch (rounding) {
  case Rounding::NearestEven:
    return std::nearbyint(value);
  case Rounding::NearestAway:
    return std::round(value);
  case Rounding::Down:
    return std::floor(value);
  case Rounding::Up:
    return std::ceil(value);
  case Rounding::TowardZero:
    break;
  case Rounding::Odd:
    if (value != std::trunc(value) && std::fmod(std::trunc(value), 2) == 0)
      return std::trunc(value) + std::copysign(1, value);
  }
  return std::trunc(value);
}

static uint64_t fitInteger(__int128 value, Conversion conversion) {
  if (conversion.wrap)
    return value;
  unsigned magnitudeBits = bitWidth(conversion.to) - isSigned(conversion.to);
  __int128 limit = __int128(1) << magnitudeBits;
  return std::clamp<__int128>(value, isSigned(conversion.to) ? -limit : 0, limit - 1);
}

static uint64_t convertFloat(double value, Conversion conversion) {
  if (conversion.to == DType::I1)
    return value != 0;
  if (!isFloat(conversion.to) || conversion.from == conversion.to)
    value = roundToWhole(value, conversion.rounding);
  if (isFloat(conversion.to)) {
    APFloat result(value);
    bool lost = false;
    auto status = result.convert(semanticsOf(conversion.to), modeOf(conversion.rounding), &lost);
    return bitsOf(result, status, conversion.rounding);
  }
  // Beyond 2^120 a double has no bits among the low 64.
  double bounded = std::isnan(value) ? 0 : std::clamp(value, -0x1p120, 0x1p120);
  return fitInteger(static_cast<__int128>(bounded), conversion);
}

uint64_t convertBits(uint64_t bits, Conversion conversion) {
  if (isFloat(conversion.from))
    return convertFloat(decodeFloat(bits, conversion.from), conversion);
  APInt value(bitWidth(conversion.from), bits);
  bool hasSign = isSigned(conversion.from);
  if (isFloat(conversion.to)) {
    APFloat result(semanticsOf(conversion.to));
    auto status = result.convertFromAPInt(value, hasSign, modeOf(conversion.rounding));
    return bitsOf(result, status, conversion.rounding);
  }
  if (conversion.to == DType::I1 && !conversion.wrap)
    return !value.isZero();
  return fitInteger(hasSign ? __int128(value.getSExtValue()) : value.getZExtValue(), conversion);
}

double decodeFloat(uint64_t bits, DType type) {
  if (type == DType::F64)
    return std::bit_cast<double>(bits);
  if (type == DType::F32 || type == DType::BF16)
    return std::bit_cast<float>(static_cast<uint32_t>(bits << (32 - bitWidth(type))));
  if (type == DType::F16 && (bits & 0x7c00) != 0x7c00) {
    // In a double's fields, the value is only off by the difference of the exponent biases.
    return std::bit_cast<double>((bits & 0x8000) << 48 | (bits & 0x7fff) << 42) * 0x1p1008;
  }
  return APFloat(semanticsOf(type), APInt(bitWidth(type), bits)).convertToDouble();
}

double overflowThreshold(DType type) {
  if (type == DType::F64)
    return std::numeric_limits<double>::max();
  return std::ldexp(1, APFloat::semanticsMaxExponent(semanticsOf(type)) + 1);
}

} // namespace foothill::reference
