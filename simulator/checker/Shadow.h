#pragma once

#include "simulator/checker/Region.h"

#include <map>
#include <memory>

namespace foothill::checker {

/// Which bits of a memory hold defined values: at first none. It keeps a bit for each byte, and a
/// table of the few bytes of packed i1 that are defined in part. Positions are addresses in bits,
/// and the memory starts at byte `origin`. Threads may work on different whole bytes at once.
class Shadow {
public:
  Shadow(uint64_t origin, uint64_t bytes);

  bool isDefined(Range bits) const;
  bool isDefined(const Box &bits) const;
  void set(Range bits, bool defined);
  void set(const Box &bits, bool defined);
  /// The first run of undefined bits in a range; an empty one at its end if there is none.
  Range firstUndefined(Range bits) const;
  /// Makes everything undefined, given that nothing past these first bytes was ever defined.
  void clear(uint64_t usedBytes);

private:
  /// Only then is no other thread at work between the rows of a box.
  bool isOnChip() const { return originBit == 0; }
  /// The first byte of a range in the given state, or its end.
  int64_t findByte(Range bytes, bool defined) const;
  void setBytes(Range bytes, bool defined);
  uint8_t definedBits(int64_t byte) const;
  void setPart(int64_t byte, uint8_t mask, bool defined);
  int64_t findBit(Range bits, bool defined) const;

  int64_t originBit;
  std::shared_ptr<std::byte[]> storage;
  uint64_t *words;
  std::map<int64_t, uint8_t> parts; ///< Counts only for a byte whose own bit is clear.
};

} // namespace foothill::checker
