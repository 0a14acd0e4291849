#pragma once

#include "simulator/checker/Region.h"

#include <memory>

namespace foothill::checker {

/// A flag for each byte of a memory, at first clear. A page whose flags are all alike takes no room
/// and no time, so the cost follows what is being written, and not the size of the memory.
class ByteFlags {
public:
  explicit ByteFlags(uint64_t bytes);

  bool operator[](int64_t byte) const {
    return pool[pages[byte / pageBytes]][byte % pageBytes / 64] >> byte % 64 & 1;
  }
  /// The first byte of a range whose flag has this value, or the range's end.
  int64_t find(Range bytes, bool value) const;
  void set(Range bytes, bool value);

  /// The most pages that have been mixed at once, for tests of growth.
  size_t mixedPages() const { return pool.size() - firstMixed; }

private:
  static constexpr int64_t pageBytes = 4096;
  static constexpr uint32_t firstMixed = 2;
  using Page = std::array<uint64_t, pageBytes / 64>;

  /// `bytes` counts from the start of the page.
  void setInPage(uint32_t &page, Range bytes, bool value);

  std::shared_ptr<std::byte[]> storage;
  uint32_t *pages;        ///< Places in `pool`.
  std::vector<Page> pool; ///< It starts with the page that is all clear, and the one all set.
  std::vector<uint32_t> spare;
};

} // namespace foothill::checker
