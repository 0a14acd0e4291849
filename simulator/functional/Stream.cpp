#include "simulator/functional/Stream.h"

#include <cstring>

namespace foothill::functional {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t lowBitOfEachByte = 0x0101010101010101;

void unpackBits(const uint8_t *bits, int64_t offset, int64_t stride, uint8_t *bytes,
                int64_t count) {
  int64_t i = 0;
  for (; stride == 1 && offset % 8 == 0 && i + 8 <= count; i += 8, offset += 8) {
    // Each byte keeps its own bit, which the addition then carries to the top.
    uint64_t spread = bits[offset >> 3] * lowBitOfEachByte & 0x8040201008040201;
    spread = (spread + 0x7f * lowBitOfEachByte) >> 7 & lowBitOfEachByte;
    std::memcpy(bytes + i, &spread, 8);
  }
  for (; i < count; ++i, offset += stride)
    bytes[i] = bits[offset >> 3] >> (offset & 7) & 1;
}

void packBits(const uint8_t *bytes, uint8_t *bits, int64_t offset, int64_t stride, int64_t count) {
  int64_t i = 0;
  for (; stride == 1 && offset % 8 == 0 && i + 8 <= count; i += 8, offset += 8) {
    uint64_t eight;
    std::memcpy(&eight, bytes + i, 8);
    constexpr uint64_t lowSeven = 0x7f * lowBitOfEachByte;
    uint64_t nonzero = (((eight & lowSeven) + lowSeven) | eight) >> 7 & lowBitOfEachByte;
    bits[offset >> 3] = nonzero * 0x0102040810204080 >> 56;
  }
  for (; i < count; ++i, offset += stride) {
    unsigned mask = 1U << (offset & 7);
    bits[offset >> 3] = (bits[offset >> 3] & ~mask) | (bytes[i] ? mask : 0);
  }
}

void copyStrided(const void *from, int64_t fromStride, void *to, int64_t toStride, int64_t count,
                 unsigned width) {
  withWord(width, [=]<typename Word>(Word) {
    for (int64_t i = 0; i < count; ++i)
      static_cast<Word *>(to)[i * toStride] = static_cast<const Word *>(from)[i * fromStride];
  });
}

} // namespace

const void *Stream::repeat(std::byte *buffer, uint64_t bits, unsigned bytes) {
  if (bits != repeatedBits || count > repeatedCount) {
    kernels().fill(buffer, bits, count, bytes);
    repeatedBits = bits;
    repeatedCount = count;
  }
  return buffer;
}

const void *Stream::readElements() {
  if (isDense())
    return address();
  if (packed) {
    unpackBits(reinterpret_cast<const uint8_t *>(data), offset, stride,
               reinterpret_cast<uint8_t *>(elements), count);
  } else if (stride == 0) {
    uint64_t bits = 0;
    copyStrided(address(), 1, &bits, 1, 1, width);
    return repeat(elements, bits, width);
  } else {
    copyStrided(address(), stride, elements, 1, count, width);
  }
  return elements;
}

const void *Stream::readLanes() {
  if (type == laneOf(type))
    return readElements();
  ConversionKernel widen = kernels().widen(type);
  if (stride == 0 && !packed) {
    uint64_t lane = 0;
    widen(address(), &lane, 1);
    return repeat(lanes, lane, byteWidth(laneOf(type)));
  }
  widen(readElements(), lanes, count);
  return lanes;
}

void Stream::writeElements(const void *values) {
  if (packed)
    packBits(static_cast<const uint8_t *>(values), reinterpret_cast<uint8_t *>(data), offset,
             stride, count);
  else if (stride != 1)
    copyStrided(values, 1, address(), stride, count, width);
  else if (values != address())
    std::memcpy(address(), values, count * width);
}

void Stream::writeLanes(const void *values) {
  if (type == laneOf(type))
    return writeElements(values);
  void *narrowed = elementsToWrite();
  kernels().narrow(type)(values, narrowed, count);
  writeElements(narrowed);
}

} // namespace foothill::functional
