#include "simulator/timing/L2Contents.h"

#include <gtest/gtest.h>
#include <random>

namespace foothill {
namespace {

constexpr uint64_t mib = 1 << 20;
constexpr uint64_t sectorsPerMib = mib / 128;
constexpr unsigned oneSet = 1 << 20; // In ways.

L2Contents::Traffic touch(L2Contents &cache, uint64_t address, uint64_t bytes, bool write = false) {
  L2Contents::Traffic traffic;
  cache.access(address, bytes, write, false, traffic);
  return traffic;
}

TEST(L2Contents, FetchesOnlyAbsentSectors) {
  L2Contents cache(mib, oneSet, 128);
  EXPECT_EQ(touch(cache, 8192 - 1, 2).fetched, 2);
  EXPECT_EQ(touch(cache, 8192 - 256, 512).fetched, 2);
  EXPECT_EQ(touch(cache, mib, 256, true).fetched, 0);
  EXPECT_EQ(touch(cache, mib, 256).fetched, 0);
}

TEST(L2Contents, KeepsWhatWasUsedLast) {
  L2Contents cache(4 * mib, oneSet, 128);
  touch(cache, 0, 4 * mib);
  touch(cache, 0, mib);
  touch(cache, 8 * mib, mib);
  EXPECT_EQ(touch(cache, 0, mib).fetched, 0);
  EXPECT_EQ(touch(cache, mib, mib).fetched, sectorsPerMib);
}

TEST(L2Contents, RowsTogetherActAsRowsApart) {
  L2Contents together(mib, 8, 512), apart(mib, 8, 512);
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
  EXPECT_EQ(std::tie(a.touched, a.missed, a.fetched, a.writtenBack),
            std::tie(b.touched, b.missed, b.fetched, b.writtenBack));
}

TEST(L2Contents, AMissFillsItsWholeLineUnlessItBypasses) {
  L2Contents cache(mib, 8, 512);
  L2Contents::Traffic first = touch(cache, 1024 + 384, 256);
  EXPECT_EQ(first.missed, 1);
  EXPECT_EQ(first.fetched, 8);
  EXPECT_EQ(touch(cache, 1024, 1024).fetched, 0);
  L2Contents::Traffic past;
  cache.access(0, 128, false, true, past);
  EXPECT_EQ(past.fetched, 1);
}

TEST(L2Contents, WritesBackOnlyWhatItEvicts) {
  L2Contents cache(4 * mib, oneSet, 128);
  touch(cache, 0, 3 * mib);
  EXPECT_EQ(touch(cache, 8 * mib, mib, true).writtenBack, 0);
  EXPECT_EQ(touch(cache, 16 * mib, 3 * mib).writtenBack, 0);
  EXPECT_EQ(touch(cache, 32 * mib, 4 * mib).writtenBack, sectorsPerMib);
}

TEST(L2Contents, LosesItsHitsGraduallyAroundItsCapacity) {
  auto missesOfSecondPass = [](uint64_t mebibytes) {
    L2Contents cache(16 * mib, 24, 512);
    touch(cache, 0, mebibytes * mib);
    return static_cast<double>(touch(cache, 0, mebibytes * mib).fetched) / mebibytes /
           sectorsPerMib;
  };
  EXPECT_LT(missesOfSecondPass(8), 0.03);
  EXPECT_NEAR(missesOfSecondPass(16), 0.5, 0.15);
  EXPECT_GT(missesOfSecondPass(28), 0.97);
}

} // namespace
} // namespace foothill
