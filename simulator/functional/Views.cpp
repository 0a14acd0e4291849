#include "simulator/functional/Views.h"

#include <algorithm>

namespace foothill::functional {
namespace {

/// Below this length, starting a row costs more than striding along a longer axis.
constexpr int64_t shortRow = 8;

/// The first byte of a view that has elements, and the one past its last.
std::pair<const std::byte *, const std::byte *> extentOf(const View &view) {
  int64_t first = view.offset;
  int64_t last = view.offset;
  for (unsigned axis = 0; axis < view.rank; ++axis)
    (view.strides[axis] < 0 ? first : last) += (view.sizes[axis] - 1) * view.strides[axis];
  int64_t bits = view.elementBits();
  return {view.data + (first * bits >> 3), view.data + (((last + 1) * bits + 7) >> 3)};
}

} // namespace

View repeated(DType type, const uint64_t &bits, const View &shape) {
  View view{.space = Space::GM, .type = type, .rank = shape.rank, .sizes = shape.sizes};
  view.data = reinterpret_cast<std::byte *>(const_cast<uint64_t *>(&bits));
  return view;
}

View broadcast(const View &operand, const View &shape) {
  if (!operand.isView())
    return repeated(operand.type, operand.value, shape);
  require(operand.rank == shape.rank || operand.rank == 0);
  View view = operand;
  view.rank = shape.rank;
  view.sizes = shape.sizes;
  for (unsigned axis = 0; axis < shape.rank; ++axis) {
    if (operand.rank == 0 || operand.sizes[axis] == 1)
      view.strides[axis] = 0;
    else
      require(operand.sizes[axis] == shape.sizes[axis]);
  }
  return view;
}

View sliced(View view, unsigned axis, int64_t start, int64_t size) {
  require(axis < view.rank && start >= 0 && size >= 0 && start + size <= view.sizes[axis]);
  view.offset += start * view.strides[axis];
  view.sizes[axis] = size;
  return view;
}

Temporary::Temporary(DType type, std::span<const int64_t> shape) {
  view.space = Space::GM;
  view.type = type;
  view.rank = shape.size();
  int64_t count = 1;
  for (size_t axis = shape.size(); axis-- > 0; count *= shape[axis]) {
    view.sizes[axis] = shape[axis];
    view.strides[axis] = count;
  }
  view.bytes = count * byteWidth(type);
  storage = std::make_unique_for_overwrite<std::byte[]>(view.bytes + hostLineBytes - 1);
  view.data = alignToHostLine(storage.get());
}

bool clobbers(const View &output, const View &input) {
  auto [outputBegin, outputEnd] = extentOf(output);
  auto [inputBegin, inputEnd] = extentOf(input);
  if (outputEnd <= inputBegin || inputEnd <= outputBegin)
    return false;
  bool inStep = outputBegin == inputBegin && output.elementBits() == input.elementBits() &&
                (!isPacked(output) || (output.offset - input.offset) % 8 == 0);
  for (unsigned axis = 0; inStep && axis < output.rank; ++axis)
    inStep = output.sizes[axis] == 1 || output.strides[axis] == input.strides[axis];
  return !inStep;
}

Rows::Rows(std::initializer_list<const View *> list) {
  std::span<const View *const> views(list);
  const View &shape = *views[0];
  sizes[0] = sizes[1] = 1;
  strides[0] = strides[1] = {1, 1, 1, 1};
  for (size_t view = 0; view < views.size(); ++view)
    start[view] = views[view]->offset;

  for (unsigned axis = shape.rank; axis-- > 0;) {
    int64_t size = shape.sizes[axis];
    if (size <= 0) {
      sizes[0] = 0;
      return;
    }
    if (size == 1)
      continue;
    Offsets step{};
    bool continues = rank > 0;
    for (size_t view = 0; view < views.size(); ++view) {
      step[view] = views[view]->strides[axis];
      continues = continues && step[view] == strides[rank - 1][view] * sizes[rank - 1];
    }
    if (continues) {
      sizes[rank - 1] *= size;
    } else {
      sizes[rank] = size;
      strides[rank++] = step;
    }
  }

  if (rank > 1 && sizes[0] < shortRow) {
    size_t longest = std::max_element(sizes.begin(), sizes.begin() + rank) - sizes.begin();
    std::swap(sizes[0], sizes[longest]);
    std::swap(strides[0], strides[longest]);
  }
}

} // namespace foothill::functional
