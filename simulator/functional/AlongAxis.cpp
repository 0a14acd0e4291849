// The instructions whose results depend on where an element stands on an axis.
#include "simulator/functional/Elementwise.h"
#include "simulator/functional/Functional.h"
#include "simulator/functional/Kernels.h"
#include "simulator/functional/Operations.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace foothill::functional {
namespace {

/// Calls `body` with the offset of the first element of each line along an axis.
template <typename Body>
void forEachLine(const View &view, unsigned axis, Body body) {
  View firsts = sliced(view, axis, 0, 1);
  Rows{&firsts}.forEachElement([&](const Rows::Offsets &at) { body(at[0]); });
}

/// An unsigned number that orders as the element does, with NaN above all.
uint64_t sortKey(DType type, uint64_t bits) {
  constexpr uint64_t signBit = uint64_t{1} << 63;
  if (!isFloat(type))
    return isSigned(type) ? bits ^ signBit : bits;
  double value = toDouble(type, bits);
  if (std::isnan(value))
    return ~uint64_t{0};
  auto magnitude = std::bit_cast<uint64_t>(std::fabs(value));
  return value < 0 ? signBit - magnitude : signBit + magnitude;
}

} // namespace

void scan(const Issued &issued) {
  const Modes &modes = issued.modes();
  View output = issued.outputs[0];
  if (output.elementCount() == 0)
    return;
  View input = broadcast(issued.inputs[0], output);
  if (worksOnBits(modes.function, input.type)) {
    input.type = bitsOf(input.type);
    output.type = bitsOf(output.type);
  }
  DType lane = laneOf(input.type);
  FunctionKernel kernel = kernels().function(modes.function, lane);
  Temporary totals = materialize(input, lane);
  int64_t length = output.sizes[modes.axis];
  int64_t step = totals.view.strides[modes.axis] * byteWidth(lane) * (modes.reverse ? -1 : 1);
  forEachLine(totals.view, modes.axis, [&](int64_t first) {
    std::byte *total = totals.view.data + first * byteWidth(lane);
    if (modes.reverse)
      total -= (length - 1) * step;
    for (int64_t i = 1; i < length; ++i, total += step)
      kernel(total, total + step, total + step, 1, bitWidth(input.type));
  });
  if (output.type == lane)
    copyElements(totals.view, output);
  else
    convertElements(totals.view, output, {.wrap = true});
}

void sort(const Issued &issued) {
  const Modes &modes = issued.modes();
  const View &output = issued.outputs[0];
  if (output.elementCount() == 0)
    return;
  Temporary values = materialize(broadcast(issued.inputs[0], output), output.type);
  Temporary sorted(output.type, output);
  Temporary positions(DType::I64, output);
  int64_t stride = values.view.strides[modes.axis];
  // The position breaks ties, which makes the sort stable.
  std::vector<std::pair<uint64_t, int64_t>> line(output.sizes[modes.axis]);
  forEachLine(values.view, modes.axis, [&](int64_t first) {
    for (size_t i = 0; i < line.size(); ++i) {
      uint64_t key = sortKey(output.type, loadElement(values.view, first + i * stride));
      line[i] = {modes.reverse ? ~key : key, i};
    }
    std::sort(line.begin(), line.end());
    for (size_t i = 0; i < line.size(); ++i) {
      int64_t position = line[i].second;
      storeElement(sorted.view, first + i * stride,
                   loadElement(values.view, first + position * stride));
      storeElement(positions.view, first + i * stride, position);
    }
  });
  copyElements(sorted.view, output);
  if (issued.outputs.size() > 1)
    convertElements(positions.view, issued.outputs[1], {.wrap = true});
}

void gather(const Issued &issued) {
  unsigned axis = issued.modes().axis;
  const View &source = issued.inputs[0];
  const View &output = issued.outputs[0];
  if (output.elementCount() == 0)
    return;
  View firsts = sliced(source, axis, 0, 1);
  for (unsigned other = 0; other < source.rank; ++other)
    firsts.sizes[other] = std::min(firsts.sizes[other], output.sizes[other]);
  firsts = broadcast(firsts, output);
  View indices = broadcast(issued.inputs[1], output);
  Temporary gathered(source.type, output);
  bool inside = true;
  Rows{&gathered.view, &firsts, &indices}.forEachElement([&](const Rows::Offsets &at) {
    uint64_t index = loadElement(indices, at[2]);
    bool valid = index < static_cast<uint64_t>(source.sizes[axis]);
    storeElement(gathered.view, at[0],
                 valid ? loadElement(source, at[1] + index * source.strides[axis]) : 0);
    inside = inside && valid;
  });
  assignElements(gathered.view, output);
  require(inside);
}

void arange(const Issued &issued) {
  const View &output = issued.outputs[0];
  // The value is an affine function of the index, just as an offset is.
  View sequence = output;
  sequence.offset = issued.inputs[0].value;
  for (unsigned axis = 0; axis < output.rank; ++axis)
    sequence.strides[axis] = issued.inputs[1 + axis].value;
  Rows{&output, &sequence}.forEachElement([&](const Rows::Offsets &at) {
    storeElement(output, at[0],
                 isFloat(output.type) ? convert(DType::I64, output.type, at[1]) : at[1]);
  });
}

} // namespace foothill::functional
