#include "simulator/vf/Lanes.h"

#include "simulator/functional/Elementwise.h"
#include "simulator/functional/Functional.h"
#include "simulator/functional/Kernels.h"

#include <cmath>
#include <cstring>

namespace foothill::vf {
namespace {

using namespace functional;

/// Room for a batch of bytes that are widened to 64 bits.
struct alignas(64) Scratch {
  std::byte bytes[batchBytes * sizeof(uint64_t)];
};

const Kernels &hostKernels() {
  static const Kernels &all = kernels();
  return all;
}

const void *widened(DType type, const std::byte *elements, size_t count, Scratch &scratch) {
  if (type == laneOf(type))
    return elements;
  hostKernels().widen(type)(elements, scratch.bytes, count);
  return scratch.bytes;
}

/// `b` is null for a function of one input.
void apply(Function function, DType type, const std::byte *a, const std::byte *b, std::byte *result,
           size_t count) {
  Scratch left, right;
  const bool isDirect = type == laneOf(type) || isComparison(function);
  hostKernels().function(function, laneOf(type))(
      widened(type, a, count, left), b ? widened(type, b, count, right) : nullptr,
      isDirect ? result : left.bytes, count, bitWidth(type));
  if (!isDirect)
    hostKernels().narrow(type)(left.bytes, result, count);
}

View denseView(DType type, const std::byte *data, size_t count) {
  View view{.space = Space::GM, .type = type, .rank = 1, .data = const_cast<std::byte *>(data)};
  view.sizes[0] = count;
  view.strides[0] = 1;
  return view;
}

void convertLanes(DType from, DType to, const std::byte *source, std::byte *result, size_t count,
                  Conversion how = {}) {
  if (to == DType::F32 && from != to && laneOf(from) == to)
    return hostKernels().widen(from)(source, result, count);
  if (from == DType::F32 && from != to && laneOf(to) == from &&
      how.rounding == Rounding::NearestEven)
    return hostKernels().narrow(to)(source, result, count);
  convertElements(denseView(from, source, count), denseView(to, result, count), how);
}

void convertStep(const Batch &batch, const Plane &plane) {
  const Step &step = batch.step;
  DType from = step.sources[0].type;
  const DType to = step.result.type;
  const std::byte *source = plane.sources[0];
  Scratch picked, clamped;
  if (!batch.decoded.isStraight) {
    pickLanes(batch, step.sources[0], source, picked.bytes);
    source = picked.bytes;
  }
  if (step.saturate && laneOf(from) == DType::F32 && laneOf(to) == DType::F32 && from != to) {
    const auto largest = static_cast<float>(toDouble(
        to, convert(DType::F64, to, fromDouble(DType::F64, 1e300), {Rounding::TowardZero})));
    const auto *lanes = static_cast<const float *>(widened(from, source, batch.count(), clamped));
    for (size_t index = 0; index < batch.count(); ++index)
      reinterpret_cast<float *>(clamped.bytes)[index] =
          std::isnan(lanes[index]) ? 0 : std::clamp(lanes[index], -largest, largest);
    source = clamped.bytes;
    from = DType::F32;
  }
  const bool wraps = !isFloat(from) && !isFloat(to) && !step.saturate;
  convertLanes(from, to, source, plane.result, batch.count(), {step.rounding, wraps});
}

void multiplyAdd(DType type, const Plane &plane, size_t count) {
  if (laneOf(type) != DType::F32) {
    apply(Function::Mul, type, plane.sources[1], plane.sources[2], plane.result, count);
    return apply(Function::Add, type, plane.sources[0], plane.result, plane.result, count);
  }
  std::array<Scratch, 3> scratch;
  std::array<const float *, 3> in;
  for (size_t index = 0; index < in.size(); ++index)
    in[index] =
        static_cast<const float *>(widened(type, plane.sources[index], count, scratch[index]));
  // The product is exact in a double.
  auto *sums = reinterpret_cast<float *>(scratch[0].bytes);
  for (size_t index = 0; index < count; ++index)
    sums[index] = static_cast<float>(in[0][index] + double{in[1][index]} * in[2][index]);
  hostKernels().narrow(type)(sums, plane.result, count);
}

uint64_t identityOf(Function function, DType type) {
  if (function == Function::Min)
    return isFloat(type) ? fromDouble(type, INFINITY) : largestInteger(type);
  if (function == Function::Max)
    return isFloat(type) ? fromDouble(type, -INFINITY) : smallestInteger(type);
  return 0;
}

/// By halves, and in f32 for a narrow float.
void reduce(const Batch &batch, const Plane &plane) {
  const DType type = batch.step.result.type;
  const size_t width = byteWidth(type), laneWidth = byteWidth(laneOf(type));
  const std::byte *elements = plane.sources[0];
  if (batch.mask) {
    hostKernels().fill(plane.result, identityOf(batch.step.function, type), batch.count(), width);
    hostKernels().select(batch.mask, elements, plane.result, plane.result, batch.count(), width);
    elements = plane.result;
  }
  Scratch lanes;
  hostKernels().widen(type)(elements, lanes.bytes, batch.count());
  std::memset(plane.result, 0, batch.count() * width);
  const FunctionKernel kernel = hostKernels().function(batch.step.function, laneOf(type));
  for (size_t trip = 0; trip < batch.trips; ++trip) {
    std::byte *own = lanes.bytes + trip * batch.lanes * laneWidth;
    for (size_t count = batch.lanes; count > 1; count -= count / 2)
      kernel(own, own + (count - count / 2) * laneWidth, own, count / 2, bitWidth(type));
    hostKernels().narrow(type)(own, plane.result + trip * batch.lanes * width, 1);
  }
}

void shuffle(const Batch &batch, const Plane &plane) {
  const int64_t length = batch.step.sources[0].lanes;
  const int64_t end = length * std::ssize(batch.step.sources);
  const std::vector<int> &map = batch.decoded.map;
  withWord(byteWidth(batch.step.result.type), [&]<typename Word>(Word) {
    for (size_t trip = 0; trip < batch.trips; ++trip) {
      const int64_t shift = withinReach(batch.scalar[trip]);
      auto laneFor = [&](size_t lane) -> Word {
        const int64_t from = lane < map.size() && map[lane] >= 0 ? map[lane] + shift : -1;
        if (from < 0 || from >= end)
          return 0;
        const bool isSecond = from >= length;
        return reinterpret_cast<const Word *>(
            plane.sources[isSecond])[trip * length + from - isSecond * length];
      };
      Word *result = reinterpret_cast<Word *>(plane.result) + trip * batch.lanes;
      if (batch.step.map.kind == LaneMap::Kind::Every && batch.step.map.factor == 0)
        hostKernels().fill(result, laneFor(0), batch.lanes, sizeof(Word));
      else
        for (size_t lane = 0; lane < batch.lanes; ++lane)
          result[lane] = laneFor(lane);
    }
  });
}

void squeeze(const Batch &batch, const Plane &plane) {
  const size_t width = byteWidth(batch.step.result.type);
  std::memset(plane.result, 0, batch.count() * width);
  for (size_t first = 0; first < batch.count(); first += batch.lanes)
    for (size_t index = first, kept = first; index < first + batch.lanes; ++index)
      if (batch.isActive(index))
        std::memcpy(plane.result + kept++ * width, plane.sources[0] + index * width, width);
}

void makeMask(const Batch &batch, std::byte *result) {
  const Step &step = batch.step;
  std::memset(result, 0, batch.count());
  for (size_t trip = 0; trip < batch.trips; ++trip, result += batch.lanes) {
    const int64_t count = std::clamp<int64_t>(
        step.scalar == absent ? step.map.start : batch.scalar[trip], 0, batch.lanes);
    if (step.map.factor == 1)
      std::memset(result, 1, count);
    else
      for (int64_t lane = 0; lane < count; lane += step.map.factor)
        result[lane] = std::byte{1};
  }
}

void iota(const Batch &batch, std::byte *result) {
  const DType type = batch.step.result.type;
  Scratch lanes;
  for (size_t trip = 0, index = 0; trip < batch.trips; ++trip) {
    const double start = toDouble(type, batch.scalar[trip]);
    for (int64_t lane = 0; lane < batch.lanes; ++lane, ++index) {
      const int64_t offset = lane * batch.step.map.factor;
      if (isFloat(type))
        reinterpret_cast<double *>(lanes.bytes)[index] = start + offset;
      else
        reinterpret_cast<int64_t *>(lanes.bytes)[index] = batch.scalar[trip] + offset;
    }
  }
  if (isFloat(type))
    convertLanes(DType::F64, type, lanes.bytes, result, batch.count());
  else
    hostKernels().narrow(type)(lanes.bytes, result, batch.count());
}

alignas(64) constexpr std::byte zeros[batchBytes]{};

/// Steps that are a few elementwise functions in a row.
void computeFused(const Batch &batch, const Plane &plane) {
  const DType type = batch.step.result.type;
  const size_t count = batch.count();
  const auto [a, b, c] = plane.sources;
  std::byte *result = plane.result;
  alignas(64) std::byte other[batchBytes];
  if (batch.step.op == Op::ExpDiff) {
    apply(Function::Sub, type, a, b, result, count);
    if (isFloat(type))
      apply(Function::Exp, type, result, nullptr, result, count);
  } else if (batch.step.op == Op::AbsDiff) {
    apply(Function::Max, type, a, b, result, count);
    apply(Function::Min, type, a, b, other, count);
    apply(Function::Sub, type, result, other, result, count);
  } else {
    apply(Function::Mul, type, a, b, result, count);
    apply(Function::Gt, type, a, zeros, other, count);
    hostKernels().select(reinterpret_cast<uint8_t *>(other), a, result, result, count,
                         byteWidth(type));
  }
}

} // namespace

uint64_t laneAt(const std::byte *lanes, DType type, size_t index) {
  uint64_t bits = 0;
  withWord(byteWidth(type),
           [&]<typename Word>(Word) { bits = reinterpret_cast<const Word *>(lanes)[index]; });
  return extend(type, bits);
}

void fillLanes(std::byte *to, DType type, size_t lanes, size_t trips, Scalars scalar) {
  const size_t width = byteWidth(type);
  if (scalar.pitch == 0)
    return hostKernels().fill(to, scalar[0], trips * lanes, width);
  for (size_t trip = 0; trip < trips; ++trip)
    hostKernels().fill(to + trip * lanes * width, scalar[trip], lanes, width);
}

void pickLanes(const Batch &batch, const Register &source, const std::byte *from, std::byte *to) {
  const std::vector<int> &map = batch.decoded.map;
  std::memset(to, 0, batch.count() * byteWidth(source.type));
  withWord(byteWidth(source.type), [&]<typename Word>(Word) {
    for (size_t trip = 0; trip < batch.trips; ++trip)
      for (size_t lane = 0; lane < map.size(); ++lane)
        if (map[lane] >= 0 && map[lane] < source.lanes)
          reinterpret_cast<Word *>(to)[trip * batch.lanes + lane] =
              reinterpret_cast<const Word *>(from)[trip * source.lanes + map[lane]];
  });
}

void clearInactive(const Batch &batch, std::byte *result) {
  if (batch.mask)
    hostKernels().select(batch.mask, result, zeros, result, batch.count(),
                         byteWidth(batch.step.result.type));
}

bool movesLanes(Op op) {
  return op == Op::Move || op == Op::Select || op == Op::Shuffle || op == Op::Squeeze;
}

void computeLanes(const Batch &batch, const Plane &plane) {
  const Step &step = batch.step;
  const size_t width = byteWidth(step.result.type);
  const auto [a, b, c] = plane.sources;
  switch (step.op) {
  case Op::Compute:
    apply(step.function, step.sources[0].type, a, b, plane.result, batch.count());
    break;
  case Op::Mask:
    makeMask(batch, plane.result);
    break;
  case Op::Iota:
    iota(batch, plane.result);
    break;
  case Op::MulAdd:
    multiplyAdd(step.result.type, plane, batch.count());
    break;
  case Op::Convert:
    convertStep(batch, plane);
    break;
  case Op::Shuffle:
    shuffle(batch, plane);
    break;
  case Op::Squeeze:
    return squeeze(batch, plane);
  case Op::Reduce:
    return reduce(batch, plane);
  case Op::Select:
    if (batch.mask)
      return hostKernels().select(batch.mask, a, b, plane.result, batch.count(), width);
    [[fallthrough]];
  case Op::Move:
    std::memcpy(plane.result, a, batch.count() * width);
    break;
  default:
    computeFused(batch, plane);
  }
  clearInactive(batch, plane.result);
}

} // namespace foothill::vf
