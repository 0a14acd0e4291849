#include "simulator/program/Verify.h"

#include "simulator/program/VectorSteps.h"

#include <algorithm>

namespace foothill {
namespace {

constexpr size_t gridParameters = 3;
constexpr size_t anyCount = 4096;
constexpr unsigned mostSubBlocks = 16;

/// Whether Reduce, Scan and atomics can fold by it.
bool combines(Function function) { return inputCount(function) == 2 && !isComparison(function); }

class Verifier {
public:
  Verifier(const Program &program, const std::string &file) : program(program), file(file) {}

  void run() {
    check(!program.routines.empty(), "it has no routine");
    for (const Buffer &buffer : program.buffers)
      checkOptionalIndex(buffer.origin, program.origins.size(), "a buffer's origin");
    checkParameters();
    for (const Kernel &kernel : program.kernels)
      checkKernel(kernel);
    for (const vf::Code &function : program.vectorFunctions) {
      const std::string fault = vf::findFault(program, function);
      check(fault.empty(), "in a vector function, ", fault);
    }
    for (const Routine &each : program.routines) {
      routine = &each;
      checkRoutine();
    }
  }

private:
  void check(bool holds, std::string_view fault, std::string_view more = {}) const {
    if (holds)
      return;
    std::string place;
    if (routine)
      place = "in routine '" + routine->name + "', ";
    if (instruction)
      place += "at instruction " + std::to_string(instruction - routine->code.data()) + " (" +
               std::string(nameOf(instruction->opcode)) + "), ";
    throw InputError("invalid Program: " + place + std::string(fault) + std::string(more), {file});
  }

  void checkIndex(uint32_t index, size_t count, std::string_view what) const {
    check(index < count, what, " is out of range");
  }

  void checkOptionalIndex(uint32_t index, size_t count, std::string_view what) const {
    if (index != noIndex)
      checkIndex(index, count, what);
  }

  void checkRegister(Reg reg) const { checkIndex(reg, routine->registers.size(), "a register"); }

  void checkParameters() const {
    size_t count = gridParameters;
    for (const Parameter &parameter : program.parameters) {
      check(parameter.shape.size() <= maxRank, "an argument has too many axes");
      for (int64_t extent : parameter.shape)
        check(extent >= dynamicExtent, "an argument has a negative extent");
      checkOptionalIndex(parameter.buffer, program.buffers.size(), "an argument's buffer");
      count += parameter.isBuffer ? 2 + parameter.shape.size() : 1;
    }
    check(program.routines[0].parameters.size() == count,
          "the host routine's parameters do not match the arguments");
  }

  void checkKernel(const Kernel &kernel) const {
    check(kernel.cube != noIndex || kernel.vector != noIndex, "a kernel has no routine");
    check(kernel.subBlocks >= 1 && kernel.subBlocks <= mostSubBlocks,
          "a kernel's count of sub-blocks is out of range");
    for (auto [index, core] :
         {std::pair{kernel.cube, CoreKind::Cube}, {kernel.vector, CoreKind::Vector}}) {
      checkOptionalIndex(index, program.routines.size(), "a kernel's routine");
      check(index == noIndex || program.routines[index].core == core,
            "a kernel's routine is for another kind of core");
    }
  }

  void checkRoutine() {
    check((routine->core == CoreKind::Host) == (routine == program.routines.data()),
          "the first routine, and no other, must run on the host");
    for (Reg parameter : routine->parameters)
      checkRegister(parameter);
    for (size_t i = 0; i < routine->loops.size(); ++i) {
      checkRegister(routine->loops[i].induction);
      checkOptionalIndex(routine->loops[i].parent, i, "a loop's parent");
      checkOptionalIndex(routine->loops[i].origin, program.origins.size(), "a loop's origin");
    }
    check(!routine->code.empty() && (routine->code.back().opcode == Opcode::Return ||
                                     routine->code.back().opcode == Opcode::Jump),
          "the code runs past its end");
    for (const Instruction &each : routine->code) {
      instruction = &each;
      checkOptionalIndex(each.origin, program.origins.size(), "the origin");
      checkOptionalIndex(each.loop, routine->loops.size(), "the loop");
      for (const auto *operands : {&each.inputs, &each.outputs, &each.scratch})
        for (const Operand &operand : *operands)
          checkOperand(operand);
      checkViews(each.scratch);
      checkByUnit();
    }
    instruction = nullptr;
  }

  void checkOperand(const Operand &operand) const {
    checkRegister(operand.value);
    check(operand.sizes.size() == operand.strides.size() &&
              operand.sizes.size() <= (operand.isView() ? maxRank : 0),
          "an operand has a wrong count of sizes or strides");
    if (!operand.isView())
      return;
    check(routine->core != CoreKind::Host || !isOnChip(operand.space),
          "the host has no memory on chip");
    for (Reg reg : {operand.buffer, operand.bytes, operand.offset})
      checkRegister(reg);
    for (size_t axis = 0; axis < operand.sizes.size(); ++axis) {
      checkRegister(operand.sizes[axis]);
      checkRegister(operand.strides[axis]);
    }
  }

  const Operand &input(size_t index) const { return instruction->inputs[index]; }
  const Operand &output(size_t index) const { return instruction->outputs[index]; }

  struct Count {
    Count(size_t exactly) : least(exactly), most(exactly) {}
    Count(size_t least, size_t most) : least(least), most(most) {}
    bool admits(size_t count) const { return count >= least && count <= most; }
    size_t least, most;
  };

  void checkCounts(Count inputs, Count outputs) const {
    check(inputs.admits(instruction->inputs.size()), "the count of inputs is wrong");
    check(outputs.admits(instruction->outputs.size()), "the count of outputs is wrong");
  }

  void checkViews(const std::vector<Operand> &operands) const {
    check(std::ranges::all_of(operands, &Operand::isView), "a register stands for a view");
  }

  void checkInRegister(const Operand &operand) const {
    check(!operand.isView(), "a view stands for a register");
  }

  /// For an instruction that has no view.
  void checkRegisters(Count inputs, Count outputs) const {
    checkCounts(inputs, outputs);
    for (const auto *operands : {&instruction->inputs, &instruction->outputs})
      for (const Operand &operand : *operands)
        checkInRegister(operand);
  }

  void checkRank(const Operand &operand, size_t rank) const {
    check(operand.isView() && operand.sizes.size() == rank,
          "an operand is not a view of the right rank");
  }

  /// The input gives an element for each of the output's.
  void checkPaired(const Operand &from, const Operand &to) const {
    check(from.sizes.empty() || from.sizes.size() == to.sizes.size(), "the operands' ranks differ");
  }

  void checkSameWidth(const Operand &from, const Operand &to) const {
    check(byteWidth(from.type) == byteWidth(to.type), "the operands' types differ in width");
  }

  void checkByUnit() const {
    Unit unit = unitOf(instruction->opcode);
    check(!instruction->modes.simt || instruction->opcode == Opcode::ScalarLoad ||
              instruction->opcode == Opcode::ScalarStore,
          "a thread cannot do this");
    if (unit == Unit::Scalar)
      return checkScalar();
    check(routine->core != CoreKind::Host || unit == Unit::Mover, "the host has no such unit");
    if (unit == Unit::Sync)
      return checkSync();
    if (instruction->opcode == Opcode::VectorFunction)
      return checkVectorCall();
    check(!instruction->outputs.empty(), "there is no output");
    checkViews(instruction->outputs);
    if (unit == Unit::Mover)
      checkMover();
    else if (unit == Unit::Vector)
      checkVector();
    else
      checkMmad();
  }

  void checkScalar() const {
    switch (instruction->opcode) {
    case Opcode::Jump:
    case Opcode::JumpUnless:
      checkIndex(instruction->target, routine->code.size(), "the target");
      return checkRegisters(instruction->opcode == Opcode::JumpUnless, 0);
    case Opcode::Scalar:
      return checkRegisters(inputCount(instruction->modes.function), 1);
    case Opcode::ScalarLoad:
      checkCounts(1, 1);
      checkRank(input(0), 0);
      return checkInRegister(output(0));
    case Opcode::ScalarStore:
      checkCounts(1, 1);
      checkRank(output(0), 0);
      return checkInRegister(input(0));
    case Opcode::Supply:
      return checkRegisters(1, {0, 1});
    case Opcode::Identify:
      return checkRegisters(0, 4);
    case Opcode::Assert:
      return checkCounts({1, anyCount}, 0);
    case Opcode::Allocate:
    case Opcode::Free:
    case Opcode::Launch:
      return checkHost();
    default:
      return checkCounts({0, anyCount}, 0);
    }
  }

  void checkHost() const {
    check(routine->core == CoreKind::Host, "only the host may do this");
    if (instruction->opcode == Opcode::Free)
      return checkRegisters(1, 0);
    if (instruction->opcode == Opcode::Allocate) {
      checkIndex(instruction->target, program.buffers.size(), "the buffer");
      return checkRegisters(1, 1);
    }
    checkIndex(instruction->target, program.kernels.size(), "the kernel");
    const Kernel &kernel = program.kernels[instruction->target];
    for (uint32_t index : {kernel.cube, kernel.vector})
      if (index != noIndex)
        checkRegisters(1 + program.routines[index].parameters.size(), 0);
  }

  void checkSync() const {
    if (instruction->opcode == Opcode::Barrier)
      return checkRegisters(0, 0);
    if (instruction->opcode == Opcode::Lock || instruction->opcode == Opcode::Unlock) {
      checkCounts(1, 1);
      checkInRegister(input(0));
      return check(output(0).space == Space::GM && bitWidth(output(0).type) == 64,
                   "a lock is an i64 in GM");
    }
    checkRegisters(1, 0);
  }

  void checkMover() const {
    const Modes &modes = instruction->modes;
    check(!modes.atomic || modes.function == Function::Copy || combines(modes.function),
          "the function cannot be atomic");
    if (instruction->opcode == Opcode::Move) {
      checkCounts(instruction->outputs.size(), {1, anyCount});
      for (size_t i = 0; i < instruction->outputs.size(); ++i) {
        checkPaired(input(i), output(i));
        checkSameWidth(input(i), output(i));
      }
    } else if (instruction->opcode == Opcode::Fixpipe) {
      checkCounts({1, 2}, 1);
      checkRank(input(0), 4);
      checkRank(output(0), output(0).sizes.size() == 2 ? 2 : 4);
    } else {
      bool toFractal = instruction->opcode == Opcode::Nd2Nz;
      checkCounts(1, 1);
      checkRank(input(0), toFractal ? 2 : 4);
      checkRank(output(0), toFractal ? 4 : 2);
      checkSameWidth(input(0), output(0));
    }
  }

  void checkVector() const {
    const Modes &modes = instruction->modes;
    Opcode opcode = instruction->opcode;
    size_t rank = output(0).sizes.size();
    if (opcode == Opcode::Arange) {
      checkCounts(1 + rank, 1);
      for (const Operand &operand : instruction->inputs)
        check(!operand.isView() && !isFloat(operand.type),
              "an input is not an integer in a register");
      return;
    }
    if (opcode == Opcode::Elementwise)
      checkCounts(inputCount(modes.function), 1);
    else if (opcode == Opcode::Reduce)
      checkCounts({1, 2}, {1, 2});
    else
      checkCounts(opcode == Opcode::Gather ? 2 : 1, {1, opcode == Opcode::Sort ? 2U : 1U});
    for (const Operand &operand : instruction->inputs)
      checkPaired(operand, output(0));
    checkRank(instruction->outputs.back(), rank);
    if (opcode == Opcode::Elementwise) {
      if (modes.function == Function::Copy)
        checkSameWidth(input(0), output(0));
      return;
    }
    checkRank(input(0), rank);
    if (opcode != Opcode::Reduce)
      checkIndex(modes.axis, rank, "the axis");
    if (opcode == Opcode::Reduce || opcode == Opcode::Scan)
      check(combines(modes.function), "the function cannot fold");
    check(opcode != Opcode::Reduce || instruction->outputs.size() == 1 ||
              modes.function == Function::Min || modes.function == Function::Max,
          "only a minimum or a maximum has a position");
  }

  void checkVectorCall() const {
    check(routine->core == CoreKind::Vector, "only a vector core may do this");
    checkIndex(instruction->target, program.vectorFunctions.size(), "the function");
    const vf::Code &function = program.vectorFunctions[instruction->target];
    const size_t parameters = program.routines[function.routine].parameters.size();
    checkCounts({parameters, anyCount}, {0, anyCount});
    check(instruction->scratch.empty(), "it cannot have a scratch buffer");
    const size_t views = instruction->inputs.size() - parameters;
    for (size_t i = 0; i < instruction->inputs.size(); ++i)
      check(input(i).space == (i < views ? Space::UB : Space::Register), "an input is misplaced");
    for (const Operand &operand : instruction->outputs)
      check(operand.space == Space::UB, "an output is not in UB");
    for (const vf::Step &step : function.steps)
      if (step.reads() || step.writes())
        checkIndex(step.view, step.reads() ? views : instruction->outputs.size(), "a step's view");
  }

  void checkMmad() const {
    checkCounts({6, 7}, 1);
    for (const Operand *fractal : {&input(0), &input(1), &output(0)})
      checkRank(*fractal, 4);
    for (size_t i = 2; i < 6; ++i)
      checkInRegister(input(i));
  }

  const Program &program;
  const std::string &file;
  const Routine *routine = nullptr;
  const Instruction *instruction = nullptr;
};

} // namespace

void verifyProgram(const Program &program, const std::string &file) {
  Verifier(program, file).run();
}

} // namespace foothill
