// Routines on f32 with no branches, so that loops over them vectorise. They use only basic IEEE
// operations, and so give the same bits on every host.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace foothill::functional {

inline float asFloat(uint32_t bits) { return std::bit_cast<float>(bits); }
inline uint32_t asBits(float value) { return std::bit_cast<uint32_t>(value); }

// ln 2 in two parts, of which the first is short enough to be multiplied exactly by an exponent.
inline constexpr float ln2High = 0x1.62e4p-1F;
inline constexpr float ln2Low = 0x1.7f7d1cp-20F;

/// Within one unit in the last place.
[[gnu::always_inline]] inline float exponential(float x) {
  x = x < -105.0F ? -105.0F : x;
  x = x > 89.0F ? 89.0F : x;
  // Adding this leaves the nearest whole number in the low bits.
  constexpr float shifter = 0x1.8p23F;
  float shifted = x * 0x1.715476p0F + shifter;
  float whole = shifted - shifter;
  float high = x - whole * ln2High;
  float low = whole * ln2Low;
  float r = high - low;
  float square = r * r;
  float tail = (1.0F / 2 + r * (1.0F / 6)) + square * ((1.0F / 24 + r * (1.0F / 120)) +
                                                       square * (1.0F / 720 + r * (1.0F / 5040)));
  float scaled = 1 + (high + (square * tail - low));
  // Two factors, since the power of two may itself be out of range.
  auto power = static_cast<int32_t>(asBits(shifted) - asBits(shifter));
  auto powerOfTwo = [](int32_t n) { return asFloat(static_cast<uint32_t>(n + 127) << 23); };
  return scaled * powerOfTwo(power >> 1) * powerOfTwo(power - (power >> 1));
}

/// Within one unit in the last place.
[[gnu::always_inline]] inline float logarithm(float x) {
  bool subnormal = x < 0x1p-126F;
  uint32_t bits = asBits(subnormal ? x * 0x1p23F : x);
  // x = 2^power (1 + f), with 1 + f between the square roots of 1/2 and 2.
  int32_t power = static_cast<int32_t>(bits - asBits(0x1.6a09e6p-1F)) >> 23;
  float f = asFloat(bits - (static_cast<uint32_t>(power) << 23)) - 1;
  auto whole = static_cast<float>(subnormal ? power - 23 : power);
  // ln(1 + f) = 2 atanh(s).
  float s = f / (2 + f);
  float z = s * s;
  float series = z * (2.0F / 3 + z * (2.0F / 5 + z * (2.0F / 7 + z * (2.0F / 9))));
  float halfSquare = 0.5F * f * f;
  float result =
      whole * ln2High + (f - (halfSquare - (s * (halfSquare + series) + whole * ln2Low)));
  result = x < INFINITY ? result : x;
  result = x < 0 ? NAN : result;
  return x == 0 ? -INFINITY : result;
}

inline float halfToFloat(uint16_t half) {
  uint32_t magnitude = half & 0x7fff;
  uint32_t special = magnitude << 13 | (magnitude > 0x7c00 ? 0x7fc00000 : 0x7f800000);
  uint32_t normal = (magnitude << 13) + ((127 - 15) << 23);
  uint32_t subnormal = asBits(static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F);
  uint32_t bits = magnitude >= 0x7c00 ? special : magnitude >= 0x400 ? normal : subnormal;
  return asFloat(bits | static_cast<uint32_t>(half & 0x8000) << 16);
}

/// Shifts right, to nearest even.
inline uint32_t shiftRounding(uint32_t bits, unsigned count) {
  return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

inline uint16_t floatToHalf(float value) {
  uint32_t magnitude = asBits(value) & 0x7fffffff;
  uint32_t special = magnitude > 0x7f800000 ? 0x7e00 | (magnitude >> 13 & 0x3ff) : 0x7c00;
  uint32_t normal = shiftRounding(magnitude - ((127 - 15) << 23), 13);
  // The last place of 0.5 is that of a subnormal half, so the addition does the rounding.
  uint32_t subnormal = asBits(asFloat(magnitude) + 0.5F) - asBits(0.5F);
  uint32_t bits = magnitude >= asBits(0x1p16F)    ? special
                  : magnitude >= asBits(0x1p-14F) ? normal
                                                  : subnormal;
  return bits | (asBits(value) >> 16 & 0x8000);
}

inline uint16_t floatToBfloat(float value) {
  return std::isnan(value) ? asBits(value) >> 16 | 0x40 : shiftRounding(asBits(value), 16);
}

} // namespace foothill::functional
