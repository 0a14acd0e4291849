// Highway includes this file once for each target, and the compiler vectorises the plain loops.
#include "runtime/Random.h"

#include "simulator/functional/Functional.h"
#include "simulator/functional/Kernels.h"
#include "simulator/functional/Simd.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/Random.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {
namespace {

/// A piece of a tensor has a key of its own, and stays in the host's first cache.
constexpr int64_t pieceLength = 2048;
constexpr unsigned smallIntegers = 8;

/// A counter through MurmurHash3's finaliser, with half of the key added midway so that no two
/// pieces are shifts of one sequence.
HWY_INLINE uint32_t noise(uint64_t key, uint32_t position) {
  uint32_t bits = static_cast<uint32_t>(key) + position * 0x9e3779b9;
  bits = (bits ^ bits >> 16) * 0x85ebca6b + static_cast<uint32_t>(key >> 32);
  bits = (bits ^ bits >> 13) * 0xc2b2ae35;
  return bits ^ bits >> 16;
}

/// Cuts noise into parts of type Bits, and makes an element of each.
template <typename Bits, typename Make>
HWY_INLINE void fillWith(void *elements, int64_t count, uint64_t key, Make make) {
  alignas(64) Bits parts[pieceLength];
  const auto words = static_cast<uint32_t>((count * sizeof(Bits) + 3) / 4);
  for (uint32_t word = 0; word < words; ++word) {
    const uint32_t bits = noise(key, word);
    std::memcpy(reinterpret_cast<char *>(parts) + size_t{4} * word, &bits, sizeof bits);
  }
  for (int64_t index = 0; index < count; ++index)
    static_cast<decltype(make(Bits{})) *>(elements)[index] = make(parts[index]);
}

void fillPiece(DType type, void *elements, int64_t count, uint64_t key) {
  if (type == DType::F64)
    return fillWith<int64_t>(elements, count, key, [](int64_t bits) { return bits * 0x1p-63; });
  if (type == DType::F32) {
    for (int index = 0; index < static_cast<int>(count); ++index)
      static_cast<float *>(elements)[index] = static_cast<int32_t>(noise(key, index)) * 0x1p-31F;
    return;
  }
  if (isFloat(type)) {
    // Odd multiples of a step that f16 can hold, so that none is zero.
    alignas(64) float floats[pieceLength];
    fillWith<int16_t>(floats, count, key, [](int16_t bits) { return (bits >> 3 | 1) * 0x1p-12F; });
    return functional::kernels().narrow(type)(floats, elements, count);
  }
  const uint8_t mask = type == DType::I1 ? 1 : smallIntegers - 1;
  functional::withWord(byteWidth(type), [&]<typename Word>(Word) {
    fillWith<uint8_t>(elements, count, key, [=](uint8_t bits) -> Word { return bits & mask; });
  });
}

} // namespace
} // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill {
namespace {

using HWY_NAMESPACE::pieceLength;
using HWY_NAMESPACE::smallIntegers;

/// The draw at any position of a sequence: a counter, mixed by folding a wide product as in wyrand.
uint64_t draw(uint64_t key, uint64_t position) {
  uint64_t state = key + (position + 1) * 0xa0761d6478bd642f;
  __uint128_t product = static_cast<__uint128_t>(state) * (state ^ 0xe7037ed1a0b428db);
  return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
}

uint64_t keyOf(uint64_t seed, uint64_t stream) { return draw(draw(seed, 0), stream); }

} // namespace

RandomFill::RandomFill(std::map<size_t, Tensor> given, uint64_t seed, unsigned threads)
    : tensors(std::move(given)), workers(threads) {
  constexpr int64_t bytesOfTask = 4 << 20;
  for (const auto &[stream, tensor] : tensors) {
    const int64_t share = bytesOfTask / byteWidth(tensor.type), count = tensor.elementCount();
    for (int64_t begin = 0; begin < count; begin += share)
      tasks.push_back({&tensor, keyOf(seed, stream), begin, std::min(count, begin + share)});
  }
  workers.start(tasks.size(), [this](size_t index, unsigned) {
    const auto [tensor, key, begin, end] = tasks[index];
    for (int64_t at = begin; at < end; at += pieceLength)
      FOOTHILL_BEST_BUILD(fillPiece)(tensor->type, tensor->data() + at * byteWidth(tensor->type),
                                     std::min(pieceLength, end - at), draw(key, at / pieceLength));
  });
}

std::map<size_t, Tensor> RandomFill::finish() {
  workers.finish();
  return std::move(tensors);
}

uint64_t randomScalar(DType type, uint64_t seed, uint64_t stream) {
  uint64_t bits = draw(keyOf(seed, stream), 0);
  if (isFloat(type))
    return fromDouble(type, static_cast<int64_t>(bits) * 0x1p-63);
  return type == DType::I1 ? bits % 2 : 1 + bits % smallIntegers;
}

} // namespace foothill
#endif
