#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

namespace foothill {

/// Which bytes of GM are in L2, and which of them are dirty. Presence is kept by sector of 128
/// bytes, and recency by page of 64 sectors. Pages hash to sets, and a full set evicts the page
/// that it used least recently. As some sets fill before others, a working set that nears the
/// capacity loses its hits gradually.
class L2Contents {
public:
  /// A read that misses fetches the aligned `fillBytes` around it.
  L2Contents(uint64_t capacityBytes, unsigned ways, unsigned fillBytes);

  static constexpr uint64_t pageBytes = 8192;

  /// What some accesses did, in sectors.
  struct Traffic {
    uint64_t touched = 0;
    uint64_t missed = 0;      ///< Counts whole reads: those that lacked any sector.
    uint64_t fetched = 0;     ///< Read from memory.
    uint64_t writtenBack = 0; ///< Written to memory.
  };

  /// With `bypass`, an access brings nothing into the cache.
  void access(uint64_t address, uint64_t bytes, bool isWrite, bool bypass, Traffic &traffic);

  /// The same for rows that are `stride` apart, and faster where they are read and hit.
  void accessRows(uint64_t address, uint64_t bytes, uint64_t rows, int64_t stride, bool isWrite,
                  bool bypass, Traffic &traffic);

private:
  struct Page {
    uint64_t valid = 0;
    uint64_t dirty = 0;
    uint32_t epoch = 0; ///< Of its last use; 0 if it is in no set.
    uint32_t set = 0;
    Page *older = nullptr;
    Page *newer = nullptr;
  };
  struct Set {
    uint64_t sectors = 0;
    Page *oldest = nullptr;
    Page *newest = nullptr;
  };
  static constexpr uint64_t chunkPages = 256;
  using Chunk = std::array<Page, chunkPages>;

  Page &pageAt(uint64_t index);
  void selectChunk(uint64_t index);
  void markUsed(Page &page);
  void makeNewest(Page &page);
  void unlink(Page &page);
  uint64_t widenToFills(uint64_t sectors) const;
  void allocate(Page &page, uint64_t sectors, Traffic &traffic);

  uint64_t capacity;
  std::vector<Set> sets;
  uint64_t setCapacity;
  unsigned fillSectors;
  uint64_t fillStarts; ///< The first sector of each fill in a page.
  /// Recency counts in epochs, so that most hits move nothing. One passes with each 64th of the
  /// capacity that is allocated.
  uint32_t epoch = 1;
  uint64_t allocatedInEpoch = 0;
  std::unordered_map<uint64_t, std::unique_ptr<Chunk>> chunks;
  uint64_t lastChunkIndex = ~uint64_t{0};
  Chunk *lastChunk = nullptr;
};

} // namespace foothill
