#include "simulator/execute/Support.h"

#include "simulator/checker/Clock.h"
#include "simulator/report/Text.h"

namespace foothill::execute {

using checker::maxBlockCores;

namespace {

// Each of these names what the target lacks, or returns nothing.

std::string lackOfMover(const Instruction &instruction, const Target &target) {
  const size_t pairs = instruction.opcode == Opcode::Move ? instruction.outputs.size() : 1;
  for (size_t pair = 0; pair < pairs; ++pair) {
    Space from = instruction.inputs[pair].space;
    Space to = instruction.outputs[pair].space;
    bool isPadding = pair > 0 && from == Space::Register;
    if (!isPadding && (!target.hasPath(from, to) || !pipeBetween(from, to)))
      return concat("path from ", from, " to ", to);
  }
  return "";
}

std::string lackOfVector(const Instruction &instruction, const Target &target) {
  const Opcode opcode = instruction.opcode;
  const Modes &modes = instruction.modes;
  const DType result = instruction.outputs[0].type;
  const bool hasFunction =
      opcode == Opcode::Elementwise || opcode == Opcode::Reduce || opcode == Opcode::Scan;
  const Function function = hasFunction ? modes.function : Function::Copy;
  const bool byResult = opcode == Opcode::Arange || function == Function::Select;
  const DType type = byResult ? result : instruction.inputs[0].type;
  if (function == Function::Convert)
    return target.hasConversion(type, result, modes.rounding)
               ? ""
               : concat("vector conversion from ", type, " to ", result, " with rounding ",
                        modes.rounding);
  if (target.hasVectorOp(opcode, function, type))
    return "";
  return concat("vector ", opcode, hasFunction ? concat(" ", function) : "", " on ", type);
}

std::string lackOfCube(const Instruction &instruction, const Target &target) {
  const DType type = instruction.inputs[0].type;
  const DType result = instruction.outputs[0].type;
  std::optional<DType> accumulator = target.cubeAccumulator(type);
  if (accumulator && bitWidth(*accumulator) == bitWidth(result) &&
      isFloat(*accumulator) == isFloat(result))
    return "";
  return concat("matrix product of ", type, " into ", result);
}

std::string lackOfSync(const Instruction &instruction, const Target &target) {
  if (instruction.opcode == Opcode::GetBuffer || instruction.opcode == Opcode::ReleaseBuffer)
    return target.sync.mutexIds == 0 ? "buffer mutexes" : "";
  return instruction.modes.scope == SyncScope::Pair && !target.sync.hasPairedFlags
             ? "flags between the cube core and one vector core"
             : "";
}

std::string lackOfUnit(const Instruction &instruction, const Target &target) {
  switch (unitOf(instruction.opcode)) {
  case Unit::Mover:
    return lackOfMover(instruction, target);
  case Unit::Vector:
    return lackOfVector(instruction, target);
  case Unit::Cube:
    return lackOfCube(instruction, target);
  case Unit::Sync:
    return lackOfSync(instruction, target);
  case Unit::Scalar:
    break;
  }
  return instruction.modes.simt && target.warpThreads == 0 ? "SIMT mode" : "";
}

std::string lackOfCore(const Instruction &instruction, CoreKind core, const Target &target) {
  const Unit unit = unitOf(instruction.opcode);
  // A core may send data from its own memory to that of another.
  const bool sends = unit == Unit::Mover && isOnChip(instruction.inputs[0].space);
  for (const auto *operands : {&instruction.inputs, &instruction.outputs, &instruction.scratch})
    for (const Operand &operand : *operands) {
      CoreKind owner = operand.space == Space::UB ? CoreKind::Vector : CoreKind::Cube;
      bool isSent = sends && operands == &instruction.outputs;
      if (isOnChip(operand.space) && owner != core && !isSent)
        return concat(operand.space, " on the ", core, core == CoreKind::Host ? "" : " core");
    }
  if (instruction.modes.simt && core != CoreKind::Vector)
    return concat("threads on the ", core, core == CoreKind::Host ? "" : " core");
  if (core == CoreKind::Host)
    return unit == Unit::Scalar ? "" : concat(instruction.opcode, " on the host");
  if (unit == Unit::Scalar || unit == Unit::Sync)
    return "";
  const Space from = instruction.inputs.empty() ? Space::Register : instruction.inputs[0].space;
  const PipeUse pipes = *pipesOf(instruction.opcode, from, instruction.outputs[0].space);
  for (Pipe pipe : {pipes.read, pipes.write})
    if (!target.hasPipe(core, pipe))
      return concat("pipe ", pipe, " on the ", core, " core");
  return "";
}

void requireSubBlocks(const Program &program, const Kernel &kernel) {
  const unsigned vectorCores = kernel.vector == noIndex ? 0 : kernel.subBlocks;
  for (const Instruction &instruction : program.routines[kernel.cube].code)
    if (const unsigned named = instruction.modes.subBlock; named != 0 && named >= vectorCores)
      throw InputError(concat("this op writes the UB of vector core ", named, ", but a block of ",
                              kernel.name, " runs on ", counted(vectorCores, "vector core")),
                       locationOf(program, instruction));
}

} // namespace

SourceLocation locationOf(const Program &program, uint32_t origin) {
  return origin < program.origins.size() ? program.origins[origin].location : SourceLocation{};
}

SourceLocation locationOf(const Program &program, const Instruction &instruction) {
  return locationOf(program, instruction.origin);
}

void requireSupported(const Program &program, const Target &target) {
  const unsigned mostSubBlocks = std::min(target.vectorCoresPerBlock(), maxBlockCores - 1);
  for (const Kernel &kernel : program.kernels)
    if (kernel.vector != noIndex && (kernel.subBlocks == 0 || kernel.subBlocks > mostSubBlocks))
      throw InputError(concat("kernel ", kernel.name, " needs ", kernel.subBlocks,
                              " vector cores in a block, and at most ", mostSubBlocks,
                              " can be simulated on ", target.name));
  for (const Kernel &kernel : program.kernels)
    if (kernel.cube != noIndex)
      requireSubBlocks(program, kernel);
  for (const Routine &routine : program.routines)
    for (const Instruction &instruction : routine.code) {
      // A vector function is held against the target as it is decoded.
      if (instruction.opcode == Opcode::Scalar || instruction.opcode == Opcode::VectorFunction)
        continue;
      std::string lack = lackOfUnit(instruction, target);
      if (lack.empty())
        lack = lackOfCore(instruction, routine.core, target);
      if (lack.empty())
        continue;
      std::string op = instruction.origin < program.origins.size()
                           ? concat(", which ", program.origins[instruction.origin].op, " needs")
                           : "";
      throw InputError(concat(target.name, " has no ", lack, op), locationOf(program, instruction));
    }
}

} // namespace foothill::execute
