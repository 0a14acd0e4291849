#include "tests/fuzz/sync/Generator.h"

namespace foothill::fuzz {

void Generator::move(const char *op, const Tile &from, const Tile &to) {
  line("hivm.hir.{0} ins(%{1} : {2}) outs(%{3} : {4})", op, from.id, from.type(), to.id, to.type());
  act([a = from.id, b = to.id](Machine &m) {
    m[b].window.fill([&](int64_t row, int64_t column) { return m[a].window.at(row, column); });
  });
}

void Generator::compute(const Tile &result, const Tile *first) {
  // An op may work in place, but not on a shifted view of its own result.
  auto operand = [&] {
    Tile tile = source(result.rows, result.columns);
    return tile.mayAlias(result) ? result : tile;
  };
  Tile a = first ? *first : operand(), b = operand();
  bool adds = chance(50);
  line("hivm.hir.{0} ins(%{1}, %{2} : {3}, {4}) outs(%{5} : {6})", adds ? "vadd" : "vsub", a.id,
       b.id, a.type(), b.type(), result.id, result.type());
  act([=, a = a.id, b = b.id, c = result.id](Machine &m) {
    m[c].window.fill([&](int64_t row, int64_t column) {
      int64_t x = m[a].window.at(row, column), y = m[b].window.at(row, column);
      return adds ? x + y : x - y;
    });
  });
}

/// The two vector cores of a block would race with each other.
void Generator::onOneVectorCore(const std::function<void()> &work) {
  if (cores != Cores::Mixed)
    return work();
  line("scf.if %leads {{");
  act(std::bind_front(perform, nested(work)));
  line("}");
}

void Generator::vectorWork() {
  int64_t rows = 1 << below(3), columns = 8 << below(3), kind = below(100);
  if (kind < 30)
    return scope.tiles.push_back(newTile(rows, columns));
  if (kind < 36 && !scope.tiles.empty()) {
    Tile a = pick(scope.tiles), b = pick(scope.tiles);
    if (a.type() != b.type() || a.roots.empty() || b.roots.empty())
      return;
    int choice = condition(), id = values++;
    line("%{0} = arith.select %{1}, %{2}, %{3} : {4}", id, choice, a.id, b.id, a.type());
    act([=, a = a.id, b = b.id](Machine &m) { m[id] = m[m[choice].number ? a : b]; });
    a.id = id;
    a.roots.merge(b.roots);
    return scope.tiles.push_back(a);
  }
  onOneVectorCore([&] {
    if (kind < 52) {
      compute(destination(rows, columns));
    } else if (kind < 62) {
      Tile to = destination(rows, columns);
      move("load", globalTile(rows, columns), to);
    } else if (kind < 86) {
      Tile from = source(rows, columns);
      move("store", from, globalTile(rows, columns));
    } else if (kind < 92) {
      raggedTransfer();
    } else {
      scalarWork();
    }
  });
}

void Generator::raggedTransfer() {
  Index index = pick(scope.indices), zero = constant(0);
  Index rows =
      combine("minsi", index, constant(2), 2, [](int64_t a, int64_t b) { return std::min(a, b); });
  Tile near = slice(destination(2, 8), zero, zero, 2, 8, &rows);
  Tile far = slice(globalTile(2, 8), zero, zero, 2, 8, &rows);
  if (chance(50))
    move("load", far, near);
  else
    move("store", near, far);
}

void Generator::scalarWork() {
  Tile from = chance(75) ? source(1, 8) : globalTile(1, 8);
  Index zero = constant(0), column = offset(7, 1);
  int loaded = values++;
  line("%{0} = memref.load %{1}[%{2}, %{3}] : {4}", loaded, from.id, zero.id, column.id,
       from.type());
  act([=, id = from.id](Machine &m) {
    m[loaded].number = m[id].window.at(0, m[column.id].number);
  });
  if (chance(30)) {
    Index wide{values++};
    line("%{0} = arith.index_cast %{1} : i32 to index", wide.id, loaded);
    act([=](Machine &m) { m[wide.id] = m[loaded]; });
    return scope.indices.push_back(combine("andi", wide, constant(1), 1, std::bit_and()));
  }
  Tile to = chance(75) ? destination(1, 8) : globalTile(1, 8);
  column = offset(7, 1);
  line("memref.store %{0}, %{1}[%{2}, %{3}] : {4}", loaded, to.id, zero.id, column.id, to.type());
  act([=, id = to.id](Machine &m) { m[id].window.at(0, m[column.id].number) = m[loaded].number; });
}

/// 16 rows of 32 bytes, from the argument that is also viewed as i32.
Generator::Tile Generator::loadFactor() {
  Tile factor =
      !scope.factors.empty() && chance(25) ? pick(scope.factors) : allocate(16, 8, "cbuf");
  Index row = offset(matrixRows - 16, 8), column = offset(4 * matrixColumns - 32, 32);
  int view = values++;
  line("%{0} = memref.subview %bytes[%{1}, %{2}] [16, 32] [1, 1] : !bytes to !rows", view, row.id,
       column.id);
  line("hivm.hir.nd2nz {{dst_continuous} ins(%{0} : !rows) outs(%{1} : !factor)", view, factor.id);
  act([=, id = factor.id](Machine &m) {
    m[id].window.fill([&](int64_t r, int64_t c) {
      return m[1].window.at(m[row.id].number + r, m[column.id].number / 4 + c);
    });
  });
  return factor;
}

void Generator::multiply(const Tile &sum, bool starts) {
  auto factor = [&] {
    return scope.factors.empty() || chance(50) ? loadFactor() : pick(scope.factors);
  };
  int a = factor().id, b = factor().id, fresh = starts ? -1 : condition();
  line("hivm.hir.mmadL1 {{b_transpose} ins(%{0}, %{1}, %{2}, %c16, %c32, %c16 : !factor, !factor, "
       "i1, index, index, index) outs(%{3} : !sum)",
       a, b, starts ? "true" : std::to_string(fresh), sum.id);
  act([=, c = sum.id](Machine &m) {
    m[c].window.fill([&](int64_t row, int64_t column) {
      int64_t total = starts || m[fresh].number ? 0 : m[c].window.at(row, column);
      for (int64_t k = 0; k < 32; ++k)
        total += m[a].window.byteAt(row, k) * m[b].window.byteAt(column, k);
      return total;
    });
  });
}

void Generator::cubeWork() {
  int64_t kind = below(100);
  if (kind < 15)
    return scope.factors.push_back(loadFactor());
  if (kind < 40 || scope.sums.empty()) {
    scope.sums.push_back(allocate(16, 16, "cc"));
    return multiply(scope.sums.back(), true);
  }
  Tile sum = chance(60) ? scope.sums.back() : pick(scope.sums);
  if (kind < 60)
    return multiply(sum, false);
  Tile to = globalTile(16, 16);
  line("hivm.hir.fixpipe {{dma_mode = #hivm.dma_mode<nz2nd>} ins(%{0} : !sum) outs(%{1} : {2})",
       sum.id, to.id, to.type());
  act([a = sum.id, b = to.id](Machine &m) {
    m[b].window.fill([&](int64_t row, int64_t column) { return m[a].window.at(row, column); });
  });
}

void Generator::handWrittenSync() {
  std::vector<std::string> pipes{"MTE2", "V", "MTE3", "S"};
  if (cores == Cores::Cube)
    pipes = {"MTE2", "MTE1", "M", "FIX"};
  std::string from = pick(pipes), to = pick(pipes);
  if (from == to)
    return line("hivm.hir.pipe_barrier[<PIPE_{0}>]", from == "S" || from == "V" ? "ALL" : from);
  std::string flag = llvm::formatv("[<PIPE_{0}>, <PIPE_{1}>, <EVENT_ID{2}>]", from, to,
                                   from == "M" ? 2 : below(2));
  if (!raisedFlags.insert(flag).second)
    return;
  line("hivm.hir.set_flag{0}", flag);
  statements(below(3));
  line("hivm.hir.wait_flag{0}", flag);
  raisedFlags.erase(flag);
}

} // namespace foothill::fuzz
