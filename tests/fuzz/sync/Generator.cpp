#include "tests/fuzz/sync/Generator.h"

#include "llvm/ADT/StringExtras.h"

#include <utility>

namespace foothill::fuzz {

constexpr int deepest = 4;

Kernel Generator::generate() {
  values = 4;
  budget = 5 + below(40);
  globals = {{0, matrixRows, matrixColumns, "gm", 0, {0}},
             {3, matrixRows, matrixColumns, "gm", 0, {1}}};
  scope.indices = {{2, largestArgument}};
  text = llvm::formatv(R"(!flat = memref<{0}xi8, #hivm.address_space<gm>>
!bytes = memref<{1}x{2}xi8, #hivm.address_space<gm>>
!rows = memref<16x32xi8, strided<[{2}, 1], offset: ?>, #hivm.address_space<gm>>
!factor = memref<1x1x16x32xi8, #hivm.address_space<cbuf>>
!sum = memref<1x1x16x16xi32, #hivm.address_space<cc>>
func.func @generated(%0: {3}, %1: !flat, %2: index)
    attributes {{hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {{
  %true = arith.constant true
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %bytes = memref.view %1[%c0][] : !flat to !bytes
  %3 = memref.view %1[%c0][] : !flat to {3}
)",
                       4 * matrixRows * matrixColumns, matrixRows, 4 * matrixColumns,
                       globals[0].type());
  act([](Machine &m) { m[3] = m[1]; });
  if (cores == Cores::Mixed) {
    line("%zero = arith.constant 0 : i64");
    line("%lane = hivm.hir.get_sub_block_idx -> i64");
    line("%leads = arith.cmpi eq, %lane, %zero : i64");
  }
  while (budget > 0)
    statements(1);
  // What is never stored could be wrong unseen.
  for (const Tile &tile : std::vector(scope.tiles))
    if (chance(60))
      onOneVectorCore([&] { move("store", tile, globalTile(tile.rows, tile.columns)); });
  line("return");
  return {text + "}\n", actions, static_cast<size_t>(values)};
}

Actions Generator::nested(const std::function<void()> &body) {
  Scope outerScope = scope;
  Actions outerActions = std::exchange(actions, {});
  ++depth;
  body();
  --depth;
  scope = outerScope;
  return std::exchange(actions, outerActions);
}

void Generator::statements(int64_t count) {
  for (; count > 0; --count) {
    int64_t kind = --budget > 0 && depth < deepest ? below(100) : 100;
    if (kind < 14) {
      forLoop();
    } else if (kind < 17) {
      whileLoop();
    } else if (kind < 25) {
      branch();
    } else if (kind < 30) {
      Index index = scope.indices.back(), divisor = constant(2 + below(2));
      scope.indices.push_back(
          combine("divui", index, divisor, index.most / divisor.most, std::divides()));
      scope.indices.push_back(combine("remui", index, divisor, divisor.most - 1, std::modulus()));
    } else if (kind < 34 && cores != Cores::Mixed) {
      handWrittenSync();
    } else if (cores == Cores::Cube || (cores == Cores::Mixed && chance(45))) {
      cubeWork();
    } else {
      vectorWork();
    }
  }
}

/// A value for the next iteration: a new buffer, one that this iteration was given, or either.
Generator::Tile Generator::handOn(const std::vector<Tile> &carried) {
  Tile old = pick(carried);
  int64_t kind = below(10);
  if (kind < 2)
    return old;
  if (kind < 8) {
    Tile fresh = allocate(old.rows, old.columns);
    compute(fresh, chance(70) ? &old : nullptr);
    fresh.roots.clear();
    scope.tiles.push_back(fresh);
    return fresh;
  }
  int choice = condition(), ids[2];
  Tile result = old;
  result.id = values++;
  Actions arms[2];
  for (int arm : {1, 0}) {
    if (arm)
      line("%{0} = scf.if %{1} -> {2} {{", result.id, choice, old.type());
    else
      line("} else {{");
    arms[arm] = nested([&] {
      ids[arm] = arm || chance(30) ? handOn(carried).id : old.id;
      line("scf.yield %{0} : {1}", ids[arm], old.type());
    });
  }
  line("}");
  act([=, id = result.id](Machine &m) {
    perform(arms[m[choice].number], m);
    m[id] = m[ids[m[choice].number]];
  });
  return result;
}

void Generator::forLoop() {
  // It may carry buffers that it makes anew, which nothing else writes, or swap two that it writes.
  std::vector<Tile> initial, carried, results;
  bool swaps = chance(30);
  if (cores == Cores::Vector && chance(25)) {
    std::set<int> roots;
    for (int64_t count = swaps ? 2 : 1 + below(2); count > 0; --count) {
      bool passesOn = !swaps && !scope.tiles.empty() && scope.tiles.back().roots.empty();
      initial.push_back(passesOn ? scope.tiles.back() : newTile(2, 8));
      if (swaps)
        roots.insert(initial.back().id);
    }
    for (const Tile &tile : initial) {
      carried.push_back({values++, tile.rows, tile.columns, "ub", 0, roots});
      results.push_back({values++, tile.rows, tile.columns, "ub", 0, roots});
    }
  }
  Index first = chance(80) ? constant(0) : pick(scope.indices), step = constant(chance(85) ? 1 : 2);
  Index end = chance(65) ? constant(below(6)) : pick(scope.indices);
  Index counter{values++, std::max<int64_t>(end.most - 1, 0)};
  auto list = [](const std::vector<Tile> &tiles, auto describe) {
    return llvm::join(llvm::map_range(tiles, describe), ", ");
  };
  auto name = [](const Tile &tile) { return "%" + std::to_string(tile.id); };
  std::string types = list(carried, std::mem_fn(&Tile::type));
  std::string head =
      llvm::formatv("scf.for %{0} = %{1} to %{2} step %{3}", counter.id, first.id, end.id, step.id);
  auto start = [&](const Tile &tile) {
    return name(tile) + " = " + name(initial[&tile - carried.data()]);
  };
  if (carried.empty())
    line("{0} {{", head);
  else
    line("{0} = {1} iter_args({2}) -> ({3}) {{", list(results, name), head, list(carried, start),
         types);

  std::vector<Tile> yielded;
  Actions body = nested([&] {
    scope.indices.push_back(counter);
    llvm::append_range(scope.tiles, carried);
    statements(1 + below(6));
    if (carried.empty())
      return;
    for (size_t i = 0; i < carried.size(); ++i)
      yielded.push_back(swaps ? carried[1 - i] : handOn(carried));
    statements(below(3));
    line("scf.yield {0} : {1}", list(yielded, name), types);
  });
  line("}");
  act([=](Machine &m) {
    auto assign = [&](const std::vector<Tile> &to, const std::vector<Tile> &from) {
      std::vector<Cell> cells;
      cells.reserve(from.size());
      for (const Tile &tile : from)
        cells.push_back(m[tile.id]);
      for (size_t i = 0; i < to.size(); ++i)
        m[to[i].id] = cells[i];
    };
    assign(carried, initial);
    for (int64_t i = m[first.id].number; i < m[end.id].number; i += step.most) {
      m[counter.id].number = i;
      perform(body, m);
      assign(carried, yielded);
    }
    assign(results, carried);
  });
  llvm::append_range(scope.tiles, results);
}

void Generator::whileLoop() {
  Index end = chance(50) ? constant(below(4)) : pick(scope.indices);
  Index tested{values++, end.most}, counter{values++, std::max<int64_t>(end.most - 1, 0)}, next;
  line("%last{0} = scf.while (%{0} = %c0) : (index) -> index {{", tested.id);
  Actions before = nested([&] {
    scope.indices.push_back(tested);
    statements(below(3));
    line("%more{0} = arith.cmpi ult, %{0}, %{1} : index", tested.id, end.id);
    line("scf.condition(%more{0}) %{0} : index", tested.id);
  });
  line("} do {{ ^body(%{0}: index):", counter.id);
  Actions after = nested([&] {
    scope.indices.push_back(counter);
    statements(1 + below(5));
    next = combine("addi", counter, constant(1), 0, std::plus());
    line("scf.yield %{0} : index", next.id);
  });
  line("}");
  act([=](Machine &m) {
    for (m[tested.id].number = 0;; m[tested.id] = m[next.id]) {
      perform(before, m);
      if (m[tested.id].number >= m[end.id].number)
        break;
      m[counter.id] = m[tested.id];
      perform(after, m);
    }
  });
}

void Generator::branch() {
  int choice = condition();
  line("scf.if %{0} {{", choice);
  Actions taken = nested([&] { statements(1 + below(4)); }), other;
  if (chance(50)) {
    line("} else {{");
    other = nested([&] { statements(1 + below(4)); });
  }
  line("}");
  act([=](Machine &m) { perform(m[choice].number ? taken : other, m); });
}

} // namespace foothill::fuzz
