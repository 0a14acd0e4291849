#include "simulator/checker/Region.h"

#include <algorithm>

namespace foothill::checker {
namespace {

/// The first row of a box that ends after a position. It may be one past the last.
int64_t firstRowAfter(const Box &box, int64_t position) {
  int64_t past = position - (box.begin + box.width);
  return past < 0 ? 0 : box.rows == 1 ? 1 : past / box.pitch + 1;
}

std::optional<Range> firstOverlap(Range range, const Box &box) {
  int64_t index = firstRowAfter(box, range.begin);
  if (index >= box.rows || !box.row(index).overlaps(range))
    return std::nullopt;
  Range row = box.row(index);
  return Range{std::max(range.begin, row.begin), std::min(range.end, row.end)};
}

struct Axis {
  int64_t count;
  int64_t stride;
};

void appendRepeated(Box box, std::span<const Axis> outer, std::vector<Box> &boxes) {
  if (outer.empty()) {
    boxes.push_back(box);
    return;
  }
  for (int64_t index = 0; index < outer.back().count; ++index, box.begin += outer.back().stride)
    appendRepeated(box, outer.first(outer.size() - 1), boxes);
}

} // namespace

bool Box::extend(const Box &next) {
  bool sameRows = rows == next.rows && pitch == next.pitch;
  if (sameRows && next.begin == begin + width && (rows == 1 || width + next.width <= pitch)) {
    width += next.width;
    if (width == pitch)
      *this = {begin, width * rows};
    return true;
  }
  if (width != next.width)
    return false;
  if (rows == 1 && next.rows == 1 && next.begin > begin + width) {
    *this = {begin, width, 2, next.begin - begin};
    return true;
  }
  if (rows > 1 && (next.rows == 1 || next.pitch == pitch) && next.begin == row(rows).begin) {
    rows += next.rows;
    return true;
  }
  return false;
}

std::optional<Range> firstOverlap(const Box &a, const Box &b) {
  if (!a.hull().overlaps(b.hull()))
    return std::nullopt;
  const Box &sparse = a.rows == 1 || (b.rows > 1 && a.pitch >= b.pitch) ? a : b;
  const Box &dense = &sparse == &a ? b : a;
  int64_t first = firstRowAfter(sparse, dense.begin);
  // At equal pitches the pattern repeats, so two rows tell all.
  int64_t last = sparse.pitch == dense.pitch ? std::min(first + 2, sparse.rows) : sparse.rows;
  int64_t end = dense.hull().end;
  for (int64_t row = first; row < last && sparse.row(row).begin < end; ++row)
    if (std::optional<Range> shared = firstOverlap(sparse.row(row), dense))
      return shared;
  return std::nullopt;
}

void appendBitBoxes(const View &view, std::vector<Box> &boxes) {
  const int64_t bits = view.elementBits();
  Box box{static_cast<int64_t>(view.value * 8 + view.offset * uint64_t(bits)), bits};
  uint64_t elements = 1;
  bool isDense = true;
  for (unsigned axis = view.rank; axis-- > 0; elements *= view.sizes[axis])
    isDense &= view.sizes[axis] == 1 || view.strides[axis] == elements;
  if (elements == 0)
    return;
  if (isDense) {
    Box &whole = boxes.emplace_back();
    whole.begin = box.begin;
    whole.width = static_cast<int64_t>(elements) * bits;
    return;
  }

  std::array<Axis, maxRank> axes;
  unsigned count = 0;
  for (unsigned axis = view.rank; axis-- > 0;) {
    if (view.sizes[axis] == 1 || view.strides[axis] == 0)
      continue;
    Axis next{view.sizes[axis], std::abs(view.strides[axis]) * bits};
    if (view.strides[axis] < 0)
      box.begin -= (next.count - 1) * next.stride;
    unsigned place = count++;
    for (; place > 0 && axes[place - 1].stride > next.stride; --place)
      axes[place] = axes[place - 1];
    axes[place] = next;
  }

  unsigned kept = 0;
  for (unsigned index = 0; index < count; ++index) {
    Axis axis = axes[index];
    if (kept == 0 && axis.stride <= box.width)
      box.width += (axis.count - 1) * axis.stride;
    else if (kept > 0 && axis.stride == axes[kept - 1].count * axes[kept - 1].stride)
      axes[kept - 1].count *= axis.count;
    else
      axes[kept++] = axis;
  }
  if (kept > 0) {
    Axis &longest = *std::ranges::max_element(axes.begin(), axes.begin() + kept, {}, &Axis::count);
    box.rows = longest.count;
    box.pitch = longest.stride;
    longest = axes[--kept];
  }
  appendRepeated(box, {axes.data(), kept}, boxes);
}

void Footprint::assign(const Issued &issued) {
  first = issued.inputs.data();
  boxes.clear();
  const std::span<const View> operands = operandsOf(issued);
  if (starts.size() <= operands.size())
    starts.resize(operands.size() + 1);
  for (size_t index = 0; index < operands.size(); ++index) {
    if (operands[index].isView())
      appendBitBoxes(operands[index], boxes);
    starts[index + 1] = boxes.size();
  }
}

void Footprint::assign(const Issued &issued, std::span<const std::vector<Box>> touched) {
  first = issued.inputs.data();
  boxes.clear();
  starts.assign(1, 0);
  for (const std::vector<Box> &some : touched) {
    boxes.insert(boxes.end(), some.begin(), some.end());
    starts.push_back(boxes.size());
  }
}

} // namespace foothill::checker
