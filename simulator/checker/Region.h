// The exact part of a memory that a strided view touches, in a few words.
#pragma once

#include "simulator/program/Issued.h"

#include <optional>

namespace foothill::checker {

/// The half-open range [begin, end).
struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
  bool operator==(const Range &) const = default;
};

/// `rows` ranges of `width` units, `pitch` apart. With several rows, the pitch exceeds the width.
struct Box {
  int64_t begin = 0;
  int64_t width = 0;
  int64_t rows = 1;
  int64_t pitch = 0;

  Range row(int64_t index) const { return {begin + index * pitch, begin + index * pitch + width}; }
  Range hull() const { return {begin, row(rows - 1).end}; }

  /// Takes in a box that is disjoint from this one, if their union is a box too.
  bool extend(const Box &next);
  bool operator==(const Box &) const = default;
};

/// The first range that two boxes share.
std::optional<Range> firstOverlap(const Box &a, const Box &b);

/// Appends boxes that together hold exactly the bits of a view, as addresses in its memory.
void appendBitBoxes(const View &view, std::vector<Box> &boxes);

/// Calls `visit` with boxes of the bytes that hold some of these bits.
template <typename Visit>
void forEachByteBox(std::span<const Box> bitBoxes, Visit &&visit) {
  auto widen = [](Range range) {
    return Box{range.begin >> 3, ((range.end + 7) >> 3) - (range.begin >> 3)};
  };
  for (const Box &bits : bitBoxes) {
    // Rows that start at different bits of a byte go one by one.
    const bool isRegular = bits.pitch % 8 == 0;
    for (int64_t row = 0; row < (isRegular ? 1 : bits.rows); ++row) {
      Box bytes = widen(bits.row(row));
      if (isRegular && bits.rows > 1)
        bytes = bytes.width < bits.pitch / 8
                    ? Box{bytes.begin, bytes.width, bits.rows, bits.pitch / 8}
                    : widen(bits.hull());
      visit(bytes);
    }
  }
}

/// The bit boxes of each operand of an instruction.
class Footprint {
public:
  void assign(const Issued &issued);
  /// For an instruction that touches only these boxes of each operand.
  void assign(const Issued &issued, std::span<const std::vector<Box>> touched);

  /// `view` must be one of that instruction's operands.
  std::span<const Box> of(const View &view) const {
    size_t index = &view - first;
    return {boxes.data() + starts[index], boxes.data() + starts[index + 1]};
  }

private:
  const View *first = nullptr;
  std::vector<Box> boxes;
  std::vector<uint32_t> starts;
};

/// The inputs, outputs and scratch operands of an instruction, which lie side by side.
inline std::span<const View> operandsOf(const Issued &issued) {
  return {issued.inputs.data(),
          issued.inputs.size() + issued.outputs.size() + issued.scratch.size()};
}

} // namespace foothill::checker
