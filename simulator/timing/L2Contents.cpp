#include "simulator/timing/L2Contents.h"

#include "models/Cost.h"

#include <algorithm>
#include <bit>

namespace foothill {
namespace {

constexpr uint64_t pageSectors = 64;
constexpr uint64_t epochsPerCapacity = 64;

} // namespace

L2Contents::L2Contents(uint64_t capacityBytes, double dirtyShare)
    : capacity(capacityBytes / sectorBytes), dirtyAllowance(capacity * dirtyShare) {}

void L2Contents::selectChunk(uint64_t index) {
  std::unique_ptr<Chunk> &chunk = chunks[index];
  if (!chunk)
    chunk = std::make_unique<Chunk>();
  lastChunkIndex = index;
  lastChunk = chunk.get();
}

inline L2Contents::Page &L2Contents::pageAt(uint64_t index) {
  if (index / chunkPages != lastChunkIndex) [[unlikely]]
    selectChunk(index / chunkPages);
  return (*lastChunk)[index % chunkPages];
}

inline void L2Contents::markUsed(Page &page) {
  if (page.epoch != epoch) [[unlikely]] {
    page.epoch = epoch;
    uses.push_back({&page, epoch});
  }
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
  while (sector < end) {
    uint64_t count = std::min(end - sector, pageSectors - sector % pageSectors);
    uint64_t sectors = ~uint64_t{0} >> (pageSectors - count) << sector % pageSectors;
    Page &page = pageAt(sector / pageSectors);
    sector += count;
    uint64_t absent = sectors & ~page.valid;
    if (!isWrite && absent != 0)
      traffic.fetched += std::popcount(absent);
    if (bypass) {
      traffic.writtenBack += isWrite ? count : 0;
      continue;
    }
    markUsed(page);
    if (isWrite) {
      if (page.dirty == 0)
        dirtied.push_back(&page);
      dirty += std::popcount(sectors & ~page.dirty);
      page.dirty |= sectors;
    }
    if (absent != 0)
      allocate(page, absent, traffic);
  }
}

void L2Contents::allocate(Page &page, uint64_t sectors, Traffic &traffic) {
  page.valid |= sectors;
  resident += std::popcount(sectors);
  allocatedInEpoch += std::popcount(sectors);
  if (allocatedInEpoch * epochsPerCapacity >= capacity) {
    allocatedInEpoch = 0;
    ++epoch;
  }

  while (resident > capacity) {
    Use use = uses.front();
    uses.pop_front();
    if (use.page->epoch != use.epoch)
      continue;
    uint64_t written = clean(*use.page);
    traffic.writtenBack += written;
    cleaningDue += std::popcount(use.page->valid) - written;
    resident -= std::popcount(use.page->valid);
    *use.page = {};
  }
  while (!dirtied.empty() &&
         (dirtied.front()->dirty == 0 || (cleaningDue > 0 && dirty > dirtyAllowance))) {
    uint64_t written = clean(*dirtied.front());
    dirtied.pop_front();
    traffic.writtenBack += written;
    cleaningDue -= written;
  }
  cleaningDue = std::min<int64_t>(cleaningDue, 0);
}

uint64_t L2Contents::clean(Page &page) {
  uint64_t count = std::popcount(page.dirty);
  dirty -= count;
  page.dirty = 0;
  return count;
}

} // namespace foothill
