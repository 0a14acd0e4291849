#include "tests/support/ProgramBuilder.h"

#include <bit>
#include <numeric>

namespace foothill {
namespace {

constexpr unsigned gridParameters = 3;

int64_t elementCount(const std::vector<int64_t> &shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

} // namespace

RoutineBuilder::RoutineBuilder(Program &program, CoreKind core) : program(program) {
  routine.name = nameOf(core);
  routine.core = core;
  if (core != CoreKind::Host)
    for (size_t i = 0; i < program.parameters.size(); ++i)
      routine.parameters.push_back(newRegister().value);
}

Operand RoutineBuilder::newRegister(DType type) { return constant(0, type); }

Operand RoutineBuilder::constant(uint64_t bits, DType type) {
  routine.registers.push_back(bits);
  return {.type = type, .value = static_cast<Reg>(routine.registers.size() - 1)};
}

Operand RoutineBuilder::constantF32(float value) {
  return constant(std::bit_cast<uint32_t>(value), DType::F32);
}

Operand RoutineBuilder::operand(const Number &number) {
  if (const auto *value = std::get_if<int64_t>(&number))
    return constant(*value);
  return std::get<Operand>(number);
}

Operand RoutineBuilder::dense(Operand buffer, const std::vector<int64_t> &shape) {
  std::vector<Number> strides(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis])
    strides[axis] = stride;
  return view(std::move(buffer), 0, {shape.begin(), shape.end()}, strides);
}

Operand RoutineBuilder::argument(unsigned index) {
  const Parameter &parameter = program.parameters.at(index);
  Operand result{.type = parameter.type, .value = routine.parameters.at(index)};
  if (!parameter.isBuffer)
    return result;
  result.space = Space::GM;
  result.buffer = constant(parameter.buffer).value;
  result.bytes = constant(-1).value;
  return dense(result, parameter.shape);
}

Operand RoutineBuilder::local(const std::string &name, Space space, DType type,
                              const Number &address, const std::vector<int64_t> &shape, Here here) {
  program.buffers.push_back({.name = name, .origin = addOrigin("local", here)});
  return dense({.space = space,
                .type = type,
                .value = operand(address).value,
                .buffer = constant(program.buffers.size() - 1).value,
                .bytes = constant((elementCount(shape) * bitWidth(type) + 7) / 8).value},
               shape);
}

Operand RoutineBuilder::view(Operand buffer, const Number &offset, const std::vector<Number> &sizes,
                             const std::vector<Number> &strides) {
  buffer.offset = operand(offset).value;
  buffer.sizes.clear();
  buffer.strides.clear();
  for (const Number &size : sizes)
    buffer.sizes.push_back(operand(size).value);
  for (const Number &stride : strides)
    buffer.strides.push_back(operand(stride).value);
  return buffer;
}

Operand RoutineBuilder::slice(Operand whole, const std::vector<Number> &offsets,
                              const std::vector<Number> &sizes) {
  for (size_t axis = 0; axis < offsets.size(); ++axis) {
    Operand step = scalar(Function::Mul, offsets[axis], Operand{.value = whole.strides.at(axis)});
    whole.offset = scalar(Function::Add, Operand{.value = whole.offset}, step).value;
    whole.sizes.at(axis) = operand(sizes.at(axis)).value;
  }
  return whole;
}

uint32_t RoutineBuilder::addOrigin(std::string_view op, Here here) {
  program.origins.push_back({std::string(op), {here.file_name(), here.line()}});
  return program.origins.size() - 1;
}

Instruction &RoutineBuilder::emit(Opcode opcode, std::vector<Operand> inputs,
                                  std::vector<Operand> outputs, Modes modes, Here here) {
  return routine.code.emplace_back(Instruction{.opcode = opcode,
                                               .modes = modes,
                                               .inputs = std::move(inputs),
                                               .outputs = std::move(outputs),
                                               .origin = addOrigin(nameOf(opcode), here),
                                               .loop = currentLoop});
}

Operand RoutineBuilder::scalar(Function function, const Number &left, const Number &right,
                               Here here) {
  Operand first = operand(left);
  Operand second = operand(right);
  second.type = first.type;
  Operand result = newRegister(isComparison(function) ? DType::I1 : first.type);
  emit(Opcode::Scalar, {first, second}, {result}, {.function = function}, here);
  return result;
}

Operand RoutineBuilder::scalarLoad(const Operand &buffer, const Number &index, Here here) {
  Operand result = newRegister(buffer.type);
  emit(Opcode::ScalarLoad, {view(buffer, index, {}, {})}, {result}, {}, here);
  return result;
}

void RoutineBuilder::scalarStore(const Number &value, const Operand &buffer, const Number &index,
                                 Here here) {
  Operand stored = operand(value);
  stored.type = buffer.type;
  emit(Opcode::ScalarStore, {stored}, {view(buffer, index, {}, {})}, {}, here);
}

Operand RoutineBuilder::identify(unsigned which) {
  return emit(Opcode::Identify, {}, {newRegister(), newRegister(), newRegister(), newRegister()})
      .outputs[which];
}

Instruction &RoutineBuilder::move(const Operand &from, const Operand &to, Here here) {
  return emit(Opcode::Move, {from}, {to}, {}, here);
}

Instruction &RoutineBuilder::elementwise(Function function, std::vector<Operand> inputs,
                                         const Operand &output, Here here) {
  return emit(Opcode::Elementwise, std::move(inputs), {output}, {.function = function}, here);
}

Instruction &RoutineBuilder::mmad(const Operand &a, const Operand &b, const Operand &c,
                                  const Number &init, int64_t m, int64_t k, int64_t n, Here here) {
  return emit(Opcode::Mmad, {a, b, operand(init), constant(m), constant(k), constant(n)}, {c}, {},
              here);
}

void RoutineBuilder::setFlag(Pipe from, Pipe to, const Number &id, Here here) {
  emit(Opcode::SetFlag, {operand(id)}, {}, {.from = from, .to = to}, here);
}

void RoutineBuilder::waitFlag(Pipe from, Pipe to, const Number &id, Here here) {
  emit(Opcode::WaitFlag, {operand(id)}, {}, {.from = from, .to = to}, here);
}

void RoutineBuilder::sync(Pipe from, Pipe to, const Number &id, Here here) {
  setFlag(from, to, id, here);
  waitFlag(from, to, id, here);
}

void RoutineBuilder::barrier(Pipe pipe, Here here) {
  emit(Opcode::Barrier, {}, {}, {.from = pipe}, here);
}

void RoutineBuilder::crossSet(Pipe from, const Number &id, SyncScope scope, Here here) {
  emit(Opcode::CrossSet, {operand(id)}, {}, {.from = from, .scope = scope}, here);
}

void RoutineBuilder::crossWait(Pipe to, const Number &id, SyncScope scope, Here here) {
  emit(Opcode::CrossWait, {operand(id)}, {}, {.to = to, .scope = scope}, here);
}

void RoutineBuilder::loop(const Number &begin, const Number &end,
                          const std::function<void(Operand)> &body, Here here) {
  Operand index = newRegister();
  emit(Opcode::Scalar, {operand(begin)}, {index}, {}, here);
  uint32_t outer = currentLoop;
  routine.loops.push_back({index.value, outer, addOrigin("loop", here)});
  currentLoop = routine.loops.size() - 1;
  uint32_t top = routine.code.size();
  auto iteration = [&] {
    body(index);
    emit(Opcode::Scalar, {index, constant(1)}, {index}, {.function = Function::Add}, here);
    emit(Opcode::Jump, {}, {}, {}, here).target = top;
  };
  when(scalar(Function::Lt, index, end, here), iteration, here);
  currentLoop = outer;
}

void RoutineBuilder::when(const Operand &condition, const std::function<void()> &body, Here here) {
  size_t branch = routine.code.size();
  emit(Opcode::JumpUnless, {condition}, {}, {}, here);
  body();
  routine.code[branch].target = routine.code.size();
}

unsigned ProgramBuilder::buffer(const std::string &name, DType type, std::vector<int64_t> shape) {
  program.parameters.push_back({.name = name,
                                .type = type,
                                .isBuffer = true,
                                .shape = std::move(shape),
                                .buffer = static_cast<uint32_t>(program.buffers.size())});
  program.buffers.push_back({.name = name});
  return program.parameters.size() - 1;
}

unsigned ProgramBuilder::scalar(const std::string &name, DType type) {
  program.parameters.push_back({.name = name, .type = type});
  return program.parameters.size() - 1;
}

RoutineBuilder &ProgramBuilder::routineAt(uint32_t &index, CoreKind core) {
  if (index == noIndex) {
    routines.emplace_back(program, core);
    index = routines.size();
  }
  return routines[index - 1];
}

RoutineBuilder &ProgramBuilder::vector(unsigned subBlocks) {
  kernel.subBlocks = std::max(kernel.subBlocks, subBlocks);
  return routineAt(kernel.vector, CoreKind::Vector);
}

RoutineBuilder &ProgramBuilder::cube() { return routineAt(kernel.cube, CoreKind::Cube); }

Program ProgramBuilder::finish(unsigned blocks) {
  RoutineBuilder host(program, CoreKind::Host);
  auto addParameters = [&](size_t count, DType type) {
    Operand first{.type = type, .value = static_cast<Reg>(host.routine.registers.size())};
    while (count-- > 0)
      host.routine.parameters.push_back(host.newRegister().value);
    return first;
  };
  addParameters(gridParameters, DType::I64);
  std::vector<Operand> launched{host.constant(blocks)};
  for (const Parameter &parameter : program.parameters)
    launched.push_back(parameter.isBuffer ? addParameters(2 + parameter.shape.size(), DType::I64)
                                          : addParameters(1, parameter.type));
  host.emit(Opcode::Launch, launched, {}).target = 0;

  routines.push_front(std::move(host));
  for (RoutineBuilder &builder : routines) {
    builder.emit(Opcode::Return, {}, {});
    program.routines.push_back(std::move(builder.routine));
  }
  program.name = kernel.name = "kernel";
  program.target = "Ascend910B1";
  program.kernels = {kernel};
  return std::move(program);
}

std::vector<uint64_t> hostParameters(const Program &program, const std::vector<uint64_t> &values) {
  std::vector<uint64_t> parameters(gridParameters);
  for (size_t i = 0; i < program.parameters.size(); ++i) {
    const Parameter &parameter = program.parameters[i];
    parameters.push_back(values.at(i));
    if (!parameter.isBuffer)
      continue;
    parameters.push_back(elementCount(parameter.shape) * byteWidth(parameter.type));
    parameters.insert(parameters.end(), parameter.shape.begin(), parameter.shape.end());
  }
  return parameters;
}

} // namespace foothill
