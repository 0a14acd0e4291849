#include "simulator/functional/Transpose.h"

#include "simulator/functional/Kernels.h"

#include <cstring>
#include <optional>
#include <utility>

namespace foothill::functional {
namespace {

/// The vectors that every host has.
constexpr size_t vectorBytes = 16;

/// Strides are in bytes.
struct Matrix {
  std::byte *data;
  int64_t stride;
};

template <typename Word, size_t... lane>
void transposeSquare(Matrix from, Matrix to, std::index_sequence<lane...>) {
  constexpr size_t side = sizeof...(lane);
  using Vector [[gnu::vector_size(vectorBytes)]] = Word;
  Vector rows[side], mixed[side];
  (std::memcpy(&rows[lane], from.data + int64_t{lane} * from.stride, vectorBytes), ...);
  // Each perfect shuffle rotates the bits of an element's position by one.
#pragma GCC unroll 4
  for (size_t round = 1; round < side; round *= 2) {
#pragma GCC unroll 8
    for (size_t row = 0; row < side / 2; ++row) {
      const Vector upper = rows[row], lower = rows[row + side / 2];
      mixed[2 * row] = __builtin_shufflevector(upper, lower, lane / 2 + lane % 2 * side...);
      mixed[2 * row + 1] =
          __builtin_shufflevector(upper, lower, (side + lane) / 2 + lane % 2 * side...);
    }
    ((rows[lane] = mixed[lane]), ...);
  }
  (std::memcpy(to.data + int64_t{lane} * to.stride, &rows[lane], vectorBytes), ...);
}

/// The source has so many rows and columns, each at least as many as a vector has lanes.
template <typename Word>
void transpose(Matrix from, Matrix to, int64_t rows, int64_t columns) {
  constexpr int64_t width = sizeof(Word), side = vectorBytes / width;
  // The last square of an axis overlaps the one before.
  for (int64_t top = 0; top < rows; top += side)
    for (int64_t left = 0; left < columns; left += side) {
      const int64_t row = std::min(top, rows - side), column = std::min(left, columns - side);
      transposeSquare<Word>({from.data + row * from.stride + column * width, from.stride},
                            {to.data + column * to.stride + row * width, to.stride},
                            std::make_index_sequence<side>());
    }
}

std::optional<unsigned> denseAxis(const View &view) {
  for (unsigned axis = view.rank; axis-- > 0;)
    if (view.strides[axis] == 1 && view.sizes[axis] * byteWidth(view.type) >= vectorBytes)
      return axis;
  return std::nullopt;
}

} // namespace

bool copyTransposed(const View &from, const View &to) {
  const std::optional<unsigned> across = denseAxis(from), down = denseAxis(to);
  if (!across || !down || across == down || isPacked(from) || isPacked(to))
    return false;
  const int64_t width = byteWidth(to.type);
  View corners = to;
  corners.sizes[*across] = corners.sizes[*down] = 1;
  withWord(width, [&]<typename Word>(Word) {
    Rows{&corners, &from}.forEachElement([&](const Rows::Offsets &at) {
      transpose<Word>({from.data + at[1] * width, from.strides[*down] * width},
                      {to.data + at[0] * width, to.strides[*across] * width}, to.sizes[*down],
                      to.sizes[*across]);
    });
  });
  return true;
}

} // namespace foothill::functional
