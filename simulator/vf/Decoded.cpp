#include "simulator/vf/Decoded.h"

#include "models/CostParameters.h"
#include "models/vf/Pricing.h"
#include "simulator/execute/Support.h"
#include "simulator/report/Text.h"

#include <algorithm>
#include <utility>

namespace foothill::vf {
namespace {

/// As the target's table of timings spells it.
std::string spell(DType type) {
  std::string name(nameOf(type));
  return isSigned(type) ? "s" + name.substr(1) : name;
}

RegisterSet bitOf(const Register &reg) { return reg ? RegisterSet{1} << reg.index : 0; }

void findShortcuts(const Step &step, DecodedStep &decoded) {
  const Register &subject = subjectOf(step);
  if ((step.op == Op::Load || step.op == Op::Store) && decoded.isStraight &&
      subject.type != DType::I1)
    decoded.wholeBytes = subject.bytes();
  if ((step.op != Op::Compute && step.op != Op::ExpDiff) || subject.type != DType::F32 ||
      step.sources[0].type != DType::F32 ||
      !std::ranges::all_of(step.sources, &Register::operator bool))
    return;
  auto kernelOf = [](Function name) { return functional::kernels().function(name, DType::F32); };
  decoded.first = kernelOf(step.op == Op::Compute ? step.function : Function::Sub);
  decoded.second = step.op == Op::ExpDiff ? kernelOf(Function::Exp) : nullptr;
}

} // namespace

Decoded::Decoded(const Program &program, const Code &code, const execute::DecodedRoutine &routine,
                 const Target &target)
    : program(program), code(code), routine(routine), target(target), steps(code.steps.size()),
      parameterOf(code.slots, absent), holdsData(code.slots) {
  if (!target.registerBased)
    refuse(concat("needs vector registers, which ", target.name, " lacks"));
  decodeRoutine();
  findDataSlots();
  for (size_t index = 0; index < steps.size(); ++index) {
    const Step &step = code.steps[index];
    if (step.hasBody()) {
      decodeBody(index + 1, index + 1 + step.length, 0, steps[index]);
    } else if (step.op != Op::Barrier) {
      decodeStep(step, steps[index]);
      findShortcuts(step, steps[index]);
    }
  }
}

void Decoded::refuse(const std::string &reason) const {
  throw InputError(concat("the vector function @", routine.routine.name, " ", reason),
                   execute::locationOf(program, routine.routine.code.back()));
}

void Decoded::decodeRoutine() {
  const Routine &scalar = routine.routine;
  std::vector<unsigned> writes(scalar.registers.size());
  for (const Instruction &instruction : scalar.code)
    for (const Operand &output : instruction.outputs)
      ++writes[output.value];
  auto dataParameter = [&](const Operand &input) {
    size_t index = std::ranges::find(scalar.parameters, input.value) - scalar.parameters.begin();
    return index < scalar.parameters.size() && !steers(index) ? uint32_t(index) : absent;
  };
  std::vector<bool> varies(writes.begin(), writes.end());
  auto isFixed = [&](const Operand &input) { return !varies[input.value]; };
  for (const Instruction &instruction : scalar.code) {
    if (instruction.opcode == Opcode::Supply) {
      parameterOf[instruction.target] = dataParameter(instruction.inputs[0]);
      isRegular &= instruction.outputs.empty() || isFixed(instruction.inputs[0]);
    } else if (instruction.opcode == Opcode::Scalar) {
      const Reg result = instruction.outputs[0].value;
      varies[result] = writes[result] > 1 || !std::ranges::all_of(instruction.inputs, isFixed);
      for (const Operand &input : instruction.inputs)
        computesData |= dataParameter(input) != absent;
    }
  }
}

void Decoded::findDataSlots() {
  const Routine &scalar = routine.routine;
  std::vector<bool> isData(scalar.registers.size());
  for (size_t index = 0; index < scalar.parameters.size(); ++index)
    isData[scalar.parameters[index]] = !steers(index);
  for (bool spreads = true; std::exchange(spreads, false);)
    for (const Instruction &instruction : scalar.code) {
      if (std::ranges::none_of(instruction.inputs,
                               [&](const Operand &input) { return isData[input.value]; }))
        continue;
      if (instruction.opcode == Opcode::Supply)
        holdsData[instruction.target] = true;
      for (const Operand &output : instruction.outputs) {
        spreads |= !isData[output.value];
        isData[output.value] = true;
      }
    }
}

void Decoded::decodeStep(const Step &step, DecodedStep &decoded) const {
  const Register &subject = subjectOf(step);
  const DType type = step.op == Op::Compute ? step.sources[0].type : subject.type;
  const std::string types =
      step.op == Op::Convert ? spell(step.sources[0].type) + "_" + spell(type) : spell(type);
  const InstructionTiming *timing = findTiming(*target.costs->vf, step.name, types);
  const bool usesKernel = step.op == Op::Compute || step.op == Op::Reduce;
  const bool isStore = step.writes() || step.result.index >= firstSpillSlot;
  if (!timing || (timing->port == Port::Store) != isStore ||
      (usesKernel && !functional::kernels().function(step.function, functional::laneOf(type))))
    refuse(concat("needs the instruction '", step.name, "' on ", type, ", which ", target.name,
                  " lacks"));
  decoded.timing = *timing;
  if (step.isHalf)
    decoded.timing.interval = std::max(1, timing->interval / 2);

  const bool mapsSource = step.op == Op::Convert || step.isIndexed();
  if (!mapsSource && step.op != Op::Shuffle && step.op != Op::Load && step.op != Op::Store) {
    decoded.isStraight = true;
    return;
  }
  const int end = mapsSource ? step.sources[0].lanes : INT32_MAX;
  decoded.isStraight = step.map == LaneMap() && (!mapsSource || end == subject.lanes);
  for (int lane = 0; lane < subject.lanes; ++lane) {
    const int mapped = mappedLane(step.map, lane);
    decoded.map.push_back(mapped < 0 || mapped >= end ? -1 : mapped);
  }
  while (!decoded.map.empty() && decoded.map.back() < 0)
    decoded.map.pop_back();
}

void Decoded::decodeBody(size_t begin, size_t end, RegisterSet killed, DecodedStep &loop) const {
  for (size_t index = begin; index < end; ++index) {
    const Step &step = code.steps[index];
    if (step.hasBody()) {
      loop.isInnermost = false;
      decodeBody(index + 1, index + 1 + step.length, killed, loop);
      index += step.length;
      continue;
    }
    loop.liveIn |= bitOf(step.mask) & ~killed;
    for (const Register &source : step.sources)
      loop.liveIn |= bitOf(source) & ~killed;
    killed |= bitOf(step.result);
    loop.written |= bitOf(step.result);
  }
}

Supplies Decoded::supply(std::span<const uint64_t> parameters, const std::vector<bool> &undefined,
                         int64_t mostTrips) const {
  execute::ScalarUnit unit(routine);
  unit.start(parameters);
  for (size_t index = 0; index < undefined.size(); ++index)
    if (undefined[index])
      unit.write(routine.routine.parameters[index], parameters[index], /*isDefined=*/false);

  Supplies supplies{std::vector<std::vector<int64_t>>(code.slots), std::vector<bool>(code.slots)};
  constexpr int64_t supplyFuel = 16;
  for (int64_t fuel = 4 * supplyFuel * mostSteps;; fuel -= supplyFuel) {
    const Instruction *instruction = fuel > 0 ? unit.run(fuel) : nullptr;
    if (!instruction)
      refuse(concat("runs over ", mostSteps, " instructions in one launch"));
    if (instruction->opcode == Opcode::Return)
      return supplies;
    if (instruction->opcode == Opcode::Assert && unit[instruction->inputs[0].value] == 0)
      throw InputError(instruction->text, execute::locationOf(program, *instruction));
    if (instruction->opcode != Opcode::Supply)
      continue;
    const Reg source = instruction->inputs[0].value;
    const auto value = static_cast<int64_t>(unit[source]);
    supplies.values[instruction->target].push_back(value);
    if (unit.isUndefined(source))
      supplies.undefined[instruction->target] = true;
    if (!instruction->outputs.empty())
      unit.write(instruction->outputs[0].value, std::min(value, mostTrips));
  }
}

int64_t Decoded::supplied(const Supplies &supplies, uint32_t slot, size_t position) const {
  if (slot == absent)
    return 0;
  if (position >= supplies.values[slot].size())
    refuse("is damaged: its routine and its steps disagree");
  return supplies.values[slot][position];
}

} // namespace foothill::vf
