#include "simulator/timing/L2Contents.h"

#include <gtest/gtest.h>
#include <random>

namespace foothill {
namespace {

constexpr uint64_t mib = 1 << 20;
constexpr uint64_t sectorsPerMib = mib / 128;

L2Contents::Traffic touch(L2Contents &cache, uint64_t address, uint64_t bytes, bool write = false) {
  L2Contents::Traffic traffic;
  cache.access(address, bytes, write, false, traffic);
  return traffic;
}

TEST(L2Contents, FetchesOnlyAbsentSectors) {
  L2Contents cache(mib, 1);
  EXPECT_EQ(touch(cache, 8192 - 1, 2).fetched, 2);
  EXPECT_EQ(touch(cache, 8192 - 256, 512).fetched, 2);
  EXPECT_EQ(touch(cache, mib, 256, true).fetched, 0);
  EXPECT_EQ(touch(cache, mib, 256).fetched, 0);
}

TEST(L2Contents, KeepsWhatWasUsedLast) {
  L2Contents cache(4 * mib, 1);
  touch(cache, 0, 4 * mib);
  touch(cache, 0, mib);
  touch(cache, 8 * mib, mib);
  EXPECT_EQ(touch(cache, 0, mib).fetched, 0);
  EXPECT_EQ(touch(cache, mib, mib).fetched, sectorsPerMib);
}

TEST(L2Contents, RowsTogetherActAsRowsApart) {
  L2Contents together(mib, 0.1), apart(mib, 0.1);
  L2Contents::Traffic a, b;
  std::mt19937 random(1);
  for (int i = 0; i < 5000; ++i) {
    uint64_t address = mib + random() % mib, bytes = 1 + random() % 9000, rows = random() % 16;
    int64_t stride = (static_cast<int64_t>(random() % 200) - 100) * 64;
    bool isWrite = random() % 4 == 0, bypass = random() % 8 == 0;
    together.accessRows(address, bytes, rows, stride, isWrite, bypass, a);
    for (uint64_t row = 0; row < rows; ++row)
      apart.access(address + row * stride, bytes, isWrite, bypass, b);
  }
  EXPECT_GT(b.writtenBack, 0);
  EXPECT_EQ(std::tie(a.touched, a.fetched, a.writtenBack),
            std::tie(b.touched, b.fetched, b.writtenBack));
}

TEST(L2Contents, WritesBackOnlyUnderPressure) {
  for (double dirtyShare : {1.0, 0.125}) {
    L2Contents cache(4 * mib, dirtyShare);
    touch(cache, 0, 3 * mib);
    EXPECT_EQ(touch(cache, 8 * mib, mib, true).writtenBack, 0);
    uint64_t early = touch(cache, 16 * mib, 2 * mib).writtenBack;
    EXPECT_EQ(early, dirtyShare == 1 ? 0 : sectorsPerMib / 2);
    EXPECT_EQ(early + touch(cache, 32 * mib, 4 * mib).writtenBack, sectorsPerMib);
  }
}

} // namespace
} // namespace foothill
