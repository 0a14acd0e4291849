// One step of a vector function on a batch of trips, whose registers lie end to end.
#pragma once

#include "simulator/vf/Plan.h"

namespace foothill::vf {

inline constexpr size_t batchBytes = batchSize * registerBytes;

/// The values that the trips of a batch take from a slot.
struct Scalars {
  const int64_t *first = nullptr;
  size_t pitch = 0;

  int64_t operator[](size_t trip) const { return first ? first[trip * pitch] : 0; }
};

/// The registers and the memory of a step. They hold values, or else flags: a bit of those is set
/// where the same bit of the values is undefined.
struct Plane {
  std::array<const std::byte *, 3> sources{};
  std::byte *result = nullptr; ///< Apart from every source.
  std::byte *memory = nullptr; ///< The start of the buffer.
};

struct Batch {
  const Step &step;
  const DecodedStep &decoded;
  size_t trips;
  size_t lanes; ///< Of each trip's result, or of what it stores.
  Scalars scalar;
  Scalars stride;
  const uint8_t *mask = nullptr; ///< A byte for each of those lanes. Null if all are active.
  int64_t memoryBits = 0;

  size_t count() const { return trips * lanes; }
  bool isActive(size_t index) const { return !mask || mask[index]; }
};

/// Sets each trip's lanes to its scalar.
void fillLanes(std::byte *to, DType type, size_t lanes, size_t trips, Scalars scalar);
/// The lanes of a source, or of a mask, that a step's map picks. The others are 0.
void pickLanes(const Batch &batch, const Register &source, const std::byte *from, std::byte *to);
void clearInactive(const Batch &batch, std::byte *result);

/// Whether a step only moves lanes, so that it does the same to flags as to values.
bool movesLanes(Op op);
/// Any step that stays within the registers.
void computeLanes(const Batch &batch, const Plane &plane);

/// A Load, a Store, a Gather or a Scatter by `indices`. Lanes that are loaded from outside the
/// buffer have all bits set. Returns the bits of an element outside it that a store or a gather
/// wanted, and skipped.
std::optional<Range> accessLanes(const Batch &batch, const Plane &plane, const std::byte *indices);

/// The flags of a step's result, or of what it stores. `maskFlags` may be null. Returns false if
/// an undefined index of a Scatter decides an address.
bool followUndefined(const Batch &batch, const Plane &values, const Plane &flags,
                     const uint8_t *maskFlags, bool scalarIsUndefined);

/// Element `index` of an array, extended as a scalar register holds it.
uint64_t laneAt(const std::byte *lanes, DType type, size_t index);

} // namespace foothill::vf
