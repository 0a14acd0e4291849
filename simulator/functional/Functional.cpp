#include "simulator/functional/Functional.h"

#include "simulator/functional/Elementwise.h"
#include "simulator/functional/Fractal.h"
#include "simulator/functional/Operations.h"

#include <mutex>

namespace foothill {
namespace {

using namespace functional;

/// Strides of 0 let a view have more elements than any memory, and than a run has time for.
constexpr double mostElements = 0x1p36;

void requireFinite(std::span<const View> operands) {
  for (const View &view : operands) {
    double count = 1;
    for (unsigned axis = 0; axis < view.rank; ++axis) {
      require(view.sizes[axis] >= 0);
      count *= std::max<double>(view.sizes[axis], 1);
    }
    require(count <= mostElements);
  }
}

/// Combines each element with the one that it replaces, while no other block does.
void combineAtomically(Function function, const View &from, const View &to) {
  if (to.elementCount() == 0)
    return;
  View values = broadcast(from, to);
  // Elements that land on one place must combine one after another.
  for (unsigned axis = 0; axis < to.rank; ++axis) {
    if (to.strides[axis] != 0 || to.sizes[axis] == 1)
      continue;
    for (int64_t i = 0; i < to.sizes[axis]; ++i)
      combineAtomically(function, sliced(values, axis, i, 1), sliced(to, axis, i, 1));
    return;
  }
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  if (function == Function::Copy)
    copyElements(values, to);
  else
    applyFunction(function, to, values, to);
}

void move(const Issued &issued) {
  for (size_t i = 0; i < issued.outputs.size(); ++i) {
    if (issued.modes().atomic)
      combineAtomically(issued.modes().function, issued.inputs[i], issued.outputs[i]);
    else
      copyElements(issued.inputs[i], issued.outputs[i]);
  }
}

void fixpipe(const Issued &issued) {
  const Modes &modes = issued.modes();
  const View &source = issued.inputs[0];
  const View &output = issued.outputs[0];
  if (output.elementCount() == 0)
    return;
  bool toMatrix = output.rank == 2;
  int64_t rows = toMatrix ? output.sizes[0] : source.sizes[1] * source.sizes[2];
  int64_t columns = toMatrix ? output.sizes[1] : source.sizes[0] * source.sizes[3];
  // Fractals of another width hold the same matrix in another order.
  bool retiles =
      !toMatrix && (output.sizes[2] != source.sizes[2] || output.sizes[3] != source.sizes[3]);
  if (retiles) {
    rows = std::min(rows, output.sizes[1] * output.sizes[2]);
    columns = std::min(columns, output.sizes[0] * output.sizes[3]);
  }
  Temporary values;
  View current = source;
  auto step = [&](DType type, auto change) {
    Temporary next(type, current);
    change(next.view);
    values = std::move(next);
    current = values.view;
  };
  auto convert = [&](DType type, Conversion how) {
    if (current.type != type)
      step(type, [&](const View &next) { convertElements(current, next, how); });
  };
  const bool unpacks = toMatrix || retiles;
  // Unless a scale goes by columns or little is stored, the values stay in the order of L0C.
  const bool unpacksFirst =
      unpacks && (issued.inputs.size() > 1 || 2 * rows * columns < source.elementCount());
  auto unpack = [&] {
    values = unpackFractal(current, rows, columns);
    current = values.view;
  };
  if (unpacksFirst)
    unpack();
  if (issued.inputs.size() > 1) {
    convert(DType::F32, {});
    step(DType::F32,
         [&](const View &next) { applyFunction(Function::Mul, current, issued.inputs[1], next); });
  }
  if (modes.relu)
    step(current.type,
         [&](const View &next) { applyFunction(Function::Relu, current, current, next); });
  convert(output.type, {modes.rounding, modes.wrap});
  if (toMatrix && !unpacksFirst && !modes.atomic) {
    requireCorner(current, rows, columns);
    return copyFromFractal(current, output);
  }
  if (unpacks && !unpacksFirst)
    unpack();
  if (retiles) {
    Temporary fractal(output.type, output);
    fillElements(0, fractal.view);
    copyToFractal(current, fractal.view);
    values = std::move(fractal);
    current = values.view;
  }
  if (modes.atomic)
    combineAtomically(modes.function, current, output);
  else
    copyElements(current, output);
}

void elementwise(const Issued &issued) {
  const Modes &modes = issued.modes();
  std::span<const View> inputs = issued.inputs;
  const View &output = issued.outputs[0];
  switch (modes.function) {
  case Function::Copy:
    return copyElements(inputs[0], output);
  case Function::Convert:
    return convertElements(inputs[0], output, {modes.rounding, modes.wrap});
  case Function::Select:
    return selectElements(inputs[0], inputs[1], inputs[2], output);
  default:
    return applyFunction(modes.function, inputs.front(), inputs.back(), output);
  }
}

void compute(const Issued &issued) {
  switch (issued.opcode()) {
  case Opcode::Move:
    return move(issued);
  case Opcode::Nd2Nz:
    copyToFractal(issued.inputs[0], issued.outputs[0]);
    return clearFractalMargin(issued.outputs[0], issued.inputs[0].sizes[0],
                              issued.inputs[0].sizes[1]);
  case Opcode::Nz2Nd:
    return copyFromFractal(issued.inputs[0], issued.outputs[0]);
  case Opcode::Fixpipe:
    return fixpipe(issued);
  case Opcode::Elementwise:
    return elementwise(issued);
  case Opcode::Reduce:
    return reduce(issued);
  case Opcode::Scan:
    return scan(issued);
  case Opcode::Sort:
    return sort(issued);
  case Opcode::Gather:
    return gather(issued);
  case Opcode::Arange:
    return arange(issued);
  case Opcode::Mmad:
    return mmad(issued);
  default:
    return;
  }
}

} // namespace

bool computeValues(const Issued &issued) {
  try {
    for (std::span<const View> operands : {issued.inputs, issued.outputs, issued.scratch})
      requireFinite(operands);
    compute(issued);
    // All ones are a NaN, so a plan that keeps something in a scratch buffer gives a wrong answer.
    for (const View &scratch : issued.scratch)
      fillElements(~uint64_t{0}, scratch);
    return true;
  } catch (const OutsideOperand &) {
    return false;
  }
}

} // namespace foothill
