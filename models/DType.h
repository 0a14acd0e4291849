#pragma once

#include "models/NamedEnum.h"

#include <cstdint>

namespace foothill {

/// An element type. Unlike in MLIR, it says how an integer is signed. `I1` is one bit on chip,
/// least significant first, and one byte in GM.
enum class DType : uint8_t {
  I1,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F8E4M3,
  F8E5M2,
  F16,
  BF16,
  F32,
  F64
};
FOOTHILL_ENUM_NAMES(DType, "i1", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f8e4m3",
                    "f8e5m2", "f16", "bf16", "f32", "f64")

constexpr bool isFloat(DType type) { return type >= DType::F8E4M3; }
constexpr bool isSigned(DType type) { return type >= DType::I8 && type <= DType::I64; }

constexpr unsigned bitWidth(DType type) {
  constexpr unsigned widths[] = {1, 8, 16, 32, 64, 8, 16, 32, 64, 8, 8, 16, 16, 32, 64};
  return widths[static_cast<unsigned>(type)];
}

/// The size of an element in GM and on the host.
constexpr unsigned byteWidth(DType type) { return (bitWidth(type) + 7) / 8; }

} // namespace foothill
