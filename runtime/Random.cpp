#include "runtime/Random.h"

#include "simulator/functional/Functional.h"
#include "simulator/functional/Kernels.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>

namespace foothill {
namespace {

constexpr uint64_t smallIntegers = 8;
constexpr uint64_t elementsWorthAThread = 1 << 20;

/// The draw at any position of a SplitMix64 sequence.
uint64_t draw(uint64_t key, uint64_t position) {
  uint64_t bits = key + (position + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

uint64_t keyOf(uint64_t seed, uint64_t stream) { return draw(draw(seed, 0), stream); }

/// Cuts draws into pieces of type Bits, and makes an element of each.
template <typename Bits, typename Make>
void generate(const Tensor &tensor, uint64_t key, unsigned threads, Make make) {
  constexpr uint64_t batch = 256;
  constexpr uint64_t drawsPerBatch = batch * sizeof(Bits) / sizeof(uint64_t);
  using Element = decltype(make(Bits{}));
  uint64_t count = tensor.elementCount();
  uint64_t batches = (count + batch - 1) / batch;
  threads = std::clamp<uint64_t>(count / elementsWorthAThread, 1, threads);

  auto work = [&](unsigned part) {
    std::array<uint64_t, drawsPerBatch> draws;
    std::array<Element, batch> elements;
    for (uint64_t i = batches * part / threads; i < batches * (part + 1) / threads; ++i) {
      for (uint64_t j = 0; j < drawsPerBatch; ++j)
        draws[j] = draw(key, i * drawsPerBatch + j);
      std::ranges::transform(std::bit_cast<std::array<Bits, batch>>(draws), elements.begin(), make);
      std::memcpy(tensor.data() + i * sizeof(elements), elements.data(),
                  std::min(batch, count - i * batch) * sizeof(Element));
    }
  };
  std::vector<std::jthread> helpers;
  for (unsigned part = 1; part < threads; ++part)
    helpers.emplace_back(work, part);
  work(0);
}

/// Looks elements up among evenly spaced values that have been rounded once.
template <typename Element>
void generateNarrowFloats(const Tensor &tensor, uint64_t key, unsigned threads) {
  constexpr unsigned levels = 4096;
  std::array<Element, levels> table;
  for (unsigned i = 0; i < levels; ++i)
    table[i] = fromDouble(tensor.type, (2 * i + 1.0) / levels - 1);
  generate<uint16_t>(tensor, key, threads, [&](uint16_t bits) { return table[bits % levels]; });
}

} // namespace

void fillRandom(const Tensor &tensor, uint64_t seed, uint64_t stream, unsigned threads) {
  uint64_t key = keyOf(seed, stream);
  if (tensor.type == DType::F64) {
    generate<int64_t>(tensor, key, threads, [](int64_t bits) { return bits * 0x1p-63; });
  } else if (tensor.type == DType::F32) {
    generate<int32_t>(tensor, key, threads, [](int32_t bits) { return bits * 0x1p-31F; });
  } else if (isFloat(tensor.type) && byteWidth(tensor.type) == 2) {
    generateNarrowFloats<uint16_t>(tensor, key, threads);
  } else if (isFloat(tensor.type)) {
    generateNarrowFloats<uint8_t>(tensor, key, threads);
  } else {
    uint8_t mask = tensor.type == DType::I1 ? 1 : smallIntegers - 1;
    functional::withWord(byteWidth(tensor.type), [&]<typename Word>(Word) {
      generate<uint8_t>(tensor, key, threads, [=](uint8_t bits) -> Word { return bits & mask; });
    });
  }
}

uint64_t randomScalar(DType type, uint64_t seed, uint64_t stream) {
  uint64_t bits = draw(keyOf(seed, stream), 0);
  if (isFloat(type))
    return fromDouble(type, static_cast<int64_t>(bits) * 0x1p-63);
  return type == DType::I1 ? bits % 2 : 1 + bits % smallIntegers;
}

} // namespace foothill
