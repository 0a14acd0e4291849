#include "compiler/Transforms/Sync/Footprint.h"

#include <gtest/gtest.h>
#include <optional>
#include <random>
#include <set>

namespace foothill::sync {
namespace {

class Overlaps : public testing::Test {
protected:
  Linear symbol(Bounds bounds, int loop, bool selects = false) {
    geometry.symbols.push_back({bounds, loop, selects});
    return {0, {{static_cast<int>(geometry.symbols.size()) - 1, 1}}};
  }

  /// Opens a loop inside the last one, and returns its counter.
  Linear loop(int64_t trips) {
    int index = geometry.loops.size();
    geometry.loops.push_back({index - 1, static_cast<int>(geometry.symbols.size())});
    return symbol({0, trips - 1}, index);
  }

  std::optional<Overlap> between(std::vector<Axis> a, std::vector<Axis> b) {
    int innermost = static_cast<int>(geometry.loops.size()) - 1;
    geometry.footprints = {{.memory = 2, .loop = innermost, .charts = {{0, std::move(a)}}},
                           {.memory = 2, .loop = innermost, .charts = {{0, std::move(b)}}}};
    std::vector<std::vector<Overlap>> overlaps = geometry.findOverlaps();
    for (const Overlap &overlap : overlaps[0])
      if (overlap.other == 1)
        return overlap;
    return std::nullopt;
  }

  Overlap withItself(const std::vector<Axis> &axes) { return between(axes, axes).value(); }

  Geometry geometry;
};

TEST_F(Overlaps, ColumnHalvesAreApart) {
  Axis left{{0}, {{64, 8}, {1, 32}}}, right{{32}, left.runs}, middle{{31}, left.runs};
  EXPECT_FALSE(between({left}, {right}));
  EXPECT_TRUE(between({left}, {middle}));
}

TEST_F(Overlaps, TilesOfDifferentIterationsAreApart) {
  Linear row = loop(unbounded), column = loop(4);
  Axis tile{row * (16 * 512) + column * 128, {{512, 16}, {1, 128}}};
  EXPECT_EQ(withItself({tile}).carrier, none);
  tile.runs[1].count = 129;
  EXPECT_EQ(withItself({tile}).carrier, 1);
}

TEST_F(Overlaps, AnOuterLoopThatRepeatsTilesCarriesThem) {
  loop(3);
  EXPECT_EQ(withItself({{loop(4) * 64, {{1, 64}}}}).carrier, 0);
}

TEST_F(Overlaps, AShiftedTileMeetsOnlyAnotherIteration) {
  Linear start = loop(8) * 64;
  Overlap overlap = between({{start, {{1, 64}}}}, {{start + Linear{64}, {{1, 64}}}}).value();
  EXPECT_FALSE(overlap.sameIteration);
  EXPECT_EQ(overlap.carrier, 0);
}

TEST_F(Overlaps, QuotientAndRemainderFixTheIteration) {
  Linear columns = symbol({}, none), index = loop(unbounded);
  std::vector<Axis> tile{{symbol({}, 0) * 16, {{1, 16}}}, {symbol({}, 0) * 32, {{1, 32}}}};
  EXPECT_EQ(withItself(tile).carrier, 0);
  geometry.divisions.push_back({index, columns, 2, 3});
  EXPECT_EQ(withItself(tile).carrier, none);
}

TEST_F(Overlaps, ASlotIndexIsARotor) {
  loop(8);
  Linear slot = symbol({0, 1}, 0, true);
  EXPECT_EQ(withItself({{slot * 64, {{1, 64}}}}).rotor, 1);
  EXPECT_EQ(withItself({{slot * 64, {{1, 65}}}}).rotor, none);
}

TEST_F(Overlaps, AgreeWithEnumeration) {
  std::mt19937 random(7);
  Linear counter = loop(3);
  auto pick = [&](int limit) { return static_cast<int64_t>(random() % limit); };
  auto meet = [](const Axis &a, int i, const Axis &b, int j) {
    std::set<int64_t> points[2];
    for (auto [axis, iteration, set] : {std::tuple(&a, i, points), std::tuple(&b, j, points + 1)})
      for (int x = 0; x < axis->runs[0].count; ++x)
        for (int y = 0; y < axis->runs[1].count; ++y)
          set->insert(axis->start.constant + axis->start.terms.at(0) * iteration +
                      x * axis->runs[0].stride + y * axis->runs[1].stride);
    return std::erase_if(points[0], [&](int64_t point) { return points[1].contains(point); }) > 0;
  };
  for (int round = 0; round < 3000; ++round) {
    Linear start = counter * (1 + pick(20));
    Axis a{start + Linear{pick(30)}, {{pick(25) - 8, 1 + pick(3)}, {1 + pick(2), 1 + pick(4)}}};
    Axis b{start + Linear{pick(30)}, {{pick(25) - 8, 1 + pick(3)}, {1 + pick(2), 1 + pick(4)}}};
    bool same = false, carried = false;
    for (int i = 0; i < 3; ++i)
      for (int j = 0; j < 3; ++j)
        (i == j ? same : carried) |= meet(a, i, b, j);
    Overlap overlap = between({a}, {b}).value_or(Overlap{});
    ASSERT_EQ(overlap.sameIteration, same) << round;
    ASSERT_EQ(overlap.carrier == 0, carried) << round;
  }
}

} // namespace
} // namespace foothill::sync
