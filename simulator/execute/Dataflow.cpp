#include "simulator/execute/Dataflow.h"

#include <algorithm>

namespace foothill::execute {
namespace {

/// Marks every register that a marked one is computed from, in any order of the instructions.
/// Returns whether a marked one is loaded from memory.
bool closeBackwards(const Routine &routine, std::vector<bool> &marked) {
  bool loaded = false;
  for (bool changed = true; changed;) {
    changed = false;
    for (auto it = routine.code.rbegin(); it != routine.code.rend(); ++it) {
      if ((it->opcode != Opcode::Scalar && it->opcode != Opcode::ScalarLoad) ||
          !marked[it->outputs[0].value])
        continue;
      auto mark = [&](Reg reg) {
        changed |= !marked[reg];
        marked[reg] = true;
      };
      loaded |= it->opcode == Opcode::ScalarLoad;
      for (const Operand &input : it->inputs) {
        if (input.isView())
          forEachPlacingRegister(input, mark);
        else
          mark(input.value);
      }
    }
  }
  return loaded;
}

std::vector<Reg> listOf(const std::vector<bool> &marked) {
  std::vector<Reg> list;
  for (Reg reg = 0; reg < marked.size(); ++reg)
    if (marked[reg])
      list.push_back(reg);
  return list;
}

AddressSources sourcesOf(const Routine &routine, std::vector<bool> &bases) {
  return closeBackwards(routine, bases) ? AddressSources() : listOf(bases);
}

void markLaunch(const Program &program, const Instruction &launch,
                const std::vector<RoutineFacts> &all, std::vector<bool> &steers) {
  steers[launch.inputs[0].value] = true;
  const Kernel &kernel = program.kernels[launch.target];
  for (uint32_t index : {kernel.cube, kernel.vector})
    for (size_t input = 1; index != noIndex && input < launch.inputs.size(); ++input)
      if (all[index].steers[program.routines[index].parameters[input - 1]])
        steers[launch.inputs[input].value] = true;
}

void markVectorCall(const Program &program, const Instruction &call,
                    const std::vector<RoutineFacts> &all, std::vector<bool> &steers) {
  const uint32_t callee = program.vectorFunctions[call.target].routine;
  auto input = call.inputs.end() - std::ssize(program.routines[callee].parameters);
  for (Reg parameter : program.routines[callee].parameters)
    if (const Reg given = input++->value; all[callee].steers[parameter])
      steers[given] = true;
}

RoutineFacts analyze(const Program &program, const Routine &routine,
                     const std::vector<RoutineFacts> &all) {
  RoutineFacts facts;
  facts.steers.resize(routine.registers.size());
  std::vector<bool> branches = facts.steers;
  std::vector<bool> written = facts.steers;
  std::vector<bool> read = facts.steers;
  auto steer = [&](Reg reg) { facts.steers[reg] = true; };
  for (const Instruction &instruction : routine.code) {
    const Opcode opcode = instruction.opcode;
    for (const auto *operands : {&instruction.inputs, &instruction.outputs, &instruction.scratch})
      for (const Operand &operand : *operands) {
        const bool isInput = operands == &instruction.inputs;
        if (operand.isView())
          forEachPlacingRegister(operand, steer);
        else if (isInput && (inputsSteer(opcode) ||
                             (opcode == Opcode::Assert && routine.core == CoreKind::Host)))
          steer(operand.value);
        if (operand.space == Space::GM)
          (isInput ? read : written)[operand.value] = true;
      }
    if (opcode == Opcode::JumpUnless)
      branches[instruction.inputs[0].value] = true;
    if (opcode == Opcode::Launch)
      markLaunch(program, instruction, all, facts.steers);
    if (opcode == Opcode::VectorFunction)
      markVectorCall(program, instruction, all, facts.steers);
    // Addresses and counts are i64, and data seldom is.
    if (opcode == Opcode::Supply && instruction.inputs[0].type == DType::I64)
      steer(instruction.inputs[0].value);
    facts.hasAtomics |= instruction.modes.atomic;
    facts.hasLocks |= opcode == Opcode::Lock || opcode == Opcode::Unlock;
    facts.hasAllBlockFlags |=
        opcode == Opcode::CrossSet && instruction.modes.scope == SyncScope::AllBlocks;
  }
  facts.loadsSteer = closeBackwards(routine, facts.steers);
  facts.loadsDecideBranches = closeBackwards(routine, branches);
  facts.branchRegisters = listOf(branches);
  facts.written = sourcesOf(routine, written);
  facts.read = sourcesOf(routine, read);
  return facts;
}

} // namespace

std::vector<RoutineFacts> analyzeRoutines(const Program &program) {
  // Kernels need the facts of the vector functions, and the host, which is first, needs theirs.
  std::vector<RoutineFacts> all(program.routines.size());
  for (const vf::Code &function : program.vectorFunctions)
    all[function.routine] = analyze(program, program.routines[function.routine], all);
  for (size_t index = all.size(); index-- > 0;)
    all[index] = analyze(program, program.routines[index], all);
  return all;
}

void appendAddresses(const Routine &routine, const AddressSources &sources,
                     std::span<const uint64_t> parameters,
                     std::optional<std::vector<uint64_t>> &addresses) {
  if (!sources)
    addresses.reset();
  if (!addresses)
    return;
  for (Reg reg : *sources) {
    size_t index = std::ranges::find(routine.parameters, reg) - routine.parameters.begin();
    addresses->push_back(index < parameters.size() ? parameters[index] : routine.registers[reg]);
  }
}

} // namespace foothill::execute
