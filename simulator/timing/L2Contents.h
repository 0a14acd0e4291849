#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <unordered_map>

namespace foothill {

/// Which bytes of GM are in L2, and which of them are dirty. Presence is kept by sector of 128
/// bytes, and recency by page of 64 sectors. The least recently used page goes first, and each
/// eviction also writes back the oldest dirty data, down to `dirtyShare` of the capacity.
class L2Contents {
public:
  L2Contents(uint64_t capacityBytes, double dirtyShare);

  /// What some accesses did, in sectors.
  struct Traffic {
    uint64_t touched = 0;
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
    uint64_t epoch = 0; ///< Of its last use; 0 if it is not in `uses`.
  };
  struct Use {
    Page *page;
    uint64_t epoch;
  };
  static constexpr uint64_t chunkPages = 256;
  using Chunk = std::array<Page, chunkPages>;

  Page &pageAt(uint64_t index);
  void selectChunk(uint64_t index);
  void markUsed(Page &page);
  void allocate(Page &page, uint64_t sectors, Traffic &traffic);
  uint64_t clean(Page &page);

  uint64_t capacity;
  uint64_t dirtyAllowance;
  uint64_t resident = 0;
  uint64_t dirty = 0;
  /// Recency counts in epochs, so that most hits move nothing. One passes with each 64th of the
  /// capacity that is allocated.
  uint64_t epoch = 1;
  uint64_t allocatedInEpoch = 0;
  int64_t cleaningDue = 0;
  std::deque<Use> uses; ///< Oldest first. An entry is stale if its page was used again.
  std::deque<Page *> dirtied;
  std::unordered_map<uint64_t, std::unique_ptr<Chunk>> chunks;
  uint64_t lastChunkIndex = ~uint64_t{0};
  Chunk *lastChunk = nullptr;
};

} // namespace foothill
