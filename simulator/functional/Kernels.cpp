// Highway includes this file once for each target, and the compiler vectorises the plain loops.
#include "simulator/functional/Kernels.h"

#include "simulator/functional/Functors.h"
#include "simulator/functional/Simd.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/functional/Kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace foothill::functional::HWY_NAMESPACE {
namespace {

namespace simd = hwy::HWY_NAMESPACE;

// Highway's own emulation of f16 does not round to nearest.
constexpr bool convertsHalves = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 ||
                                (HWY_TARGET == HWY_NEON && HWY_ARCH_ARM_A64);

template <typename Functor, typename Lane>
void applyFunctor(const void *first, const void *second, void *result, int64_t count,
                  unsigned width) {
  const Functor functor{width};
  const auto *a = static_cast<const Lane *>(first);
  const auto *b = static_cast<const Lane *>(second);
  if constexpr (std::invocable<Functor, Lane>) {
#pragma clang loop vectorize(assume_safety)
    for (int64_t i = 0; i < count; ++i)
      static_cast<Lane *>(result)[i] = functor(a[i]);
  } else {
    using Result = std::invoke_result_t<Functor, Lane, Lane>;
#pragma clang loop vectorize(assume_safety)
    for (int64_t i = 0; i < count; ++i)
      static_cast<Result *>(result)[i] = functor(a[i], b[i]);
  }
}

template <typename Functor, typename Lane>
constexpr FunctionKernel kernelOf() {
  if constexpr (std::invocable<Functor, Lane> || std::invocable<Functor, Lane, Lane>)
    return applyFunctor<Functor, Lane>;
  else
    return nullptr;
}

FunctionKernel findFunction(Function function, DType lane) {
  static constexpr FunctionKernel table[][4] = {
#define FUNCTION(Name, name, inputs)                                                               \
  {kernelOf<functors::Name, float>(), kernelOf<functors::Name, double>(),                          \
   kernelOf<functors::Name, int64_t>(), kernelOf<functors::Name, uint64_t>()},
#include "models/Functions.def"
  };
  int column = isFloat(lane) ? lane == DType::F64 : 2 + (lane == DType::U64);
  return table[static_cast<size_t>(function)][column];
}

template <typename From, typename To, auto change = [](From value) { return value; }>
void mapEach(const void *from, void *to, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an i8 is a number.
    static_cast<To *>(to)[i] = change(static_cast<const From *>(from)[i]);
}

void widenHalves(const void *from, void *to, int64_t count) {
  const auto *halves = static_cast<const hwy::float16_t *>(from);
  auto *floats = static_cast<float *>(to);
  const simd::ScalableTag<float> wide;
  const simd::Rebind<hwy::float16_t, decltype(wide)> narrow;
  int64_t done = 0;
  for (int64_t step = Lanes(wide); convertsHalves && done + step <= count; done += step)
    StoreU(PromoteTo(wide, LoadU(narrow, halves + done)), wide, floats + done);
  mapEach<uint16_t, float, halfToFloat>(halves + done, floats + done, count - done);
}

void narrowToHalves(const void *from, void *to, int64_t count) {
  const auto *floats = static_cast<const float *>(from);
  auto *halves = static_cast<hwy::float16_t *>(to);
  const simd::ScalableTag<float> wide;
  const simd::Rebind<hwy::float16_t, decltype(wide)> narrow;
  int64_t done = 0;
  for (int64_t step = Lanes(wide); convertsHalves && done + step <= count; done += step)
    StoreU(DemoteTo(narrow, LoadU(wide, floats + done)), narrow, halves + done);
  mapEach<float, uint16_t, floatToHalf>(floats + done, halves + done, count - done);
}

template <DType type>
float widenFloat8(uint8_t bits) {
  static const auto table = [] {
    std::array<float, 256> values;
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = asFloat(convert(type, DType::F32, i));
    return values;
  }();
  return table[bits];
}

template <DType type>
uint8_t narrowToFloat8(float value) {
  return convert(DType::F32, type, asBits(value));
}

uint64_t isSet(uint8_t byte) { return byte != 0; }
uint8_t lowestBit(uint64_t lane) { return lane & 1; }
float bfloatToFloat(uint16_t bits) { return asFloat(static_cast<uint32_t>(bits) << 16); }

struct ElementCodec {
  ConversionKernel widen;
  ConversionKernel narrow;
};

template <typename Element, typename Lane>
constexpr ElementCodec plainCodec{mapEach<Element, Lane>, mapEach<Lane, Element>};

template <DType type>
constexpr ElementCodec float8Codec{mapEach<uint8_t, float, widenFloat8<type>>,
                                   mapEach<float, uint8_t, narrowToFloat8<type>>};

/// In the order of DType.
constexpr ElementCodec codecs[] = {
    {mapEach<uint8_t, uint64_t, isSet>, mapEach<uint64_t, uint8_t, lowestBit>},
    plainCodec<int8_t, int64_t>,
    plainCodec<int16_t, int64_t>,
    plainCodec<int32_t, int64_t>,
    plainCodec<int64_t, int64_t>,
    plainCodec<uint8_t, uint64_t>,
    plainCodec<uint16_t, uint64_t>,
    plainCodec<uint32_t, uint64_t>,
    plainCodec<uint64_t, uint64_t>,
    float8Codec<DType::F8E4M3>,
    float8Codec<DType::F8E5M2>,
    {widenHalves, narrowToHalves},
    {mapEach<uint16_t, float, bfloatToFloat>, mapEach<float, uint16_t, floatToBfloat>},
    plainCodec<float, float>,
    plainCodec<double, double>};
static_assert(std::size(codecs) == enumCount<DType>);

ConversionKernel findWiden(DType type) { return codecs[static_cast<size_t>(type)].widen; }
ConversionKernel findNarrow(DType type) { return codecs[static_cast<size_t>(type)].narrow; }

template <Rounding rounding>
float roundLane(float value) {
  switch (rounding) {
  case Rounding::NearestEven:
    return std::nearbyint(value);
  case Rounding::NearestAway:
    return std::round(value);
  case Rounding::Down:
    return std::floor(value);
  case Rounding::Up:
    return std::ceil(value);
  case Rounding::TowardZero:
    return std::trunc(value);
  case Rounding::Odd:
    break;
  }
  return roundToWhole(value, rounding);
}

template <Rounding rounding>
constexpr ConversionKernel roundLanes = mapEach<float, float, roundLane<rounding>>;

ConversionKernel findRounding(Rounding rounding) {
  using enum Rounding;
  static constexpr ConversionKernel table[] = {roundLanes<NearestEven>, roundLanes<NearestAway>,
                                               roundLanes<Down>,        roundLanes<Up>,
                                               roundLanes<TowardZero>,  roundLanes<Odd>};
  return table[static_cast<size_t>(rounding)];
}

void saturate(const float *from, int64_t *to, int64_t count, DType type) {
  auto least = static_cast<double>(smallestInteger(type));
  auto most = static_cast<double>(largestInteger(type));
  for (int64_t i = 0; i < count; ++i) {
    double value = std::isnan(from[i]) ? 0 : from[i];
    to[i] = static_cast<int64_t>(std::min(std::max(value, least), most));
  }
}

void select(const uint8_t *condition, const void *ifTrue, const void *ifFalse, void *result,
            int64_t count, unsigned elementBytes) {
  withWord(elementBytes, [=]<typename Word>(Word) {
#pragma clang loop vectorize(assume_safety)
    for (int64_t i = 0; i < count; ++i) {
      Word mask = condition[i] ? ~Word{0} : 0;
      static_cast<Word *>(result)[i] = (static_cast<const Word *>(ifTrue)[i] & mask) |
                                       (static_cast<const Word *>(ifFalse)[i] & ~mask);
    }
  });
}

void fill(void *to, uint64_t bits, int64_t count, unsigned elementBytes) {
  withWord(elementBytes, [=]<typename Word>(Word) {
    for (int64_t i = 0; i < count; ++i)
      static_cast<Word *>(to)[i] = bits;
  });
}

const Kernels *targetKernels() {
  static constexpr Kernels all{findFunction, findWiden, findNarrow, mapEach<int8_t, float>,
                               findRounding, saturate,  select,     fill};
  return &all;
}

} // namespace
} // namespace foothill::functional::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill::functional {

const Kernels &kernels() { return *FOOTHILL_BEST_BUILD(targetKernels)(); }

} // namespace foothill::functional
#endif
