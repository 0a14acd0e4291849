#include "tests/fuzz/sync/Generator.h"

namespace foothill::fuzz {

std::string Generator::Tile::type() const {
  std::string layout = pitch ? llvm::formatv(", strided<[{0}, 1], offset: ?>", pitch).str() : "";
  return llvm::formatv("memref<{0}x{1}xi32{2}, #hivm.address_space<{3}>>",
                       ragged ? "?" : std::to_string(rows), columns, layout, space);
}

bool Generator::Tile::mayAlias(const Tile &other) const {
  return std::ranges::any_of(roots, [&](int root) { return other.roots.contains(root); });
}

Generator::Index Generator::constant(int64_t value) {
  int id = values++;
  line("%{0} = arith.constant {1} : index", id, value);
  act([=](Machine &m) { m[id].number = value; });
  return {id, value};
}

Generator::Index Generator::combine(const char *op, Index a, Index b, int64_t most,
                                    const std::function<int64_t(int64_t, int64_t)> &function) {
  int id = values++;
  line("%{0} = arith.{1} %{2}, %{3} : index", id, op, a.id, b.id);
  act([=](Machine &m) { m[id].number = function(m[a.id].number, m[b.id].number); });
  return {id, most};
}

/// A multiple of `unit` that is at most `most`, made of the indices in scope.
Generator::Index Generator::offset(int64_t most, int64_t unit) {
  Index sum = constant(chance(60) ? 0 : below(most / unit + 1) * unit);
  for (int64_t terms = below(3); terms > 0; --terms) {
    Index index = chance(50) ? scope.indices.back() : pick(scope.indices);
    int64_t factor = unit << below(3);
    if (sum.most + index.most * factor > most)
      continue;
    Index term = combine("muli", index, constant(factor), index.most * factor, std::multiplies());
    sum = combine("addi", sum, term, sum.most + term.most, std::plus());
  }
  return sum;
}

int Generator::condition() {
  Index index = pick(scope.indices), limit = constant(below(index.most + 2));
  int id = values++;
  bool equal = chance(50);
  line("%{0} = arith.cmpi {1}, %{2}, %{3} : index", id, equal ? "eq" : "ult", index.id, limit.id);
  act([=](Machine &m) {
    m[id].number = equal ? m[index.id].number == limit.most : m[index.id].number < limit.most;
  });
  return id;
}

Generator::Tile Generator::allocate(int64_t rows, int64_t columns, const std::string &space) {
  int id = values++;
  Tile tile{id, rows, columns, space, 0, {id}};
  std::string type = space == "ub" ? tile.type() : space == "cc" ? "!sum" : "!factor";
  line("%{0} = memref.alloc() : {1}", id, type);
  if (chance(25))
    line("annotation.mark %{0} {{hivm.multi_buffer = {1} : i32} : {2}", id, 1 + below(4), type);
  act([=](Machine &m) { m[id].window = Window::allocate(rows, columns); });
  return tile;
}

Generator::Tile Generator::slice(const Tile &source, Index row, Index column, int64_t rows,
                                 int64_t columns, const Index *rowsUsed) {
  int64_t pitch = source.pitch ? source.pitch : source.columns;
  Tile tile{values++, rows, columns, source.space, pitch, source.roots, rowsUsed != nullptr};
  std::string count = rowsUsed ? "%" + std::to_string(rowsUsed->id) : std::to_string(rows);
  if (source.space == "gm" && !source.pitch && chance(30)) {
    Index start = combine("muli", row, constant(pitch), 0, std::multiplies());
    start = combine("addi", start, column, 0, std::plus());
    line("%{0} = memref.reinterpret_cast %{1} to offset: [%{2}], sizes: [{3}, {4}], strides: [{5}, "
         "1] : {6} to {7}",
         tile.id, source.id, start.id, count, columns, pitch, source.type(), tile.type());
  } else {
    line("%{0} = memref.subview %{1}[%{2}, %{3}] [{4}, {5}] [1, 1] : {6} to {7}", tile.id,
         source.id, row.id, column.id, count, columns, source.type(), tile.type());
  }
  act([=, id = tile.id, from = source.id, used = rowsUsed ? rowsUsed->id : -1](Machine &m) {
    const Window &whole = m[from].window;
    m[id].window = {whole.data, whole.offset + m[row.id].number * pitch + m[column.id].number,
                    used < 0 ? rows : m[used].number, columns, pitch};
  });
  return tile;
}

Generator::Tile Generator::partOf(const Tile &source, int64_t rows, int64_t columns) {
  if (source.rows == rows && source.columns == columns && chance(80))
    return source;
  if (source.rows > 2 * rows && chance(15))
    return partOf(partOf(source, 2 * rows, source.columns), rows, columns);
  Index row = offset(source.rows - rows, chance(70) ? rows : 1);
  Index column = offset(source.columns - columns, chance(70) ? columns : 8);
  return slice(source, row, column, rows, columns);
}

Generator::Tile Generator::newTile(int64_t rows, int64_t columns) {
  Tile tile = allocate(rows, columns);
  onOneVectorCore([&] {
    if (scope.tiles.empty() || chance(55))
      move("load", globalTile(rows, columns), tile);
    else
      compute(tile);
  });
  return tile;
}

Generator::Tile Generator::source(int64_t rows, int64_t columns) {
  for (int attempt = 0; attempt < 6 && !scope.tiles.empty(); ++attempt) {
    Tile tile = attempt == 0 && chance(60) ? scope.tiles.back() : pick(scope.tiles);
    if (tile.rows >= rows && tile.columns >= columns)
      return partOf(tile, rows, columns);
  }
  Tile tile = allocate(rows, columns);
  move("load", globalTile(rows, columns), tile);
  return tile;
}

Generator::Tile Generator::destination(int64_t rows, int64_t columns) {
  Tile tile = source(rows, columns);
  while (tile.roots.empty())
    tile = newTile(rows, columns);
  return tile;
}

} // namespace foothill::fuzz
