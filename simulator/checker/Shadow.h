#pragma once

#include "simulator/checker/ByteFlags.h"

#include <map>
#include <mutex>

namespace foothill::checker {

/// Which bits of a memory hold defined values: at first none. It keeps a flag for each byte, and a
/// table of the few bytes of packed i1 that are defined in part. Positions are addresses in bits,
/// and the memory starts at byte `origin`. Unless that is 0, as on chip, threads may share it.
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
  std::unique_lock<std::mutex> lock() const;
  // In these, positions count from the origin.
  bool holdsValues(Range bits) const;
  bool holdsValues(const Box &bits) const;
  void setBits(Range bits, bool defined);
  void setBytes(Range bytes, bool defined);
  uint8_t definedBits(int64_t byte) const;
  void setPart(int64_t byte, uint8_t mask, bool defined);
  int64_t findBit(Range bits, bool defined) const;

  int64_t originBit;
  ByteFlags flags;
  std::map<int64_t, uint8_t> parts; ///< Counts only for a byte whose own flag is clear.
  std::unique_ptr<std::mutex> mutex;
};

} // namespace foothill::checker
