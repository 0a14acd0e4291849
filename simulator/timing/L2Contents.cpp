#include "simulator/timing/L2Contents.h"

#include "models/Cost.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace foothill {
namespace {

constexpr uint64_t pageSectors = L2Contents::pageBytes / sectorBytes;
constexpr uint64_t epochsPerCapacity = 64;

/// The finaliser of SplitMix64. The chip's own hash is not public.
uint64_t scatter(uint64_t value) {
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return value ^ value >> 31;
}

} // namespace

L2Contents::L2Contents(uint64_t capacityBytes, unsigned ways, unsigned fillBytes)
    : capacity(capacityBytes / sectorBytes),
      sets(std::max<uint64_t>(1, capacity / pageSectors / ways)),
      setCapacity(std::max(pageSectors, capacity / sets.size())),
      fillSectors(std::max<uint64_t>(1, fillBytes / sectorBytes)),
      fillStarts(~uint64_t{0} / (~uint64_t{0} >> (pageSectors - fillSectors))) {}

void L2Contents::selectChunk(uint64_t index) {
  std::unique_ptr<Chunk> &chunk = chunks[index];
  if (!chunk) {
    chunk = std::make_unique<Chunk>();
    for (uint64_t page = 0; page < chunkPages; ++page)
      (*chunk)[page].set = (scatter(index * chunkPages + page) >> 32) * sets.size() >> 32;
  }
  lastChunkIndex = index;
  lastChunk = chunk.get();
}

inline L2Contents::Page &L2Contents::pageAt(uint64_t index) {
  if (index / chunkPages != lastChunkIndex) [[unlikely]]
    selectChunk(index / chunkPages);
  return (*lastChunk)[index % chunkPages];
}

inline void L2Contents::markUsed(Page &page) {
  if (page.epoch != epoch) [[unlikely]]
    makeNewest(page);
}

void L2Contents::makeNewest(Page &page) {
  if (page.epoch != 0)
    unlink(page);
  Set &set = sets[page.set];
  page.epoch = epoch;
  page.older = set.newest;
  page.newer = nullptr;
  (set.newest ? set.newest->newer : set.oldest) = &page;
  set.newest = &page;
}

void L2Contents::unlink(Page &page) {
  Set &set = sets[page.set];
  (page.older ? page.older->newer : set.oldest) = page.newer;
  (page.newer ? page.newer->older : set.newest) = page.older;
}

uint64_t L2Contents::widenToFills(uint64_t sectors) const {
  for (unsigned shift = 1; shift < fillSectors; shift *= 2)
    sectors |= sectors >> shift;
  return (sectors & fillStarts) * (~uint64_t{0} >> (pageSectors - fillSectors));
}

void L2Contents::accessRows(uint64_t address, uint64_t bytes, uint64_t rows, int64_t stride,
                            bool isWrite, bool bypass, Traffic &traffic) {
  uint64_t count = (address % sectorBytes + bytes + sectorBytes - 1) / sectorBytes;
  bool mayHit = !isWrite && !bypass && stride % sectorBytes == 0 && count <= pageSectors;
  uint64_t run = mayHit ? ~uint64_t{0} >> (pageSectors - count) : 0;
  uint64_t hits = 0;
  for (; rows != 0; --rows, address += stride) {
    uint64_t first = address / sectorBytes % pageSectors;
    if (mayHit && first + count <= pageSectors) {
      Page &page = pageAt(address / sectorBytes / pageSectors);
      if ((page.valid >> first & run) == run) {
        markUsed(page);
        ++hits;
        continue;
      }
    }
    access(address, bytes, isWrite, bypass, traffic);
  }
  traffic.touched += hits * count;
}

void L2Contents::access(uint64_t address, uint64_t bytes, bool isWrite, bool bypass,
                        Traffic &traffic) {
  uint64_t sector = address / sectorBytes;
  uint64_t end = sector + (address % sectorBytes + bytes + sectorBytes - 1) / sectorBytes;
  traffic.touched += end - sector;
  for (bool hasMissed = false; sector < end;) {
    uint64_t count = std::min(end - sector, pageSectors - sector % pageSectors);
    uint64_t sectors = ~uint64_t{0} >> (pageSectors - count) << sector % pageSectors;
    Page &page = pageAt(sector / pageSectors);
    sector += count;
    uint64_t absent = sectors & ~page.valid;
    if (!isWrite && absent != 0) {
      traffic.missed += !std::exchange(hasMissed, true);
      if (!bypass)
        absent = widenToFills(absent) & ~page.valid;
      traffic.fetched += std::popcount(absent);
    }
    if (bypass) {
      traffic.writtenBack += isWrite ? count : 0;
      continue;
    }
    markUsed(page);
    if (isWrite)
      page.dirty |= sectors;
    if (absent != 0)
      allocate(page, absent, traffic);
  }
}

void L2Contents::allocate(Page &page, uint64_t sectors, Traffic &traffic) {
  Set &set = sets[page.set];
  unsigned count = std::popcount(sectors);
  page.valid |= sectors;
  set.sectors += count;
  allocatedInEpoch += count;
  if (allocatedInEpoch * epochsPerCapacity >= capacity) {
    allocatedInEpoch = 0;
    ++epoch;
  }

  while (set.sectors > setCapacity) {
    Page &victim = *set.oldest;
    unlink(victim);
    traffic.writtenBack += std::popcount(victim.dirty);
    set.sectors -= std::popcount(victim.valid);
    victim = {.set = victim.set};
  }
}

} // namespace foothill
