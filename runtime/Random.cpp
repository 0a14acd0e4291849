#include "runtime/Random.h"

#include "simulator/functional/Functional.h"
#include "simulator/functional/Kernels.h"

#include <algorithm>
#include <array>
#include <thread>

namespace foothill {
namespace {

constexpr uint64_t smallIntegers = 8;
constexpr uint64_t elementsWorthAThread = 1 << 20;

/// The draw at any position of a sequence: a counter, mixed by folding a wide product as in wyrand.
uint64_t draw(uint64_t key, uint64_t position) {
  uint64_t state = key + (position + 1) * 0xa0761d6478bd642f;
  __uint128_t product = static_cast<__uint128_t>(state) * (state ^ 0xe7037ed1a0b428db);
  return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
}

uint64_t keyOf(uint64_t seed, uint64_t stream) { return draw(draw(seed, 0), stream); }

/// Cuts draws into pieces of type Bits, and makes an element of each.
template <typename Bits, typename Make>
void generate(const Tensor &tensor, uint64_t key, unsigned threads, Make make) {
  constexpr uint64_t perDraw = sizeof(uint64_t) / sizeof(Bits);
  auto *elements = reinterpret_cast<decltype(make(Bits{})) *>(tensor.data());
  uint64_t count = tensor.elementCount();
  uint64_t draws = count / perDraw;
  threads = std::clamp<uint64_t>(count / elementsWorthAThread, 1, threads);

  auto spend = [=](uint64_t position, uint64_t pieces) {
    uint64_t bits = draw(key, position);
    for (uint64_t i = 0; i < pieces; ++i)
      elements[position * perDraw + i] = make(static_cast<Bits>(bits >> 8 * sizeof(Bits) * i));
  };
  auto work = [=](unsigned part) {
    for (uint64_t i = draws * part / threads, end = draws * (part + 1) / threads; i < end; ++i)
      spend(i, perDraw);
  };
  spend(draws, count % perDraw);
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
