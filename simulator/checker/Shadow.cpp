#include "simulator/checker/Shadow.h"

#include <algorithm>
#include <bit>

namespace foothill::checker {

Shadow::Shadow(uint64_t origin, uint64_t bytes)
    : originBit(origin * 8), flags(bytes),
      mutex(origin == 0 ? nullptr : std::make_unique<std::mutex>()) {}

std::unique_lock<std::mutex> Shadow::lock() const {
  return mutex ? std::unique_lock(*mutex) : std::unique_lock<std::mutex>();
}

void Shadow::clear(uint64_t usedBytes) { setBytes({0, static_cast<int64_t>(usedBytes)}, false); }

void Shadow::setBytes(Range bytes, bool defined) {
  if (!defined && !parts.empty() && bytes.begin < bytes.end)
    parts.erase(parts.lower_bound(bytes.begin), parts.lower_bound(bytes.end));
  flags.set(bytes, defined);
}

uint8_t Shadow::definedBits(int64_t byte) const {
  if (flags[byte])
    return 0xFF;
  auto part = parts.find(byte);
  return part == parts.end() ? 0 : part->second;
}

void Shadow::setPart(int64_t byte, uint8_t mask, bool defined) {
  uint8_t bits = defined ? definedBits(byte) | mask : definedBits(byte) & ~mask;
  setBytes({byte, byte + 1}, bits == 0xFF);
  if (bits != 0xFF && bits != 0)
    parts[byte] = bits;
}

int64_t Shadow::findBit(Range bits, bool defined) const {
  const int64_t endByte = (bits.end + 7) >> 3;
  for (int64_t position = bits.begin; position < bits.end;) {
    int64_t byte = position >> 3;
    uint8_t found = (defined ? definedBits(byte) : ~definedBits(byte)) & (0xFF << (position & 7));
    if (found != 0)
      return std::min(bits.end, byte * 8 + std::countr_zero(found));
    int64_t next = flags.find({byte + 1, endByte}, defined);
    if (auto part = parts.upper_bound(byte); defined && part != parts.end())
      next = std::min(next, part->first);
    position = next * 8;
  }
  return bits.end;
}

Range Shadow::firstUndefined(Range bits) const {
  const std::unique_lock guard = lock();
  int64_t end = bits.end - originBit;
  int64_t begin = findBit({bits.begin - originBit, end}, false);
  return {begin + originBit, findBit({begin, end}, true) + originBit};
}

bool Shadow::holdsValues(Range bits) const {
  const Range bytes{bits.begin >> 3, (bits.end + 7) >> 3};
  return flags.find(bytes, false) == bytes.end ||
         (!parts.empty() && findBit(bits, false) == bits.end);
}

bool Shadow::holdsValues(const Box &bits) const {
  // One pass over the hull is cheaper than many short rows, and mostly settles it.
  constexpr int64_t densePitch = 8 * 16384;
  if (bits.rows > 1 && bits.pitch <= densePitch && holdsValues(bits.hull()))
    return true;
  for (int64_t row = 0; row < bits.rows; ++row)
    if (!holdsValues(bits.row(row)))
      return false;
  return true;
}

bool Shadow::isDefined(Range bits) const {
  return isDefined(Box{bits.begin, bits.end - bits.begin});
}

bool Shadow::isDefined(const Box &bits) const {
  const std::unique_lock guard = lock();
  return holdsValues(Box{bits.begin - originBit, bits.width, bits.rows, bits.pitch});
}

void Shadow::setBits(Range bits, bool defined) {
  auto [begin, end] = bits;
  if (begin & 7) {
    int64_t stop = std::min(end, (begin | 7) + 1);
    setPart(begin >> 3, ((1 << (stop - begin)) - 1) << (begin & 7), defined);
    begin = stop;
  }
  if (begin < end && (end & 7))
    setPart(end >> 3, (1 << (end & 7)) - 1, defined);
  setBytes({(begin + 7) >> 3, end >> 3}, defined);
}

void Shadow::set(Range bits, bool defined) { set(Box{bits.begin, bits.end - bits.begin}, defined); }

void Shadow::set(const Box &bits, bool defined) {
  const std::unique_lock guard = lock();
  const Box own{bits.begin - originBit, bits.width, bits.rows, bits.pitch};
  if (defined && holdsValues(own))
    return;
  for (int64_t row = 0; row < own.rows; ++row)
    setBits(own.row(row), defined);
}

} // namespace foothill::checker
