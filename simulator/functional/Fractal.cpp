#include "simulator/functional/Fractal.h"

#include "simulator/functional/Elementwise.h"

#include <algorithm>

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

} // namespace

void copyToFractal(const View &matrix, const View &fractal) {
  forEachPart(matrix, fractal,
              [](const View &part, const View &tiles) { copyElements(part, tiles); });
}

void copyFromFractal(const View &fractal, const View &matrix) {
  forEachPart(matrix, fractal,
              [](const View &part, const View &tiles) { copyElements(tiles, part); });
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

Temporary unpackFractal(const View &fractal, int64_t rows, int64_t columns) {
  require(rows >= 0 && rows <= fractal.sizes[TileRow] * fractal.sizes[Row]);
  require(columns >= 0 && columns <= fractal.sizes[TileColumn] * fractal.sizes[Column]);
  Temporary matrix(fractal.type, std::array{rows, columns});
  copyFromFractal(fractal, matrix.view);
  return matrix;
}

} // namespace foothill::functional
