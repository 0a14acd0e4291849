#include "simulator/checker/Shadow.h"
#include "simulator/checker/Taint.h"

#include <gtest/gtest.h>

#include <random>
#include <set>
#include <thread>

namespace foothill::checker {
namespace {

std::set<int64_t> pointsOf(const Box &box) {
  std::set<int64_t> points;
  for (int64_t row = 0; row < box.rows; ++row)
    for (int64_t point = box.row(row).begin; point < box.row(row).end; ++point)
      points.insert(point);
  return points;
}

Box randomBox(std::mt19937 &random) {
  Box box{int64_t(random() % 24), int64_t(1 + random() % 4), int64_t(1 + random() % 5)};
  box.pitch = box.rows == 1 ? 0 : box.width + 1 + random() % 5;
  return box;
}

TEST(Region, FirstOverlapIsTheLeastSharedPoint) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 20'000; ++trial) {
    Box a = randomBox(random);
    Box b = randomBox(random);
    std::vector<int64_t> shared;
    std::ranges::set_intersection(pointsOf(a), pointsOf(b), std::back_inserter(shared));
    std::optional<Range> overlap = firstOverlap(a, b);
    ASSERT_EQ(overlap.has_value(), !shared.empty());
    if (overlap)
      ASSERT_EQ(overlap->begin, shared.front());
  }
}

TEST(Region, ExtendGivesExactlyTheDisjointUnion) {
  std::mt19937 random(2);
  int extended = 0;
  for (int trial = 0; trial < 50'000; ++trial) {
    const Box a = randomBox(random);
    const Box b = randomBox(random);
    Box both = a;
    if (!both.extend(b))
      continue;
    ++extended;
    std::set<int64_t> expected = pointsOf(a);
    expected.merge(pointsOf(b));
    ASSERT_EQ(pointsOf(both), expected);
    ASSERT_EQ(expected.size(), pointsOf(a).size() + pointsOf(b).size());
  }
  EXPECT_GT(extended, 100);
}

TEST(Region, BoxesHoldExactlyTheBitsAndBytesOfAView) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 3'000; ++trial) {
    View view{.space = Space::UB, .type = trial % 2 ? DType::I1 : DType::I8, .value = 32};
    view.rank = random() % 5;
    view.offset = 200 + random() % 8;
    for (unsigned axis = 0; axis < view.rank; ++axis) {
      view.sizes[axis] = 1 + random() % 4;
      view.strides[axis] = int64_t(random() % 21) - 4;
    }
    std::set<int64_t> bits;
    std::set<int64_t> bytes;
    for (int64_t index = 0; index < view.elementCount(); ++index)
      for (unsigned bit = 0; bit < view.elementBits(); ++bit)
        bytes.insert(
            *bits.insert(256 + offsetOfElement(view, index) * view.elementBits() + bit).first / 8);

    std::vector<Box> boxes;
    appendBitBoxes(view, boxes);
    std::set<int64_t> foundBits;
    std::set<int64_t> foundBytes;
    for (const Box &box : boxes)
      foundBits.merge(pointsOf(box));
    forEachByteBox(boxes, [&](const Box &part) { foundBytes.merge(pointsOf(part)); });
    ASSERT_EQ(foundBits, bits);
    ASSERT_EQ(foundBytes, bytes);
  }
}

TEST(Region, ATransposedTileIsOneBox) {
  View view{.space = Space::GM, .type = DType::F16, .rank = 2};
  view.sizes = {128, 64};
  view.strides = {1, 4096};
  std::vector<Box> boxes;
  appendBitBoxes(view, boxes);
  EXPECT_EQ(boxes, (std::vector<Box>{{0, 128 * 16, 64, 4096 * 16}}));
}

TEST(Shadow, AgreesWithAFlagForEachBit) {
  constexpr int64_t size = 2048;
  std::mt19937 random(4);
  Shadow shadow(0, size / 8);
  std::vector<bool> plain(size);
  auto randomRange = [&] {
    int64_t begin = random() % size;
    return Range{begin, std::min<int64_t>(size, begin + 1 + random() % (random() % 2 ? 12 : 1500))};
  };
  for (int trial = 0; trial < 5'000; ++trial) {
    Range changed = randomRange();
    bool defined = random() % 3 != 0;
    shadow.set(changed, defined);
    std::fill(plain.begin() + changed.begin, plain.begin() + changed.end, defined);

    Range asked = randomRange();
    auto end = plain.begin() + asked.end;
    auto hole = std::find(plain.begin() + asked.begin, end, false);
    ASSERT_EQ(shadow.isDefined(asked), hole == end);
    ASSERT_EQ(shadow.firstUndefined(asked),
              (Range{hole - plain.begin(), std::find(hole, end, true) - plain.begin()}));
  }
}

TEST(Shadow, OfGlobalMemoryIsSharedByThreads) {
  constexpr int64_t origin = 1 << 20, threads = 4, rows = 2000, rowBits = 8 * 40;
  Shadow shadow(origin, threads * rows * rowBits / 8);
  {
    std::vector<std::jthread> writers;
    writers.reserve(threads);
    for (int64_t own = 0; own < threads; ++own)
      writers.emplace_back([&shadow, own] {
        for (int64_t row = 0; row < rows; ++row)
          shadow.set(Box{8 * origin + (row * threads + own) * rowBits, rowBits}, true);
      });
  }
  EXPECT_TRUE(shadow.isDefined(Box{8 * origin, threads * rows * rowBits}));
}

TEST(ByteFlags, AgreeWithAPlainArrayAcrossPages) {
  constexpr int64_t size = 20'000;
  std::mt19937 random(5);
  ByteFlags flags(size);
  std::vector<char> plain(size);
  auto randomRange = [&] {
    int64_t begin = random() % size;
    return Range{begin, std::min<int64_t>(size, begin + random() % (random() % 2 ? 100 : size))};
  };
  for (int trial = 0; trial < 3'000; ++trial) {
    const Range changed = randomRange(), asked = randomRange();
    const bool value = random() % 2;
    flags.set(changed, value);
    std::fill(plain.data() + changed.begin, plain.data() + changed.end, value);
    ASSERT_EQ(flags[asked.begin], plain[asked.begin] != 0);
    for (bool wanted : {false, true})
      ASSERT_EQ(flags.find(asked, wanted),
                std::find(plain.data() + asked.begin, plain.data() + asked.end, wanted) -
                    plain.data());
  }
}

TEST(ByteFlags, TakeNoRoomForWhatIsWrittenThrough) {
  constexpr int64_t size = 1 << 26, tile = 10'000;
  ByteFlags flags(size);
  for (int64_t at = 0; at < size; at += tile)
    flags.set({at, std::min(size, at + tile)}, true);
  EXPECT_EQ(flags.find({0, size}, false), size);
  EXPECT_EQ(flags.mixedPages(), 1);
}

} // namespace
} // namespace foothill::checker
