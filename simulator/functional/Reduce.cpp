#include "simulator/functional/Elementwise.h"
#include "simulator/functional/Functional.h"
#include "simulator/functional/Operations.h"
#include "simulator/functional/Stream.h"

#include <cmath>
#include <cstring>

namespace foothill::functional {
namespace {

/// As a lane of the type.
uint64_t identityOf(Function function, DType type) {
  switch (function) {
  case Function::Mul:
    return fromDouble(laneOf(type), 1);
  case Function::Min:
    return isFloat(type) ? fromDouble(laneOf(type), INFINITY) : largestInteger(type);
  case Function::Max:
    return isFloat(type) ? fromDouble(laneOf(type), -INFINITY) : smallestInteger(type);
  case Function::And:
    return extend(type, ~uint64_t{0});
  default:
    return 0;
  }
}

/// Folds a piece into one lane by halves. The order is the same for every SIMD width, and the error
/// of a sum grows only with the logarithm of the count.
void foldPairwise(FunctionKernel kernel, DType type, const void *lanes, int64_t count,
                  void *total) {
  alignas(64) std::byte partial[pieceLength / 2 * sizeof(uint64_t)];
  unsigned laneBytes = byteWidth(laneOf(type));
  const auto *values = static_cast<const std::byte *>(lanes);
  for (; count > 1; values = partial) {
    int64_t half = count / 2;
    kernel(values, values + half * laneBytes, partial, half, bitWidth(type));
    if (count % 2 == 1)
      std::memcpy(partial + half * laneBytes, values + 2 * half * laneBytes, laneBytes);
    count -= half;
  }
  kernel(total, values, total, 1, bitWidth(type));
}

void reduceValues(Function function, const View &input, const View &output) {
  DType lane = laneOf(input.type);
  FunctionKernel kernel = kernels().function(function, lane);
  Temporary totals(lane, output);
  fillElements(identityOf(function, input.type), totals.view);

  View spread = broadcast(totals.view, input);
  Rows rows{&input, &spread};
  bool alongRows = rows.stride(1) == 0;
  Stream source(input, rows.stride(0));
  Stream target(spread, alongRows ? 1 : rows.stride(1));
  rows.forEach([&](const Rows::Offsets &at) {
    for (int64_t start = 0; start < rows.length(); start += pieceLength) {
      int64_t count = std::min(pieceLength, rows.length() - start);
      source.seek(at[0], start, count);
      target.seek(at[1], alongRows ? 0 : start, count);
      void *folded = target.lanesToWrite();
      if (alongRows) {
        foldPairwise(kernel, input.type, source.readLanes(), count, folded);
      } else {
        kernel(target.readLanes(), source.readLanes(), folded, count, bitWidth(input.type));
        target.writeLanes(folded);
      }
    }
  });

  if (output.type == lane)
    copyElements(totals.view, output);
  else
    convertElements(totals.view, output, {.wrap = true});
}

/// The position of each winner among the elements that it was folded with, in row-major order.
Temporary findWinners(const View &input, const View &winners, bool last) {
  Temporary positions(DType::I64, winners);
  fillElements(last ? 0 : largestInteger(DType::I64), positions.view);
  View place = input;
  place.offset = 0;
  int64_t count = 1;
  for (unsigned axis = input.rank; axis-- > 0;) {
    bool folded = winners.sizes[axis] == 1;
    place.strides[axis] = folded ? count : 0;
    count *= folded ? input.sizes[axis] : 1;
  }

  View spread = broadcast(winners, input);
  Rows{&input, &spread, &place}.forEachElement([&](const Rows::Offsets &at) {
    uint64_t bits = loadElement(input, at[0]);
    uint64_t winner = loadElement(spread, at[1]);
    // If there is a NaN, then the winner is one.
    bool wins = isFloat(input.type) ? toDouble(input.type, bits) == toDouble(input.type, winner) ||
                                          std::isnan(toDouble(input.type, bits))
                                    : bits == winner;
    int64_t &position = positions.data<int64_t>()[at[1]];
    if (wins)
      position = last ? std::max(position, at[2]) : std::min(position, at[2]);
  });
  if (count == 0)
    fillElements(0, positions.view);
  return positions;
}

/// Replaces each position by the element of `labels` there.
void lookUpLabels(const View &labels, const View &positions) {
  if (labels.elementCount() == 0)
    return;
  View firsts = labels;
  firsts.sizes = positions.sizes;
  Rows{&positions, &firsts}.forEachElement([&](const Rows::Offsets &at) {
    int64_t position = loadElement(positions, at[0]);
    int64_t offset = at[1];
    for (unsigned axis = labels.rank; axis-- > 0;) {
      if (positions.sizes[axis] != 1)
        continue;
      offset += position % labels.sizes[axis] * labels.strides[axis];
      position /= labels.sizes[axis];
    }
    storeElement(positions, at[0], loadElement(labels, offset));
  });
}

} // namespace

void reduce(const Issued &issued) {
  Function function = issued.modes().function;
  View input = issued.inputs[0];
  View output = issued.outputs[0];
  if (output.elementCount() == 0)
    return;
  if (worksOnBits(function, input.type)) {
    input.type = bitsOf(input.type);
    output.type = bitsOf(output.type);
  }
  if (issued.outputs.size() == 1)
    return reduceValues(function, input, output);

  Temporary winners(input.type, output);
  reduceValues(function, input, winners.view);
  Temporary positions = findWinners(input, winners.view, issued.modes().reverse);
  if (issued.inputs.size() > 1)
    lookUpLabels(broadcast(issued.inputs[1], input), positions.view);
  assignElements(winners.view, output);
  convertElements(positions.view, issued.outputs[1], {.wrap = true});
}

} // namespace foothill::functional
