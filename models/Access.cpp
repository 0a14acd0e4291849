#include "models/Access.h"

#include <algorithm>
#include <cstdlib>

namespace foothill {

int64_t Access::elementCount() const {
  int64_t count = 1;
  for (int64_t size : sizes)
    count *= size;
  return count;
}

LoopNest::LoopNest(std::span<const Access> operands) : operands(operands) {
  std::span<const int64_t> sizes = operands[0].sizes;
  // A stride of 0 wraps to the largest key, which puts its loop outermost.
  auto key = [](const Loop &loop) { return static_cast<uint64_t>(std::abs(loop.strides[0])) - 1; };
  for (size_t axis = sizes.size(); axis-- > 0;) {
    if (sizes[axis] == 1)
      continue;
    Loop loop{sizes[axis]};
    for (size_t i = 0; i < operands.size(); ++i)
      if (axis < operands[i].sizes.size() && operands[i].sizes[axis] != 1)
        loop.strides[i] = operands[i].strides[axis];
    unsigned place = count++;
    for (; place > 0 && key(loop) < key(loops[place - 1]); --place)
      loops[place] = loops[place - 1];
    loops[place] = loop;
  }

  unsigned kept = std::min(count, 1u);
  for (unsigned next = 1; next < count; ++next) {
    Loop &inner = loops[kept - 1];
    bool continues = true;
    for (size_t i = 0; i < operands.size(); ++i)
      continues &= loops[next].strides[i] == inner.strides[i] * inner.size;
    if (continues)
      inner.size *= loops[next].size;
    else
      loops[kept++] = loops[next];
  }
  count = kept;
}

int64_t LoopNest::trips(unsigned first) const {
  int64_t product = 1;
  for (unsigned index = first; index < count; ++index)
    product *= loops[index].size;
  return product;
}

bool LoopNest::isAligned(unsigned operand, unsigned first) const {
  const Access &access = operands[operand];
  if (access.type == DType::I1)
    return true;
  uint64_t offsets = access.address;
  for (unsigned index = first; index < count; ++index)
    offsets |= loops[index].strides[operand] * byteWidth(access.type);
  return offsets % blockBytes == 0;
}

} // namespace foothill
