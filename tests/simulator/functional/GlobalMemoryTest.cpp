#include "simulator/functional/GlobalMemory.h"

#include "models/Error.h"

#include <gtest/gtest.h>

namespace foothill {
namespace {

TEST(GlobalMemory, KeepsBuffersApart) {
  GlobalMemory memory;
  std::byte mine[8];
  uint64_t first = memory.allocate(100).address;
  uint64_t second = memory.adopt(mine, sizeof(mine)).address;
  EXPECT_FALSE(memory.find(first + 100)->initialized);
  EXPECT_EQ(memory.find(first + 101), nullptr);
  EXPECT_EQ(memory.find(first - 1), nullptr);
  EXPECT_EQ(memory.find(second + 3)->data, mine);
  memory.release(first);
  EXPECT_EQ(memory.find(first), nullptr);
}

TEST(GlobalMemory, HoldsItsLiveBuffersToWhatTheHostCanSpare) {
  GlobalMemory memory(100);
  uint64_t first = memory.allocate(60).address;
  EXPECT_THROW(memory.allocate(41), InputError);
  memory.release(first);
  EXPECT_NO_THROW(memory.allocate(100));
}

TEST(GlobalMemory, RefusesAnAbsurdSize) {
  EXPECT_THROW(GlobalMemory().allocate(uint64_t{1} << 60), InputError);
}

} // namespace
} // namespace foothill
