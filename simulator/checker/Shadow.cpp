#include "simulator/checker/Shadow.h"

#include "simulator/functional/GlobalMemory.h"

#include <algorithm>
#include <atomic>
#include <bit>

namespace foothill::checker {
namespace {

constexpr uint64_t allOnes = ~uint64_t{0};

uint64_t maskFrom(int64_t position) { return allOnes << (position & 63); }
uint64_t maskThrough(int64_t position) { return allOnes >> (63 - (position & 63)); }

// The word at either end of a range may be shared with another thread's range.
uint64_t loadShared(uint64_t &word) {
  return std::atomic_ref(word).load(std::memory_order_relaxed);
}

void setShared(uint64_t &word, uint64_t mask, bool value) {
  if (mask == allOnes)
    word = value ? allOnes : 0;
  else if (value && (loadShared(word) & mask) != mask)
    std::atomic_ref(word).fetch_or(mask, std::memory_order_relaxed);
  else if (!value && (loadShared(word) & mask) != 0)
    std::atomic_ref(word).fetch_and(~mask, std::memory_order_relaxed);
}

} // namespace

Shadow::Shadow(uint64_t origin, uint64_t bytes)
    : originBit(origin * 8), storage(allocateZeroed((bytes / 64 + 1) * sizeof(uint64_t))),
      words(reinterpret_cast<uint64_t *>(storage.get())) {}

void Shadow::clear(uint64_t usedBytes) {
  std::fill_n(words, (usedBytes + 63) / 64, 0);
  parts.clear();
}

int64_t Shadow::findByte(Range bytes, bool defined) const {
  if (bytes.begin >= bytes.end)
    return bytes.end;
  const uint64_t flip = defined ? 0 : allOnes;
  const int64_t last = (bytes.end - 1) >> 6;
  int64_t index = bytes.begin >> 6;
  uint64_t found = (loadShared(words[index]) ^ flip) & maskFrom(bytes.begin);
  while (found == 0 && index < last)
    found = loadShared(words[++index]) ^ flip;
  return found == 0 ? bytes.end : std::min(bytes.end, index * 64 + std::countr_zero(found));
}

void Shadow::setBytes(Range bytes, bool defined) {
  if (bytes.begin >= bytes.end)
    return;
  if (!defined && !parts.empty())
    parts.erase(parts.lower_bound(bytes.begin), parts.lower_bound(bytes.end));
  const int64_t first = bytes.begin >> 6;
  const int64_t last = (bytes.end - 1) >> 6;
  if (first == last)
    return setShared(words[first], maskFrom(bytes.begin) & maskThrough(bytes.end - 1), defined);
  setShared(words[first], maskFrom(bytes.begin), defined);
  std::fill(words + first + 1, words + last, defined ? allOnes : 0);
  setShared(words[last], maskThrough(bytes.end - 1), defined);
}

uint8_t Shadow::definedBits(int64_t byte) const {
  if (loadShared(words[byte >> 6]) >> (byte & 63) & 1)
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
    int64_t next = findByte({byte + 1, endByte}, defined);
    if (auto part = parts.upper_bound(byte); defined && part != parts.end())
      next = std::min(next, part->first);
    position = next * 8;
  }
  return bits.end;
}

Range Shadow::firstUndefined(Range bits) const {
  int64_t end = bits.end - originBit;
  int64_t begin = findBit({bits.begin - originBit, end}, false);
  return {begin + originBit, findBit({begin, end}, true) + originBit};
}

bool Shadow::isDefined(Range bits) const {
  const int64_t firstByte = (bits.begin - originBit) >> 3;
  const int64_t lastByte = (bits.end - 1 - originBit) >> 3;
  const int64_t first = firstByte >> 6;
  const int64_t last = lastByte >> 6;
  uint64_t head = loadShared(words[first]) | ~maskFrom(firstByte);
  uint64_t tail = loadShared(words[last]) | ~maskThrough(lastByte);
  uint64_t all = head & tail;
  if (first == last)
    all = head | ~maskThrough(lastByte);
  for (int64_t index = first + 1; index < last; ++index)
    all &= words[index];
  if (all == allOnes || parts.empty())
    return all == allOnes;
  return firstUndefined(bits).begin == bits.end;
}

bool Shadow::isDefined(const Box &bits) const {
  // One pass over the hull is cheaper than many short rows, and mostly settles it.
  constexpr int64_t densePitch = 8 * 1024;
  if (bits.rows > 1 && bits.pitch <= densePitch && isOnChip() && isDefined(bits.hull()))
    return true;
  for (int64_t row = 0; row < bits.rows; ++row)
    if (!isDefined(bits.row(row)))
      return false;
  return true;
}

void Shadow::set(Range bits, bool defined) {
  int64_t begin = bits.begin - originBit;
  int64_t end = bits.end - originBit;
  if (begin & 7) {
    int64_t stop = std::min(end, (begin | 7) + 1);
    setPart(begin >> 3, ((1 << (stop - begin)) - 1) << (begin & 7), defined);
    begin = stop;
  }
  if (begin < end && (end & 7))
    setPart(end >> 3, (1 << (end & 7)) - 1, defined);
  setBytes({(begin + 7) >> 3, end >> 3}, defined);
}

void Shadow::set(const Box &bits, bool defined) {
  if (defined && bits.rows > 1 && isOnChip() && isDefined(bits))
    return;
  for (int64_t row = 0; row < bits.rows; ++row)
    set(bits.row(row), defined);
}

} // namespace foothill::checker
