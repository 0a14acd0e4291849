#include "compiler/Emit/RoutineBuilder.h"

#include "llvm/ADT/STLExtras.h"

using namespace foothill;
using namespace foothill::emit;

RoutineBuilder::RoutineBuilder(std::string name, CoreKind core) {
  routine.name = std::move(name);
  routine.core = core;
  constant(0);
}

Reg RoutineBuilder::newRegister(uint64_t bits, size_t depth) {
  routine.registers.push_back(bits);
  depths.push_back(depth);
  isConstant.push_back(false);
  return routine.registers.size() - 1;
}

Reg RoutineBuilder::constant(int64_t bits) {
  auto [entry, isNew] = constants.try_emplace(bits);
  if (isNew) {
    entry->second = newRegister(bits, 0);
    isConstant.back() = true;
  }
  return entry->second;
}

std::optional<int64_t> RoutineBuilder::constantIn(Reg reg) const {
  return isConstant[reg] ? std::optional<int64_t>(routine.registers[reg]) : std::nullopt;
}

Reg RoutineBuilder::parameter() { return routine.parameters.emplace_back(newRegister(0, 0)); }

Reg RoutineBuilder::variable() { return newRegister(0, blocks.size() - 1); }

void RoutineBuilder::assign(llvm::ArrayRef<Reg> targets, llvm::ArrayRef<Reg> sources) {
  auto copy = [&](Reg to, Reg from) {
    if (to != from)
      append({.opcode = Opcode::Scalar, .inputs = {inRegister(from)}, .outputs = {inRegister(to)}});
  };
  std::vector<Reg> saved(sources);
  for (auto [position, source] : llvm::enumerate(saved))
    if (llvm::is_contained(targets.take_front(position), source)) {
      source = variable();
      copy(source, sources[position]);
    }
  for (auto [target, source] : llvm::zip_equal(targets, saved))
    copy(target, source);
}

void RoutineBuilder::advance(Reg variable, Reg step) {
  append({.opcode = Opcode::Scalar,
          .modes = {.function = Function::Add},
          .inputs = {inRegister(variable), inRegister(step)},
          .outputs = {inRegister(variable)}});
  blocks.back().known.clear();
}

Reg RoutineBuilder::apply(Modes modes, DType result, llvm::ArrayRef<Operand> inputs) {
  if (std::optional<Reg> folded = fold(modes, result, inputs))
    return *folded;

  std::vector<uint32_t> key = {static_cast<uint32_t>(modes.function),
                               static_cast<uint32_t>(modes.rounding), modes.wrap,
                               static_cast<uint32_t>(result)};
  size_t depth = 0;
  for (const Operand &input : inputs) {
    key.insert(key.end(), {input.value, static_cast<uint32_t>(input.type)});
    depth = std::max(depth, depths[input.value]);
  }
  for (const Block &block : blocks)
    if (auto found = block.known.find(key); found != block.known.end())
      return found->second;

  // No scalar function can fault, so it may go before the outermost loop that cannot change it.
  depth = std::min(depth, blocks.size() - 1);
  while (depth + 1 < blocks.size() && !blocks[depth + 1].repeats)
    ++depth;
  Reg output = newRegister(0, depth);
  appendTo(blocks[depth], {.opcode = Opcode::Scalar,
                           .modes = modes,
                           .inputs = inputs.vec(),
                           .outputs = {inRegister(output, result)}});
  return blocks[depth].known[key] = output;
}

Reg RoutineBuilder::apply(Function function, DType type, llvm::ArrayRef<Reg> inputs) {
  std::vector<Operand> operands;
  for (Reg input : inputs)
    operands.push_back(inRegister(input, type));
  return apply({.function = function}, isComparison(function) ? DType::I1 : type, operands);
}

Reg RoutineBuilder::select(Reg condition, Reg ifTrue, Reg ifFalse, DType type) {
  return apply(
      {.function = Function::Select}, type,
      {inRegister(condition, DType::I1), inRegister(ifTrue, type), inRegister(ifFalse, type)});
}

Reg RoutineBuilder::identity(unsigned position) {
  if (identities.empty()) {
    Instruction identify{.opcode = Opcode::Identify};
    for (unsigned i = 0; i < 4; ++i)
      identify.outputs.push_back(inRegister(identities.emplace_back(newRegister(0, 0))));
    identify.origin = origin;
    blocks.front().code.emplace(blocks.front().code.begin(), noIndex, std::move(identify));
  }
  return identities[position];
}

void RoutineBuilder::appendTo(Block &block, Instruction instruction) const {
  instruction.origin = origin;
  instruction.loop = block.loop;
  block.code.emplace_back(noIndex, std::move(instruction));
}

void RoutineBuilder::append(Instruction instruction) {
  appendTo(blocks.back(), std::move(instruction));
}

void RoutineBuilder::jump(uint32_t label, std::optional<Reg> unless) {
  if (!unless || constantIn(*unless) == 0)
    append({.opcode = Opcode::Jump, .target = label});
  else if (!constantIn(*unless))
    append({.opcode = Opcode::JumpUnless,
            .inputs = {inRegister(*unless, DType::I1)},
            .target = label});
}

void RoutineBuilder::inBlock(Block block, Body body) {
  uint32_t outerOrigin = origin;
  blocks.push_back(std::move(block));
  body();
  Block inner = std::move(blocks.back());
  blocks.pop_back();
  llvm::move(inner.code, std::back_inserter(blocks.back().code));
  origin = outerOrigin;
}

void RoutineBuilder::ifThen(Reg condition, Body thenBody, Body elseBody) {
  if (std::optional<int64_t> known = constantIn(condition)) {
    if (Body taken = *known ? thenBody : elseBody)
      taken();
    return;
  }
  Block arm{.exit = blocks.back().exit, .loop = blocks.back().loop};
  uint32_t otherwise = labels++;
  uint32_t end = labels++;
  jump(otherwise, condition);
  inBlock(arm, thenBody);
  if (elseBody)
    jump(end, std::nullopt);
  place(otherwise);
  if (elseBody)
    inBlock(arm, elseBody);
  place(end);
}

void RoutineBuilder::repeatUntil(Reg induction, llvm::function_ref<Reg()> body) {
  uint32_t top = labels++;
  Block block{.repeats = true, .exit = labels++, .loop = uint32_t(routine.loops.size())};
  routine.loops.push_back({induction, blocks.back().loop, origin});
  inBlock(block, [&] {
    place(top);
    settle(induction);
    jump(top, body());
    place(block.exit);
  });
}

void RoutineBuilder::leaveUnless(Reg condition) { jump(blocks.back().exit, condition); }

void RoutineBuilder::dropUnused() {
  auto &code = blocks.front().code;
  std::vector<bool> isUsed(routine.registers.size());
  auto isNeeded = [&](const Instruction &instruction) {
    return (instruction.opcode != Opcode::Scalar && instruction.opcode != Opcode::Identify) ||
           llvm::any_of(instruction.outputs, [&](const Operand &out) { return isUsed[out.value]; });
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (const auto &[label, instruction] : llvm::reverse(code)) {
      if (!instruction || !isNeeded(*instruction))
        continue;
      for (const Operand &operand : llvm::concat<const Operand>(
               instruction->inputs, instruction->outputs, instruction->scratch))
        forEachRegister(operand, [&](Reg reg) {
          changed |= !isUsed[reg];
          isUsed[reg] = true;
        });
    }
  }
  std::erase_if(code, [&](const auto &entry) { return entry.second && !isNeeded(*entry.second); });
}

Routine RoutineBuilder::finish() {
  dropUnused();
  std::vector<uint32_t> positions(labels);
  for (auto &[label, instruction] : blocks.front().code) {
    if (instruction)
      routine.code.push_back(std::move(*instruction));
    else
      positions[label] = routine.code.size();
  }
  for (Instruction &instruction : routine.code)
    if (instruction.opcode == Opcode::Jump || instruction.opcode == Opcode::JumpUnless)
      instruction.target = positions[instruction.target];
  return std::move(routine);
}
