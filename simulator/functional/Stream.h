#pragma once

#include "simulator/functional/Kernels.h"
#include "simulator/functional/Views.h"

#include <algorithm>

namespace foothill::functional {

/// Rows are computed in pieces of this many elements, which stay in the host's first cache.
inline constexpr int64_t pieceLength = 1024;

/// One operand's side of a row: presents pieces of it as dense arrays, copying only if it must.
/// An i1 takes a byte in them. What it returns is valid until its next call.
class Stream {
public:
  Stream(const View &view, int64_t stride)
      : data(view.data), stride(stride), type(view.type), width(byteWidth(view.type)),
        packed(isPacked(view)) {}

  /// Moves to a piece of the row that starts at `rowOffset`.
  void seek(int64_t rowOffset, int64_t start, int64_t length) {
    offset = rowOffset + start * stride;
    count = length;
  }

  const void *readElements();
  const void *readLanes();

  /// Where to put a piece's elements or lanes, before passing that pointer to the write.
  void *elementsToWrite() { return isDense() ? address() : elements; }
  void *lanesToWrite() { return type == laneOf(type) ? elementsToWrite() : lanes; }
  void writeElements(const void *values);
  void writeLanes(const void *values);

private:
  bool isDense() const { return stride == 1 && !packed; }
  std::byte *address() const { return data + offset * width; }
  const void *repeat(std::byte *buffer, uint64_t bits, unsigned bytes);

  std::byte *data;
  int64_t stride;
  DType type;
  unsigned width;
  bool packed;
  int64_t offset = 0;
  int64_t count = 0;
  // What a buffer was last filled with, for a stride of 0.
  uint64_t repeatedBits = 0;
  int64_t repeatedCount = 0;
  alignas(64) std::byte elements[pieceLength * sizeof(uint64_t)];
  alignas(64) std::byte lanes[pieceLength * sizeof(uint64_t)];
};

/// Calls `body` with the length of each piece of each row, with the streams on that piece.
template <typename Body>
void forEachPiece(const Rows &rows, std::initializer_list<Stream *> streams, Body body) {
  rows.forEach([&](const Rows::Offsets &offsets) {
    for (int64_t start = 0; start < rows.length(); start += pieceLength) {
      int64_t count = std::min(pieceLength, rows.length() - start);
      const int64_t *offset = offsets.data();
      for (Stream *stream : streams)
        stream->seek(*offset++, start, count);
      body(count);
    }
  });
}

} // namespace foothill::functional
