// The rules on where a view may lie.
#pragma once

#include "simulator/checker/Findings.h"
#include "simulator/checker/GlobalBuffers.h"

namespace foothill::checker {

/// The bytes from the first to the last that a view touches, counted from its buffer's start. It is
/// empty if the view is, and absent if an extent is negative or the arithmetic overflows.
inline std::optional<Range> extentOf(const View &view) {
  int64_t first = view.offset;
  int64_t last = view.offset;
  bool broken = false;
  bool empty = false;
  for (unsigned axis = 0; axis < view.rank; ++axis) {
    int64_t reach = 0;
    if (view.sizes[axis] < 0)
      return std::nullopt;
    empty |= view.sizes[axis] == 0;
    broken |= __builtin_mul_overflow(view.sizes[axis] - 1, view.strides[axis], &reach);
    int64_t &end = reach < 0 ? first : last;
    broken |= __builtin_add_overflow(end, reach, &end);
  }
  constexpr int64_t farthest = int64_t{1} << 50;
  if (empty)
    return Range{};
  if (broken || first < -farthest || last > farthest)
    return std::nullopt;
  const int64_t bits = view.elementBits();
  return Range{first * bits >> 3, ((last + 1) * bits + 7) >> 3};
}

/// Reports a view that leaves its buffer or its memory. `global` is its allocation, if it has one.
void reportOutOfBounds(const View &view, bool isWrite, const GlobalBuffer *global, const Site &site,
                       Findings &findings);

/// Reports a buffer whose address is not even a multiple of its elements' size.
void reportSplitElements(const View &view, const Site &site, Findings &findings);

/// Reports a buffer that starts off its memory's alignment as an error. The device library falls
/// back to scalar code for a view that does, so that is a warning.
void checkAlignment(const Issued &issued, const Site &site, Findings &findings);

} // namespace foothill::checker
