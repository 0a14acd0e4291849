#include "simulator/execute/ScalarUnit.h"

#include "simulator/functional/Functional.h"

#include <algorithm>

namespace foothill::execute {
namespace {

using Action = DecodedRoutine::Action;
using Step = DecodedRoutine::Step;

Action actionOf(const Instruction &instruction) {
  const Function function = instruction.modes.function;
  const DType type = instruction.inputs.back().type;
  const DType result = instruction.outputs[0].type;
  if (!isSigned(type) || result != (isComparison(function) ? DType::I1 : type))
    return Action::Evaluate;
  constexpr std::pair<Function, Action> actions[] = {
      {Function::Copy, Action::Copy}, {Function::Select, Action::Select},
      {Function::Add, Action::Add},   {Function::Sub, Action::Sub},
      {Function::Mul, Action::Mul},   {Function::Div, Action::Div},
      {Function::Rem, Action::Rem},   {Function::Min, Action::Min},
      {Function::Max, Action::Max},   {Function::And, Action::And},
      {Function::Eq, Action::Eq},     {Function::Ne, Action::Ne},
      {Function::Lt, Action::Lt},     {Function::Le, Action::Le},
      {Function::Gt, Action::Lt},     {Function::Ge, Action::Le}};
  for (auto [candidate, action] : actions)
    if (candidate == function)
      return action;
  return Action::Evaluate;
}

Step decode(const Instruction &instruction) {
  const std::vector<Operand> &inputs = instruction.inputs;
  if (instruction.opcode == Opcode::Jump)
    return {.action = Action::Jump, .result = instruction.target};
  if (instruction.opcode == Opcode::JumpUnless)
    return {.action = Action::JumpUnless, .result = instruction.target, .a = inputs[0].value};
  if (instruction.opcode != Opcode::Scalar)
    return {};
  Step step{actionOf(instruction),
            static_cast<uint8_t>(64 - bitWidth(inputs.back().type)),
            instruction.outputs[0].value,
            inputs.front().value,
            inputs[std::min<size_t>(1, inputs.size() - 1)].value,
            inputs.back().value};
  const Function function = instruction.modes.function;
  if (step.action != Action::Evaluate && (function == Function::Gt || function == Function::Ge))
    std::swap(step.a, step.b);
  return step;
}

} // namespace

DecodedRoutine::DecodedRoutine(const Routine &routine, RoutineFacts facts)
    : routine(routine), facts(std::move(facts)) {
  steps.reserve(routine.code.size() + 1);
  for (const Instruction &instruction : routine.code)
    steps.push_back(decode(instruction));
  steps.emplace_back();
}

void ScalarUnit::start(std::span<const uint64_t> parameters) {
  counter = 0;
  registers = code.routine.registers;
  for (size_t index = 0; index < parameters.size(); ++index)
    registers[code.routine.parameters[index]] = parameters[index];
  undefined.clear();
  snapshot.executed = 0;
  snapshot.counter = noIndex;
}

void ScalarUnit::write(Reg reg, uint64_t bits, bool isDefined) {
  registers[reg] = bits;
  if (!isDefined && undefined.empty())
    undefined.resize(registers.size());
  if (!undefined.empty())
    undefined[reg] = !isDefined;
}

const Instruction &ScalarUnit::position() const {
  // To run off the end of a routine is to return.
  static const Instruction end;
  return counter < code.routine.code.size() ? code.routine.code[counter] : end;
}

bool ScalarUnit::givesUndefined(const Instruction &instruction) const {
  const std::vector<Operand> &inputs = instruction.inputs;
  const Function function = instruction.modes.function;
  if (function == Function::Select)
    return undefined[inputs[0].value] ||
           undefined[inputs[registers[inputs[0].value] ? 1 : 2].value];
  bool any = false;
  for (const Operand &input : inputs) {
    const bool isZero = registers[input.value] == 0;
    const bool settles = function == Function::Or
                             ? input.type == DType::I1 && !isZero
                             : isZero && !isFloat(input.type) &&
                                   (function == Function::And || function == Function::Mul);
    if (settles && !undefined[input.value])
      return false;
    any |= undefined[input.value];
  }
  return any;
}

template <bool tracksUndefined>
const Instruction *ScalarUnit::interpret(int64_t &fuel) {
  uint64_t *const values = registers.data();
  const Step *const steps = code.steps.data();
  uint32_t next = counter;
  int64_t left = fuel;
  const Instruction *stop = nullptr;
  while (left > 0 && !stop) {
    const uint32_t current = next++;
    const Step &step = steps[current];
    auto narrow = [&](uint64_t bits) {
      return static_cast<int64_t>(bits << step.unusedBits) >> step.unusedBits;
    };
    auto a = [&] { return narrow(values[step.a]); };
    auto b = [&] { return narrow(values[step.b]); };
    if (step.action == Action::Stop) {
      counter = current;
      stop = &position();
      break;
    }
    --left;
    if constexpr (tracksUndefined) {
      if (step.action >= Action::Evaluate)
        undefined[step.result] = givesUndefined(code.routine.code[current]);
      else if (step.action == Action::JumpUnless && undefined[step.a])
        stop = &code.routine.code[current];
    }

    uint64_t result = 0;
    switch (step.action) {
    case Action::Stop:
    case Action::Jump:
      next = step.result;
      continue;
    case Action::JumpUnless:
      if (values[step.a] == 0)
        next = step.result;
      continue;
    case Action::Copy:
      result = a();
      break;
    case Action::Select:
      result = narrow(values[values[step.a] ? step.b : step.c]);
      break;
    case Action::Add:
      result = narrow(values[step.a] + values[step.b]);
      break;
    case Action::Sub:
      result = narrow(values[step.a] - values[step.b]);
      break;
    case Action::Mul:
      result = narrow(values[step.a] * values[step.b]);
      break;
    case Action::Min:
      result = std::min(a(), b());
      break;
    case Action::Max:
      result = std::max(a(), b());
      break;
    case Action::And:
      result = a() & b();
      break;
    case Action::Eq:
      result = a() == b();
      break;
    case Action::Ne:
      result = a() != b();
      break;
    case Action::Lt:
      result = a() < b();
      break;
    case Action::Le:
      result = a() <= b();
      break;
    case Action::Div:
    case Action::Rem:
      if (b() > 0) {
        result = step.action == Action::Div ? a() / b() : a() % b();
        break;
      }
      [[fallthrough]];
    case Action::Evaluate:
      const uint64_t inputs[] = {values[step.a], values[step.b], values[step.c]};
      result = evaluateScalar(code.routine.code[current], inputs);
    }
    values[step.result] = result;
  }
  counter = next;
  fuel = left;
  return stop;
}

const Instruction *ScalarUnit::run(int64_t &fuel) {
  return anyUndefined() ? interpret<true>(fuel) : interpret<false>(fuel);
}

/// Brent's cycle search, on the registers that can reach a branch.
bool ScalarUnit::isLooping(uint64_t executed) {
  // Short blocks are not worth a snapshot.
  constexpr uint64_t earliest = 1 << 12;
  // Memory can end a loop whose registers repeat, as when it polls, but hardly this late.
  constexpr uint64_t longestPoll = 1 << 22;
  const std::vector<Reg> &watched = code.facts.branchRegisters;
  if (executed <= std::max(snapshot.executed, earliest))
    return false;
  auto isAsBefore = [&](Reg reg) { return registers[reg] == snapshot.registers[reg]; };
  if (counter == snapshot.counter && std::ranges::all_of(watched, isAsBefore))
    return !code.facts.loadsDecideBranches || executed - snapshot.executed > longestPoll;
  if (executed >= 2 * snapshot.executed)
    snapshot = {executed, counter, registers};
  return false;
}

/// A `while` loop counts its trips, and only that count has moved on.
uint32_t ScalarUnit::endlessOrigin() const {
  const std::vector<Loop> &loops = code.routine.loops;
  const Instruction &instruction = position();
  uint32_t origin =
      instruction.loop == noIndex ? instruction.origin : loops[instruction.loop].origin;
  for (uint32_t index = instruction.loop; index != noIndex; index = loops[index].parent)
    if (registers[loops[index].induction] != snapshot.registers[loops[index].induction])
      origin = loops[index].origin;
  return origin;
}

} // namespace foothill::execute
