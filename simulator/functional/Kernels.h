// Loops over dense arrays, built for each SIMD target. The host's best is chosen at run time.
#pragma once

#include "simulator/functional/Numbers.h"

namespace foothill::functional {

/// The type in which elements are computed: F32, F64, I64 or U64.
constexpr DType laneOf(DType type) {
  if (isFloat(type))
    return type == DType::F64 ? DType::F64 : DType::F32;
  return isSigned(type) ? DType::I64 : DType::U64;
}

/// Reads lanes, and writes lanes or, for a comparison, a byte each. The result may be an input.
/// `width` is that of the elements before they were widened.
using FunctionKernel = void (*)(const void *a, const void *b, void *result, int64_t count,
                                unsigned width);
using ConversionKernel = void (*)(const void *from, void *to, int64_t count);

struct Kernels {
  /// Null where the function does not take lanes of that type.
  FunctionKernel (*function)(Function, DType lane);
  /// From elements to their lanes and back, to nearest even. An i1 takes a byte.
  ConversionKernel (*widen)(DType);
  ConversionKernel (*narrow)(DType);
  ConversionKernel bytesToFloats; ///< From i8.
  /// Rounds f32 lanes to whole numbers.
  ConversionKernel (*roundToWhole)(Rounding);
  /// From f32 lanes that hold whole numbers to the lanes of an integer of at most 32 bits.
  void (*saturate)(const float *from, int64_t *to, int64_t count, DType type);
  void (*select)(const uint8_t *condition, const void *ifTrue, const void *ifFalse, void *result,
                 int64_t count, unsigned elementBytes);
  void (*fill)(void *to, uint64_t bits, int64_t count, unsigned elementBytes);
};

const Kernels &kernels();

/// Calls `body` with a zero of the unsigned type of this many bytes.
template <typename Body>
[[gnu::always_inline]] inline void withWord(unsigned bytes, Body body) {
  switch (bytes) {
  case 1:
    return body(uint8_t{});
  case 2:
    return body(uint16_t{});
  case 4:
    return body(uint32_t{});
  default:
    return body(uint64_t{});
  }
}

} // namespace foothill::functional
