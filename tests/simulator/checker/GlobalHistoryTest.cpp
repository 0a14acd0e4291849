#include "simulator/checker/GlobalHistory.h"
#include "tests/support/TestRun.h"

#include <gtest/gtest.h>

namespace foothill::checker {
namespace {

class History : public testing::Test {
protected:
  static constexpr int64_t tiles = 50'000;
  static constexpr Lane stores = laneOf(0, Pipe::MTE3);

  void add(AccessKind kind, uint32_t block, Tick tick, Box box, const Clock &clock = {}) {
    const Pipe pipe = kind == AccessKind::Read ? Pipe::MTE2 : Pipe::MTE3;
    Site site{.instruction = &instruction, .routine = &routine, .block = block, .tick = tick};
    history.add({{site, pipe, laneOf(0, pipe), kind}, box, 1, 0, clock});
  }

  void compact(const Clock &live = {}) {
    history.compact([&](const auto &visitor) { visitor(0, live); });
    largest = std::max(largest, history.size());
  }

  Program program;
  Routine routine;
  Instruction instruction;
  Findings findings{program, ascend910()};
  GlobalHistory history{tiles + 1, false, findings};
  size_t largest = 0;
};

TEST_F(History, AStreamCoalescesButKeepsWhatAClockCanTellApart) {
  Clock halfway;
  halfway.advance(stores, tiles / 2);
  for (Tick tile = 0; tile < tiles; ++tile) {
    add(AccessKind::Write, 0, tile + 1, {tile * 64, 64});
    compact(halfway);
  }
  EXPECT_LT(largest, 5000U);
  add(AccessKind::Read, 0, tiles + 1, {0, tiles / 2 * 64}, halfway);
  EXPECT_FALSE(findings.hasErrors());
  add(AccessKind::Read, 0, tiles + 2, {tiles / 2 * 64, 1}, halfway);
  EXPECT_TRUE(findings.hasErrors());
}

TEST_F(History, TilesOfFinishedBlocksCoalesce) {
  constexpr int64_t pitch = 100 * 32;
  for (uint32_t block = 0; block < tiles; ++block) {
    add(AccessKind::Write, block, 1, {block / 100 * 8 * pitch + block % 100 * 32, 32, 8, pitch});
    history.finishBlock(block);
    compact();
  }
  EXPECT_LT(largest, 5000U);
  EXPECT_FALSE(findings.hasErrors());
  add(AccessKind::Read, tiles, 1, {12'345, 1});
  EXPECT_TRUE(findings.hasErrors());
}

TEST_F(History, KeepsOnlyTheReleasesThatPublishSomething) {
  GlobalHistory chained(2, true, findings);
  auto access = [&](uint32_t block, AccessKind kind, uint64_t known) {
    Clock clock;
    clock.learn(0, known);
    Site site{.instruction = &instruction, .routine = &routine, .block = block, .tick = 100};
    chained.add({{site, Pipe::MTE3, stores, kind}, {0, 64}, 1, 0, clock});
  };
  access(0, AccessKind::Write, 0);
  for (Tick generation = 1; generation < tiles; ++generation) {
    Clock released;
    released.advance(stores, generation);
    chained.addRelease(0, 0, generation, released);
    chained.compact([](const auto &) {});
  }
  EXPECT_LT(chained.size(), 5000U);
  access(1, AccessKind::Read, 100);
  EXPECT_FALSE(findings.hasErrors());
  access(1, AccessKind::Read, 99);
  EXPECT_TRUE(findings.hasErrors());
}

} // namespace
} // namespace foothill::checker
