#include "simulator/timing/VectorCostCache.h"

#include <algorithm>
#include <bit>

namespace foothill {

bool VectorCostCache::Key::describe(const Issued &issued) {
  instruction = issued.instruction;
  uint64_t mixed = reinterpret_cast<uintptr_t>(instruction);
  size_t count = 0;
  auto add = [&](int64_t word) {
    words[count++] = word;
    mixed = std::rotl(mixed, 11) + word;
  };
  for (std::span<const View> views : {issued.inputs, issued.outputs})
    for (const View &view : views) {
      if (!view.isView())
        continue;
      if (count + 2 + 2 * size_t{view.rank} > words.size())
        return false;
      add(view.value);
      add(view.offset);
      for (unsigned axis = 0; axis < view.rank; ++axis) {
        add(view.sizes[axis]);
        add(view.strides[axis]);
      }
    }
  length = count;
  hash = (mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15;
  return true;
}

bool VectorCostCache::Key::operator==(const Key &other) const {
  return instruction == other.instruction &&
         std::equal(words.begin(), words.begin() + length, other.words.begin());
}

} // namespace foothill
