#include "compiler/Transforms/Memory/Packing.h"

#include <gtest/gtest.h>
#include <random>

namespace foothill::memory {
namespace {

Buffer temporary(int64_t bytes, Span live) {
  return {.bytes = bytes, .alignment = 32, .live = live, .loop = live, .nest = live};
}

Buffer tile(int64_t bytes, Span live, Span loop, int slots = 2) {
  return {.bytes = bytes,
          .alignment = 32,
          .slots = slots,
          .transferred = true,
          .live = live,
          .loop = loop,
          .nest = loop};
}

Problem problemOf(int64_t capacity, std::vector<Buffer> buffers) {
  Problem problem;
  problem.capacity = capacity;
  problem.buffers = std::move(buffers);
  return problem;
}

void expectSound(const Problem &problem, const Plan &plan) {
  auto apart = [](int64_t a, int64_t aBytes, int64_t b, int64_t bBytes) {
    return a + aBytes <= b || b + bBytes <= a;
  };
  for (size_t i = 0; i < problem.buffers.size(); ++i) {
    const Buffer &a = problem.buffers[i];
    ASSERT_GE(std::ssize(plan.addresses[i]), a.minSlots);
    for (int64_t address : plan.addresses[i]) {
      EXPECT_EQ(address % a.alignment, 0);
      EXPECT_LE(address + a.bytes, problem.capacity);
      for (Reserved reserved : problem.reserved)
        EXPECT_TRUE(apart(address, a.bytes, reserved.address, reserved.bytes));
      for (size_t j = 0; j < i; ++j) {
        const Buffer &b = problem.buffers[j];
        if (a.live.first <= b.live.last && b.live.first <= a.live.last)
          for (int64_t other : plan.addresses[j])
            EXPECT_TRUE(apart(address, a.bytes, other, b.bytes)) << i << " and " << j;
      }
    }
  }
}

TEST(Packing, VectorTemporariesShareEvenWithRoomToSpare) {
  Plan plan = planMemory(problemOf(4096, {temporary(256, {0, 1}), temporary(256, {2, 3})}));
  EXPECT_EQ(plan.addresses[0], plan.addresses[1]);
}

TEST(Packing, TransferredBuffersShareOnlyUnderPressure) {
  std::vector buffers{tile(256, {1, 2}, {0, 3}), tile(256, {5, 6}, {4, 7})};
  EXPECT_EQ(planMemory(problemOf(1024, buffers)).sharing, Sharing::VectorOnly);
  Plan tight = planMemory(problemOf(512, buffers));
  EXPECT_EQ(tight.sharing, Sharing::BetweenNests);
  EXPECT_EQ(tight.addresses[0], tight.addresses[1]);
  EXPECT_EQ(tight.addresses[0].size(), 2u);
}

TEST(Packing, UnrolledTransfersGoRoundTheRoomThatThereIs) {
  Problem problem = problemOf(1024, {});
  for (int i = 0; i < 12; ++i)
    problem.buffers.push_back(tile(256, {3 * i, 3 * i + 1}, {3 * i, 3 * i + 1}, 1));
  Plan plan = planMemory(problem);
  for (int i = 2; i < 12; ++i) {
    EXPECT_NE(plan.addresses[i], plan.addresses[i - 1]);
    EXPECT_NE(plan.addresses[i], plan.addresses[i - 2]);
  }
}

TEST(Packing, InputAndOutputMergeBeforeSlotsAreDropped) {
  Problem problem = problemOf(512, {tile(256, {1, 2}, {0, 4}), tile(256, {2, 3}, {0, 4})});
  problem.inPlace = {{0, 1}};
  Plan plan = planMemory(problem);
  EXPECT_EQ(plan.sharing, Sharing::Tightest);
  EXPECT_EQ(plan.addresses[0], (std::vector<int64_t>{0, 256}));
  EXPECT_EQ(plan.addresses[1], plan.addresses[0]);
}

TEST(Packing, RequestedSlotsGoLastAndNeededSlotsNever) {
  Problem problem = problemOf(768, {tile(256, {1, 2}, {0, 4}), tile(256, {2, 3}, {0, 4})});
  problem.buffers[0].slotsRequested = true;
  Plan plan = planMemory(problem);
  EXPECT_EQ(plan.addresses[0].size(), 2u);
  EXPECT_EQ(plan.addresses[1].size(), 1u);
  problem.capacity = 512;
  EXPECT_TRUE(planMemory(problem).fits);
  problem.buffers[1].minSlots = 2;
  EXPECT_FALSE(planMemory(problem).fits);
}

TEST(Packing, OverflowNamesWhatIsLiveAtTheFullestPoint) {
  Problem problem =
      problemOf(600, {temporary(64, {0, 0}), tile(256, {2, 3}, {1, 5}), temporary(128, {3, 4})});
  problem.mayDropSlots = false;
  Plan plan = planMemory(problem);
  EXPECT_FALSE(plan.fits);
  EXPECT_EQ(plan.bytesNeeded, 640);
  EXPECT_EQ(plan.fullest, (std::vector<std::pair<size_t, int>>{{1, 2}, {2, 1}}));
}

TEST(Packing, OperandsOfOneOpTakeDifferentBanksIfThereIsRoom) {
  Problem problem = problemOf(4096, {tile(512, {1, 3}, {0, 4}), tile(512, {2, 3}, {0, 4})});
  problem.readTogether = {{0, 1}};
  problem.bankStride = 256;
  Plan plan = planMemory(problem);
  for (int slot : {0, 1})
    EXPECT_EQ(std::abs(plan.addresses[0][slot] - plan.addresses[1][slot]) % 512, 256);
  problem.capacity = 2048;
  EXPECT_EQ(planMemory(problem).addresses[1].size(), 2u);
}

TEST(Packing, RandomPlansAreSound) {
  std::mt19937 random(1);
  int fitting = 0;
  for (int round = 0; round < 300; ++round) {
    Problem problem = problemOf(4096 + random() % 8192, {});
    problem.reserved = {{512, 100}};
    problem.bankStride = 256;
    for (size_t i = 0; i < 12; ++i) {
      int first = random() % 30, last = first + random() % 6;
      int64_t bytes = 1 + random() % 1500;
      problem.buffers.push_back(
          random() % 2 ? temporary(bytes, {first, last})
                       : tile(bytes, {first, last}, {first / 10 * 10, last}, 1 + random() % 3));
      problem.readTogether.emplace_back(i, random() % (i + 1));
    }
    if (Plan plan = planMemory(problem); plan.fits) {
      expectSound(problem, plan);
      ++fitting;
    }
  }
  EXPECT_GT(fitting, 200);
}

} // namespace
} // namespace foothill::memory
