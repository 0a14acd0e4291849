// The interpreter of the instructions that touch only registers.
#pragma once

#include "simulator/execute/Dataflow.h"

namespace foothill::execute {

/// A routine in the compact form that the interpreter runs, one step for each instruction.
struct DecodedRoutine {
  enum class Action : uint8_t {
    Stop, ///< The instruction is not the interpreter's.
    Jump,
    JumpUnless,
    Evaluate, ///< Any Scalar instruction. The rest are the common ones on signed integers.
    Copy,
    Select,
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Min,
    Max,
    And,
    Eq,
    Ne,
    Lt,
    Le,
  };
  struct Step {
    Action action = Action::Stop;
    uint8_t unusedBits = 0; ///< Of the 64 in a register.
    uint32_t result = 0;    ///< A register, or the target of a jump.
    Reg a = 0;
    Reg b = 0;
    Reg c = 0;
  };

  DecodedRoutine(const Routine &routine, RoutineFacts facts);

  const Routine &routine;
  RoutineFacts facts;
  std::vector<Step> steps;
};

class ScalarUnit {
public:
  explicit ScalarUnit(const DecodedRoutine &code) : code(code) {}

  void start(std::span<const uint64_t> parameters);

  /// Runs register instructions for a unit of fuel each. Returns the first other instruction, or a
  /// branch that it has taken on an undefined value; null if the fuel runs out first.
  const Instruction *run(int64_t &fuel);

  /// The instruction that it will run next.
  const Instruction &position() const;
  /// Whether it has come back to a state from which it must go on repeating. Call it now and then,
  /// with the number of instructions run so far in this block.
  bool isLooping(uint64_t executed);
  /// Once it is, the origin of the loop that repeats, which need not be the innermost.
  uint32_t endlessOrigin() const;

  uint64_t operator[](Reg reg) const { return registers[reg]; }
  void write(Reg reg, uint64_t bits, bool isDefined = true);
  bool anyUndefined() const { return !undefined.empty(); }
  bool isUndefined(Reg reg) const { return anyUndefined() && undefined[reg]; }

private:
  template <bool tracksUndefined>
  const Instruction *interpret(int64_t &fuel);
  bool givesUndefined(const Instruction &instruction) const;

  const DecodedRoutine &code;
  uint32_t counter = 0;
  std::vector<uint64_t> registers;
  std::vector<bool> undefined; ///< Empty until a register is.

  struct Snapshot {
    uint64_t executed = 0;
    uint32_t counter = noIndex;
    std::vector<uint64_t> registers; ///< All of them.
  } snapshot;
};

} // namespace foothill::execute
