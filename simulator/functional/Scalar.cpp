#include "simulator/functional/Functional.h"
#include "simulator/functional/Functors.h"
#include "simulator/functional/Kernels.h"

#include <cstring>

namespace foothill {
namespace {

using namespace functional;

/// False if the functor does not take lanes of this type.
template <typename Functor, typename Lane>
bool applyFunctor(Lane a, Lane b, unsigned width, Lane &result) {
  if constexpr (std::invocable<Functor, Lane>)
    result = Functor{width}(a);
  else if constexpr (std::invocable<Functor, Lane, Lane>)
    result = Functor{width}(a, b);
  else
    return false;
  return true;
}

template <typename Lane>
bool apply(Function function, Lane a, Lane b, unsigned width, Lane &result) {
  switch (function) {
#define FUNCTION(Name, name, inputs)                                                               \
  case Function::Name:                                                                             \
    return applyFunctor<functors::Name>(a, b, width, result);
#include "models/Functions.def"
  }
  return false;
}

bool applyToIntegers(Function function, DType type, uint64_t a, uint64_t b, uint64_t &result) {
  if (!isSigned(type))
    return apply(function, extend(type, a), extend(type, b), bitWidth(type), result);
  int64_t value = 0;
  bool applied = apply<int64_t>(function, extend(type, a), extend(type, b), bitWidth(type), value);
  result = value;
  return applied;
}

bool applyToFloats(Function function, DType type, double a, double b, double &result) {
  if (laneOf(type) != DType::F32)
    return apply(function, a, b, bitWidth(type), result);
  float value = 0;
  bool applied = apply<float>(function, a, b, bitWidth(type), value);
  result = value;
  return applied;
}

} // namespace

uint64_t evaluateScalar(const Instruction &instruction, const uint64_t *inputs) {
  const Modes &modes = instruction.modes;
  DType type = instruction.inputs[0].type;
  DType resultType = instruction.outputs[0].type;
  if (modes.function == Function::Copy)
    return extend(resultType, inputs[0]);
  if (modes.function == Function::Convert)
    return convert(type, resultType, inputs[0], {modes.rounding, modes.wrap});
  if (modes.function == Function::Select)
    return extend(resultType, inputs[0] ? inputs[1] : inputs[2]);

  size_t last = inputCount(modes.function) - 1;
  uint64_t bits = 0;
  if (!isFloat(type) && applyToIntegers(modes.function, type, inputs[0], inputs[last], bits))
    return extend(resultType, bits);
  double value = 0;
  if (applyToFloats(modes.function, type, toDouble(type, inputs[0]),
                    toDouble(instruction.inputs[last].type, inputs[last]), value))
    return fromDouble(resultType, isFloat(resultType) ? value : std::trunc(value));
  applyToIntegers(modes.function, bitsOf(type), inputs[0], inputs[last], bits);
  return extend(resultType, bits);
}

uint64_t loadElement(const View &view, int64_t index) {
  if (view.elementBits() == 1)
    return std::to_integer<uint64_t>(view.data[index >> 3]) >> (index & 7) & 1;
  uint64_t bits = 0;
  withWord(byteWidth(view.type), [&]<typename Word>(Word) {
    std::memcpy(&bits, view.data + index * sizeof(Word), sizeof(Word));
  });
  return view.type == DType::I1 ? bits != 0 : extend(view.type, bits);
}

void storeElement(const View &view, int64_t index, uint64_t bits) {
  bits = extend(view.type, bits);
  if (view.elementBits() == 1) {
    std::byte &byte = view.data[index >> 3];
    byte = (byte & ~(std::byte{1} << (index & 7))) | static_cast<std::byte>(bits << (index & 7));
    return;
  }
  withWord(byteWidth(view.type), [&]<typename Word>(Word) {
    std::memcpy(view.data + index * sizeof(Word), &bits, sizeof(Word));
  });
}

} // namespace foothill
