// Walking strided views, a row at a time.
#pragma once

#include "simulator/program/Issued.h"

#include <memory>

namespace foothill::functional {

/// Thrown when an instruction would need an element that an operand does not have.
struct OutsideOperand {};

inline void require(bool inside) {
  if (!inside)
    throw OutsideOperand{};
}

inline bool isPacked(const View &view) { return view.elementBits() == 1; }

/// The same bytes as elements of another type of the same width.
inline View retyped(View view, DType type) {
  view.type = type;
  return view;
}

/// A view that repeats one element, which must outlive it.
View repeated(DType type, const uint64_t &bits, const View &shape);

/// An operand as a view of this shape. A register and axes of extent 1 are repeated.
View broadcast(const View &operand, const View &shape);

/// The part of a view that has `size` elements from `start` on one axis.
View sliced(View view, unsigned axis, int64_t start, int64_t size);

/// A vector that straddles two lines of the host's cache takes twice as long to load.
inline constexpr size_t hostLineBytes = 64;

inline std::byte *alignToHostLine(std::byte *place) {
  return place + -reinterpret_cast<uintptr_t>(place) % hostLineBytes;
}

/// A dense array on the host, with unspecified contents.
class Temporary {
public:
  Temporary() = default;
  Temporary(DType type, std::span<const int64_t> shape);
  Temporary(DType type, const View &shape) : Temporary(type, {shape.sizes.data(), shape.rank}) {}

  template <typename T>
  T *data() const {
    return reinterpret_cast<T *>(view.data);
  }

  View view;

private:
  std::unique_ptr<std::byte[]> storage;
};

/// Whether writing `output` in order could change an element of `input` before it is read.
bool clobbers(const View &output, const View &input);

/// Up to four views of one shape, as few and as long rows as their strides allow.
class Rows {
public:
  static constexpr unsigned mostViews = 4;
  using Offsets = std::array<int64_t, mostViews>;

  explicit Rows(std::initializer_list<const View *> views);

  int64_t length() const { return sizes[0]; }
  /// The stride of a view along a row.
  int64_t stride(unsigned view) const { return strides[0][view]; }

  /// The stride of a view from one row to the next.
  int64_t pitch(unsigned view) const { return strides[1][view]; }

  /// Calls `body` with the offset of each row's first element in each view.
  template <typename Body>
  void forEach(Body body) const {
    if (length() == 0)
      return;
    std::array<int64_t, maxRank> index{};
    Offsets plane = start;
    for (;;) {
      Offsets row = plane;
      const Offsets step = strides[1];
      for (int64_t left = sizes[1]; left > 0; --left) {
        body(row);
        advance(row, step, 1);
      }
      unsigned axis = 2;
      for (; axis < rank && ++index[axis] == sizes[axis]; ++axis) {
        index[axis] = 0;
        advance(plane, strides[axis], 1 - sizes[axis]);
      }
      if (axis >= rank)
        return;
      advance(plane, strides[axis], 1);
    }
  }

  /// The same for each element.
  template <typename Body>
  void forEachElement(Body body) const {
    forEach([&](Offsets offsets) {
      for (int64_t i = 0; i < length(); ++i) {
        body(offsets);
        advance(offsets, strides[0], 1);
      }
    });
  }

private:
  static void advance(Offsets &offsets, const Offsets &step, int64_t times) {
    for (unsigned view = 0; view < mostViews; ++view)
      offsets[view] += step[view] * times;
  }

  // Innermost first. The first two are there even if the rank is lower.
  unsigned rank = 0;
  std::array<int64_t, maxRank> sizes;
  std::array<Offsets, maxRank> strides;
  Offsets start{};
};

} // namespace foothill::functional
