#include "simulator/functional/Fractal.h"

#include "simulator/functional/Elementwise.h"

#include <algorithm>
#include <cstring>

namespace foothill::functional {
namespace {

enum FractalAxis : uint8_t { TileColumn, TileRow, Row, Column };

/// Some tiles along one axis of a matrix, each used to the same extent.
struct Band {
  int64_t firstTile;
  int64_t tiles;
  int64_t extent;
};

/// The whole tiles, and the partial one after them.
std::array<Band, 2> bandsOf(int64_t length, int64_t tileLength) {
  require(tileLength > 0);
  int64_t whole = length / tileLength;
  int64_t rest = length % tileLength;
  return {{{0, whole, tileLength}, {whole, rest != 0, rest}}};
}

View tilesOf(const View &fractal, Band rows, Band columns) {
  View part = sliced(fractal, TileColumn, columns.firstTile, columns.tiles);
  part = sliced(part, TileRow, rows.firstTile, rows.tiles);
  return sliced(sliced(part, Row, 0, rows.extent), Column, 0, columns.extent);
}

/// Walks along the rows of the matrix, which may lie far apart, and not down its columns.
View inRowOrder(View tiles) {
  for (auto *values : {&tiles.sizes, &tiles.strides})
    std::rotate(values->begin(), values->begin() + TileRow, values->begin() + Column);
  return tiles;
}

/// Calls `body` on matching views of rank 4 that together cover the matrix.
template <typename Body>
void forEachPart(const View &matrix, const View &fractal, Body body) {
  if (matrix.elementCount() == 0)
    return;
  int64_t rowStride = matrix.strides[0];
  int64_t columnStride = matrix.strides[1];
  for (Band rows : bandsOf(matrix.sizes[0], fractal.sizes[Row])) {
    for (Band columns : bandsOf(matrix.sizes[1], fractal.sizes[Column])) {
      if (rows.tiles == 0 || columns.tiles == 0)
        continue;
      View tiled = matrix;
      tiled.rank = 4;
      tiled.strides = {fractal.sizes[Column] * columnStride, fractal.sizes[Row] * rowStride,
                       rowStride, columnStride};
      tiled.offset +=
          columns.firstTile * tiled.strides[TileColumn] + rows.firstTile * tiled.strides[TileRow];
      View tiles = tilesOf(fractal, rows, columns);
      tiled.sizes = tiles.sizes;
      body(inRowOrder(tiled), inRowOrder(tiles));
    }
  }
}

/// Copies views in row order whose pieces of rows are dense and of `bytes`. The rows of a matrix,
/// and the columns of fractals, tend to lie a power of two apart and so to share sets of the host's
/// cache. A few rows at a time fill whole lines on both sides before they are evicted.
template <int64_t bytes>
void copyPieces(const View &from, const View &to) {
  constexpr int64_t rowsAtOnce = 4;
  const int64_t width = byteWidth(to.type), pieces = to.sizes[2];
  auto stridesOf = [&](const View &view) {
    return std::array{view.strides[0] * width, view.strides[1] * width, view.strides[2] * width};
  };
  const auto [fromBand, fromRow, fromPiece] = stridesOf(from);
  const auto [toBand, toRow, toPiece] = stridesOf(to);
  for (int64_t band = 0; band < to.sizes[0]; ++band) {
    // The host cannot guess where the next short row of a large matrix is.
    const int64_t ahead = band + 1 < to.sizes[0] ? fromBand : 0;
    for (int64_t first = 0; first < to.sizes[1]; first += rowsAtOnce) {
      const int64_t rows = std::min(rowsAtOnce, to.sizes[1] - first);
      const std::byte *source = from.data + from.offset * width + band * fromBand + first * fromRow;
      std::byte *target = to.data + to.offset * width + band * toBand + first * toRow;
      for (int64_t piece = 0; piece < pieces; ++piece)
        for (int64_t row = 0; row < rows; ++row) {
          const std::byte *next = source + piece * fromPiece + row * fromRow;
          __builtin_prefetch(next + ahead, /*write=*/0, /*locality=*/2);
          std::memcpy(target + piece * toPiece + row * toRow, next, bytes);
        }
    }
  }
}

void copyPart(const View &from, const View &to) {
  bool isPlain = from.strides[3] == 1 && to.strides[3] == 1 && !isPacked(to) &&
                 from.elementBits() == to.elementBits() && !clobbers(to, from);
  int64_t bytes = isPlain ? to.sizes[3] * byteWidth(to.type) : 0;
  if (bytes == 16)
    copyPieces<16>(from, to);
  else if (bytes == 32)
    copyPieces<32>(from, to);
  else if (bytes == 64)
    copyPieces<64>(from, to);
  else
    copyElements(from, to);
}

} // namespace

void copyToFractal(const View &matrix, const View &fractal) {
  forEachPart(matrix, fractal, copyPart);
}

void copyFromFractal(const View &fractal, const View &matrix) {
  forEachPart(matrix, fractal, [](const View &part, const View &tiles) { copyPart(tiles, part); });
}

void clearFractalMargin(const View &fractal, int64_t rows, int64_t columns) {
  if (rows == 0 || columns == 0)
    return;
  int64_t width = fractal.sizes[Column];
  Band partial = bandsOf(columns, width)[1];
  if (partial.tiles == 0)
    return;
  for (Band band : bandsOf(rows, fractal.sizes[Row])) {
    View tiles = tilesOf(fractal, band, {partial.firstTile, 1, width});
    fillElements(0, sliced(tiles, Column, partial.extent, width - partial.extent));
  }
}

void requireCorner(const View &fractal, int64_t rows, int64_t columns) {
  require(rows >= 0 && rows <= fractal.sizes[TileRow] * fractal.sizes[Row]);
  require(columns >= 0 && columns <= fractal.sizes[TileColumn] * fractal.sizes[Column]);
}

Temporary unpackFractal(const View &fractal, int64_t rows, int64_t columns) {
  requireCorner(fractal, rows, columns);
  Temporary matrix(fractal.type, std::array{rows, columns});
  copyFromFractal(fractal, matrix.view);
  return matrix;
}

} // namespace foothill::functional
