// Small arrays, and single instructions run on them.
#pragma once

#include "simulator/functional/Functional.h"

#include <algorithm>
#include <memory>

namespace foothill {

using Values = std::vector<double>;
using Extents = std::vector<int64_t>;

/// Owns a dense array in UB. It starts with the given values, repeated, or else with all bits set.
class Array : public View {
public:
  Array(DType elementType, const Extents &shape, const Values &start = {}) {
    space = Space::UB;
    type = elementType;
    rank = shape.size();
    int64_t count = 1;
    for (size_t axis = rank; axis-- > 0; count *= shape[axis]) {
      sizes[axis] = shape[axis];
      strides[axis] = count;
    }
    bytes = (count * bitWidth(type) + 7) / 8;
    storage = std::make_shared<std::byte[]>(bytes + 1, std::byte{0xff});
    data = storage.get();
    for (int64_t i = 0; i < count && !start.empty(); ++i)
      storeElement(*this, i, fromDouble(type, start[i % start.size()]));
  }

  View strided(int64_t first, const Extents &shape, const Extents &steps) const {
    View view = *this;
    view.offset = first;
    view.rank = shape.size();
    std::ranges::copy(shape, view.sizes.begin());
    std::ranges::copy(steps, view.strides.begin());
    return view;
  }

  double at(int64_t index) const { return toDouble(type, loadElement(*this, index)); }

  Values values() const {
    Values all;
    for (int64_t i = 0; i < elementCount(); ++i)
      all.push_back(at(i));
    return all;
  }

private:
  std::shared_ptr<std::byte[]> storage;
};

inline View scalar(DType type, double value) {
  return {.type = type, .value = fromDouble(type, value)};
}
inline View integer(int64_t value) { return scalar(DType::I64, value); }

inline Values iota(int64_t count, double first = 0) {
  Values values;
  for (int64_t i = 0; i < count; ++i)
    values.push_back(first + i);
  return values;
}

inline bool compute(Opcode opcode, Modes modes, std::vector<View> inputs, std::vector<View> outputs,
                    std::vector<View> scratch = {}) {
  Instruction instruction{.opcode = opcode, .modes = modes};
  return computeValues(
      {.instruction = &instruction, .inputs = inputs, .outputs = outputs, .scratch = scratch});
}

inline uint64_t evaluate(Modes modes, DType from, DType to, uint64_t a, uint64_t b = 0) {
  Instruction instruction{.opcode = Opcode::Scalar,
                          .modes = modes,
                          .inputs = {{.type = from}, {.type = from}},
                          .outputs = {{.type = to}}};
  uint64_t inputs[] = {a, b};
  return evaluateScalar(instruction, inputs);
}

} // namespace foothill
