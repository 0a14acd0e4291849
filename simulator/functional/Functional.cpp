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
  Temporary values =
      toMatrix || retiles ? unpackFractal(source, rows, columns) : materialize(source, source.type);
  if (issued.inputs.size() > 1) {
    if (values.view.type != DType::F32)
      values = materialize(values.view, DType::F32);
    applyFunction(Function::Mul, values.view, issued.inputs[1], values.view);
  }
  if (modes.relu)
    applyFunction(Function::Relu, values.view, values.view, values.view);
  if (values.view.type != output.type) {
    Temporary converted(output.type, values.view);
    convertElements(values.view, converted.view, {modes.rounding, modes.wrap});
    values = std::move(converted);
  }
  if (retiles) {
    Temporary fractal(output.type, output);
    fillElements(0, fractal.view);
    copyToFractal(values.view, fractal.view);
    values = std::move(fractal);
  }
  if (modes.atomic)
    combineAtomically(modes.function, values.view, output);
  else
    copyElements(values.view, output);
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
