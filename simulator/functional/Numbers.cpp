#include "simulator/functional/Numbers.h"

#include "simulator/functional/Functional.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace foothill {
namespace functional {
namespace {

struct FloatFormat {
  int fractionBits;
  int exponentBits;
  /// Without infinities, only the pattern of all ones is a NaN.
  bool hasInfinity = true;

  int bias() const { return (1 << (exponentBits - 1)) - 1; }
  uint64_t signBit() const { return uint64_t{1} << (fractionBits + exponentBits); }
  uint64_t hiddenBit() const { return uint64_t{1} << fractionBits; }
  /// What an overflow gives: the pattern after the largest finite number.
  uint64_t overflow() const { return signBit() - (hasInfinity ? hiddenBit() : 1); }
};

FloatFormat formatOf(DType type) {
  constexpr FloatFormat formats[] = {{3, 4, false}, {2, 5}, {10, 5}, {7, 8}, {23, 8}, {52, 11}};
  return formats[static_cast<int>(type) - static_cast<int>(DType::F8E4M3)];
}

/// Whether a magnitude goes up. `lost` holds the bits that were cut off, from the top bit down.
bool roundsAway(uint64_t kept, uint64_t lost, bool negative, Rounding rounding) {
  constexpr uint64_t half = uint64_t{1} << 63;
  switch (rounding) {
  case Rounding::NearestEven:
    return lost > half || (lost == half && kept % 2 == 1);
  case Rounding::NearestAway:
    return lost >= half;
  case Rounding::Down:
    return lost != 0 && negative;
  case Rounding::Up:
    return lost != 0 && !negative;
  case Rounding::Odd:
    return lost != 0 && kept % 2 == 0;
  case Rounding::TowardZero:
    break;
  }
  return false;
}

/// Rounds `significand` times 2 to the `exponent`, once.
uint64_t encode(FloatFormat format, bool negative, uint64_t significand, int exponent,
                Rounding rounding) {
  uint64_t sign = negative ? format.signBit() : 0;
  if (significand == 0)
    return sign;
  int top = exponent + std::bit_width(significand) - 1;
  int biased = std::max(top + format.bias(), 1);
  int cut = biased - format.bias() - format.fractionBits - exponent;
  uint64_t kept = cut <= 0 ? significand << -cut : cut < 64 ? significand >> cut : 0;
  uint64_t lost = cut <= 0 ? 0 : cut <= 64 ? significand << (64 - cut) : 1;
  kept += roundsAway(kept, lost, negative, rounding);
  // The hidden bit and any carry add themselves to the exponent.
  uint64_t magnitude = (biased - 1) * format.hiddenBit() + kept;
  if (magnitude < format.overflow())
    return sign | magnitude;
  return sign | (format.overflow() - !roundsAway(1, ~uint64_t{0}, negative, rounding));
}

uint64_t encodeDouble(DType type, double value, Rounding rounding) {
  auto bits = std::bit_cast<uint64_t>(value);
  if (type == DType::F64)
    return bits;
  const FloatFormat wide = formatOf(DType::F64);
  const FloatFormat format = formatOf(type);
  bool negative = std::signbit(value);
  uint64_t fraction = bits % wide.hiddenBit();
  if (!std::isfinite(value)) {
    uint64_t payload = fraction >> (wide.fractionBits - format.fractionBits);
    uint64_t quiet = std::isnan(value) ? format.hiddenBit() / 2 : 0;
    return (negative ? format.signBit() : 0) | format.overflow() | quiet | payload;
  }
  int biased = bits % wide.signBit() / wide.hiddenBit();
  return encode(format, negative, biased == 0 ? fraction : fraction + wide.hiddenBit(),
                std::max(biased, 1) - wide.bias() - wide.fractionBits, rounding);
}

double decodeNarrow(FloatFormat format, uint64_t bits) {
  const FloatFormat wide = formatOf(DType::F64);
  uint64_t magnitude = bits % format.signBit();
  uint64_t fraction = bits % format.hiddenBit();
  int biased = magnitude / format.hiddenBit();
  double value;
  if (magnitude < format.overflow())
    value = std::ldexp(biased == 0 ? fraction : fraction + format.hiddenBit(),
                       std::max(biased, 1) - format.bias() - format.fractionBits);
  else if (fraction == 0)
    value = INFINITY;
  else
    value = std::bit_cast<double>(wide.overflow() | wide.hiddenBit() / 2 |
                                  fraction << (wide.fractionBits - format.fractionBits));
  return bits & format.signBit() ? -value : value;
}

uint64_t wholeToInteger(DType type, double whole, bool wrap) {
  if (std::isnan(whole) || (wrap && std::isinf(whole)))
    return 0;
  if (wrap) {
    auto magnitude = static_cast<uint64_t>(std::fmod(std::fabs(whole), 0x1p64));
    return extend(type, whole < 0 ? -magnitude : magnitude);
  }
  if (whole >= static_cast<double>(largestInteger(type)))
    return largestInteger(type);
  if (whole <= static_cast<double>(smallestInteger(type)))
    return smallestInteger(type);
  return whole < 0 ? static_cast<int64_t>(whole) : static_cast<uint64_t>(whole);
}

} // namespace

double roundToWhole(double value, Rounding rounding) {
  double kept = std::trunc(value);
  if (kept == value || std::isnan(value))
    return value;
  auto lost = static_cast<uint64_t>(std::ceil(std::fabs(value - kept) * 0x1p64));
  bool away = roundsAway(static_cast<uint64_t>(std::fabs(kept)), lost, value < 0, rounding);
  return away ? kept + std::copysign(1.0, value) : kept;
}

uint64_t convert(DType from, DType to, uint64_t bits, Conversion how) {
  if (isFloat(from)) {
    double value = toDouble(from, bits);
    if (to == DType::I1)
      return value != 0;
    if (isFloat(to))
      return encodeDouble(to, to == from ? roundToWhole(value, how.rounding) : value, how.rounding);
    return wholeToInteger(to, roundToWhole(value, how.rounding), how.wrap);
  }
  bits = extend(from, bits);
  bool negative = isSigned(from) && static_cast<int64_t>(bits) < 0;
  if (isFloat(to))
    return encode(formatOf(to), negative, negative ? -bits : bits, 0, how.rounding);
  if (how.wrap)
    return extend(to, bits);
  if (to == DType::I1)
    return bits != 0;
  return negative ? std::max<int64_t>(bits, smallestInteger(to))
                  : std::min(bits, largestInteger(to));
}

} // namespace functional

double toDouble(DType type, uint64_t bits) {
  using namespace functional;
  if (type == DType::F64)
    return std::bit_cast<double>(bits);
  if (type == DType::F32)
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (isFloat(type))
    return decodeNarrow(formatOf(type), bits);
  bits = extend(type, bits);
  return isSigned(type) ? static_cast<double>(static_cast<int64_t>(bits))
                        : static_cast<double>(bits);
}

uint64_t fromDouble(DType type, double value) {
  auto bits = std::bit_cast<uint64_t>(value);
  return type == DType::F64 ? bits : functional::convert(DType::F64, type, bits);
}

} // namespace foothill
