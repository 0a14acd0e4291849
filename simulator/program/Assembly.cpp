#include "simulator/program/Assembly.h"

#include "simulator/program/Modes.h"
#include "simulator/program/Print.h"
#include "simulator/program/VectorSteps.h"

#include <bit>
#include <iomanip>
#include <ostream>
#include <utility>

namespace foothill {
namespace {

/// Prints a register that nothing writes as the constant that it is.
class RoutinePrinter {
public:
  RoutinePrinter(std::ostream &out, const Program &program, const Routine &routine)
      : out(out), program(program), routine(routine), varies(routine.registers.size()) {
    for (Reg parameter : routine.parameters)
      varies[parameter] = true;
    for (const Instruction &instruction : routine.code)
      for (const Operand &output : instruction.outputs)
        if (!output.isView())
          varies[output.value] = true;
  }

  void print() {
    out << '\n' << nameOf(routine.core) << ' ' << routine.name << '(';
    printRegisters(routine.parameters, ", ");
    out << "):\n";
    for (Reg reg = 0; reg < varies.size(); ++reg)
      if (varies[reg] && routine.registers[reg] != 0)
        out << "        r" << reg << " starts as " << static_cast<int64_t>(routine.registers[reg])
            << '\n';
    for (size_t i = 0; i < routine.code.size(); ++i) {
      out << std::setw(6) << i << "  ";
      printInstruction(routine.code[i]);
    }
  }

private:
  void printRegister(Reg reg, DType type = DType::I64) {
    uint64_t bits = routine.registers[reg];
    if (varies[reg])
      out << 'r' << reg;
    else if (type == DType::F32)
      out << std::bit_cast<float>(static_cast<uint32_t>(bits));
    else if (isFloat(type))
      out << "0x" << std::hex << bits << std::dec;
    else
      out << static_cast<int64_t>(bits);
  }

  void printRegisters(const std::vector<Reg> &registers, const char *separator) {
    for (size_t i = 0; i < registers.size(); ++i) {
      out << (i == 0 ? "" : separator);
      printRegister(registers[i]);
    }
  }

  void printOperand(const Operand &operand) {
    if (operand.isView()) {
      out << nameOf(operand.space) << '@';
      printRegister(operand.value);
      out << '[';
      printRegister(operand.offset);
      for (const std::vector<Reg> *registers : {&operand.sizes, &operand.strides}) {
        out << (registers->empty() ? "" : "; ");
        printRegisters(*registers, ",");
      }
      out << ']';
    } else {
      printRegister(operand.value, operand.type);
    }
    if (operand.isView() || operand.type != DType::I64)
      out << ':' << nameOf(operand.type);
  }

  void printOperands(const char *prefix, const std::vector<Operand> &operands) {
    for (size_t i = 0; i < operands.size(); ++i) {
      out << (i == 0 ? prefix : ", ");
      printOperand(operands[i]);
    }
  }

  void printInstruction(const Instruction &instruction) {
    for (uint32_t loop = instruction.loop; loop != noIndex; loop = routine.loops[loop].parent)
      out << "  ";
    out << nameOf(instruction.opcode);
    Modes modes = instruction.modes;
    if (modes.function != Function::Copy)
      out << '.' << nameOf(std::exchange(modes.function, Function::Copy));
    for (const std::string &mode : spellModes(modes))
      out << ' ' << mode;
    if (instruction.opcode == Opcode::Launch)
      out << ' ' << program.kernels[instruction.target].name;
    else if (instruction.opcode == Opcode::Allocate)
      out << ' ' << program.buffers[instruction.target].name;
    else if (instruction.opcode == Opcode::VectorFunction)
      out << ' ' << program.routines[program.vectorFunctions[instruction.target].routine].name;
    else if (instruction.opcode == Opcode::Supply)
      out << " s" << instruction.target;
    if (!instruction.text.empty())
      out << ' ' << std::quoted(instruction.text);
    std::string text = instruction.text;
    for (size_t place; (place = text.find(printedValue)) != std::string::npos;)
      text.replace(place, 1, "{}");
    if (!text.empty())
      out << ' ' << std::quoted(text);
    printOperands(" ", instruction.inputs);
    printOperands(" -> ", instruction.outputs);
    printOperands(" scratch ", instruction.scratch);
    if (instruction.opcode == Opcode::Jump || instruction.opcode == Opcode::JumpUnless)
      out << " to " << instruction.target;
    if (instruction.origin != noIndex && instruction.opcode != Opcode::Scalar) {
      const Origin &origin = program.origins[instruction.origin];
      out << "  // " << origin.op;
      if (origin.location.line != 0)
        out << ", line " << origin.location.line;
    }
    out << '\n';
  }

  std::ostream &out;
  const Program &program;
  const Routine &routine;
  std::vector<bool> varies;
};

} // namespace

std::string describeType(DType type, const std::vector<int64_t> &shape) {
  std::string text;
  for (int64_t extent : shape)
    text += (extent == dynamicExtent ? "?" : std::to_string(extent)) + "x";
  return text + std::string(nameOf(type));
}

void printAssembly(std::ostream &out, const Program &program) {
  out << "program " << program.name << " for " << program.target << '\n';
  for (size_t i = 0; i < program.parameters.size(); ++i) {
    const Parameter &parameter = program.parameters[i];
    out << "argument " << i << ' ' << parameter.name << ": "
        << (parameter.isPointer  ? "pointer "
            : parameter.isBuffer ? "buffer "
                                 : "")
        << describeType(parameter.type, parameter.shape) << '\n';
  }
  for (const Kernel &kernel : program.kernels) {
    out << "kernel " << kernel.name << ':';
    if (kernel.cube != noIndex)
      out << " cube " << program.routines[kernel.cube].name;
    if (kernel.vector != noIndex)
      out << ' ' << kernel.subBlocks << " x vector " << program.routines[kernel.vector].name;
    out << '\n';
  }
  for (const Routine &routine : program.routines)
    RoutinePrinter(out, program, routine).print();
  for (const vf::Code &function : program.vectorFunctions)
    vf::printSteps(out, program, function);
}

} // namespace foothill
