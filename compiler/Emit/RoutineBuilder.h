#pragma once

#include "simulator/program/Program.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <map>

namespace foothill::emit {

inline Operand inRegister(Reg reg, DType type = DType::I64) { return {.type = type, .value = reg}; }

/// Writes a Routine from structured control flow. Scalar code costs time on the chip, so it is
/// folded, shared, moved out of loops and dropped when unused.
class RoutineBuilder {
public:
  using Body = llvm::function_ref<void()>;

  RoutineBuilder(std::string name, CoreKind core);

  CoreKind core() const { return routine.core; }
  /// The origin of the instructions that follow.
  uint32_t origin = noIndex;

  Reg constant(int64_t bits);
  std::optional<int64_t> constantIn(Reg reg) const;
  Reg parameter();
  /// A register for `assign` or an instruction's output. It starts as 0.
  Reg variable();
  /// Says that a variable is settled from here to the end of the current block.
  void settle(Reg reg) { depths[reg] = blocks.size() - 1; }
  /// Sets all of `targets` at once.
  void assign(llvm::ArrayRef<Reg> targets, llvm::ArrayRef<Reg> sources);
  /// Adds to a variable of the current block.
  void advance(Reg variable, Reg step);

  Reg apply(Modes modes, DType result, llvm::ArrayRef<Operand> inputs);
  /// `function` on inputs of one type.
  Reg apply(Function function, DType type, llvm::ArrayRef<Reg> inputs);
  Reg select(Reg condition, Reg ifTrue, Reg ifFalse, DType type = DType::I64);
  Reg add(Reg a, Reg b) { return apply(Function::Add, DType::I64, {a, b}); }
  Reg sub(Reg a, Reg b) { return apply(Function::Sub, DType::I64, {a, b}); }
  Reg mul(Reg a, Reg b) { return apply(Function::Mul, DType::I64, {a, b}); }
  Reg min(Reg a, Reg b) { return apply(Function::Min, DType::I64, {a, b}); }
  Reg max(Reg a, Reg b) { return apply(Function::Max, DType::I64, {a, b}); }
  Reg equal(Reg a, Reg b) { return apply(Function::Eq, DType::I64, {a, b}); }
  Reg floorDiv(Reg a, Reg b, DType type = DType::I64);
  Reg ceilDiv(Reg a, Reg b, DType type = DType::I64);
  /// The remainder of `floorDiv`.
  Reg mod(Reg a, Reg b);

  /// Of block, blocks, sub-block and sub-blocks, the one at `position`.
  Reg identity(unsigned position);

  void append(Instruction instruction);
  void ifThen(Reg condition, Body thenBody, Body elseBody = nullptr);
  /// Runs `body` until the register that it returns is not zero. `body` may call `leaveUnless`.
  void repeatUntil(Reg induction, llvm::function_ref<Reg()> body);
  void leaveUnless(Reg condition);

  Routine finish();

private:
  struct Block {
    bool repeats = false;
    uint32_t exit = noIndex;
    uint32_t loop = noIndex;
    /// A label is an entry with no instruction.
    std::vector<std::pair<uint32_t, std::optional<Instruction>>> code;
    std::map<std::vector<uint32_t>, Reg> known;
  };

  Reg newRegister(uint64_t bits, size_t depth);
  std::optional<Reg> fold(Modes modes, DType result, llvm::ArrayRef<Operand> inputs);
  void appendTo(Block &block, Instruction instruction) const;
  void jump(uint32_t label, std::optional<Reg> unless);
  void place(uint32_t label) { blocks.back().code.emplace_back(label, std::nullopt); }
  void inBlock(Block block, Body body);
  void dropUnused();

  Routine routine;
  std::vector<Block> blocks{1};
  /// For each register, the innermost open block in which it changes.
  std::vector<size_t> depths;
  std::vector<bool> isConstant;
  std::map<int64_t, Reg> constants;
  std::vector<Reg> identities;
  uint32_t labels = 0;
};

/// Calls `visit` on each register that an operand names.
template <typename OperandType, typename Visit>
void forEachRegister(OperandType &operand, Visit visit) {
  visit(operand.value);
  if (!operand.isView())
    return;
  visit(operand.buffer);
  visit(operand.bytes);
  visit(operand.offset);
  for (auto &size : operand.sizes)
    visit(size);
  for (auto &stride : operand.strides)
    visit(stride);
}

} // namespace foothill::emit
