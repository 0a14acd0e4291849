// Builds a Program of one kernel by hand:
//
//   ProgramBuilder program;
//   unsigned x = program.buffer("x", DType::F32, {4, 64});
//   RoutineBuilder &core = program.vector();
//   Operand tile = core.local("%tile", Space::UB, DType::F32, 0, {1, 64});
//   core.loop(0, 4, [&](Operand row) {
//     core.move(core.slice(core.argument(x), {row, 0}, {1, 64}), tile);
//     core.barrier(Pipe::All);
//   });
//   Program built = program.finish(/*blocks=*/2);
//
// Each instruction's origin is the line of the test that made it.
#pragma once

#include "simulator/program/Program.h"

#include <deque>
#include <functional>
#include <source_location>
#include <variant>

namespace foothill {

/// An integer constant, or a register of the routine that it is given to.
using Number = std::variant<int64_t, Operand>;
using Here = std::source_location;

class RoutineBuilder {
public:
  RoutineBuilder(Program &program, CoreKind core);

  Operand newRegister(DType type = DType::I64);
  Operand constant(uint64_t bits, DType type = DType::I64);
  Operand constantF32(float value);
  Operand operand(const Number &number);

  /// The register of a scalar argument, or a dense view of a buffer argument.
  Operand argument(unsigned index);
  /// A dense view of a whole on-chip buffer.
  Operand local(const std::string &name, Space space, DType type, const Number &address,
                const std::vector<int64_t> &shape, Here here = Here::current());
  /// Any view of the same buffer. The offset counts from the buffer's start.
  Operand view(Operand buffer, const Number &offset, const std::vector<Number> &sizes,
               const std::vector<Number> &strides);
  /// Part of a view, with the same strides.
  Operand slice(Operand whole, const std::vector<Number> &offsets,
                const std::vector<Number> &sizes);

  /// Appends any instruction. The reference lasts until the next one is appended.
  Instruction &emit(Opcode opcode, std::vector<Operand> inputs, std::vector<Operand> outputs,
                    Modes modes = {}, Here here = Here::current());
  Operand scalar(Function function, const Number &left, const Number &right,
                 Here here = Here::current());
  Operand scalarLoad(const Operand &view, const Number &index, Here here = Here::current());
  void scalarStore(const Number &value, const Operand &view, const Number &index,
                   Here here = Here::current());
  Operand blockIndex() { return identify(0); }
  Operand subBlockIndex() { return identify(2); }

  Instruction &move(const Operand &from, const Operand &to, Here here = Here::current());
  Instruction &elementwise(Function function, std::vector<Operand> inputs, const Operand &output,
                           Here here = Here::current());
  Instruction &mmad(const Operand &a, const Operand &b, const Operand &c, const Number &init,
                    int64_t m, int64_t k, int64_t n, Here here = Here::current());

  void setFlag(Pipe from, Pipe to, const Number &id = 0, Here here = Here::current());
  void waitFlag(Pipe from, Pipe to, const Number &id = 0, Here here = Here::current());
  /// A set and its wait.
  void sync(Pipe from, Pipe to, const Number &id = 0, Here here = Here::current());
  void barrier(Pipe pipe, Here here = Here::current());
  void crossSet(Pipe from, const Number &id, SyncScope scope = SyncScope::Block,
                Here here = Here::current());
  void crossWait(Pipe to, const Number &id, SyncScope scope = SyncScope::Block,
                 Here here = Here::current());

  void loop(const Number &begin, const Number &end, const std::function<void(Operand)> &body,
            Here here = Here::current());
  void when(const Operand &condition, const std::function<void()> &body,
            Here here = Here::current());

  Routine routine;

private:
  Operand identify(unsigned which);
  Operand dense(Operand view, const std::vector<int64_t> &shape);
  uint32_t addOrigin(std::string_view op, Here here);

  Program &program;
  uint32_t currentLoop = noIndex;
};

/// Declare the arguments first, then ask for the routines. The host routine passes one parameter
/// to the kernel for each argument: a buffer's address or a scalar's bits.
class ProgramBuilder {
public:
  /// Each returns the argument's index.
  unsigned buffer(const std::string &name, DType type, std::vector<int64_t> shape);
  unsigned scalar(const std::string &name, DType type);

  RoutineBuilder &vector(unsigned subBlocks = 1);
  RoutineBuilder &cube();

  /// Ends each routine, and adds a host routine that launches the kernel once.
  Program finish(unsigned blocks = 1);

private:
  RoutineBuilder &routineAt(uint32_t &index, CoreKind core);

  Program program;
  Kernel kernel;
  std::deque<RoutineBuilder> routines;
};

/// The host routine's parameters, given each buffer's address and each scalar's bits.
std::vector<uint64_t> hostParameters(const Program &program, const std::vector<uint64_t> &values);

} // namespace foothill
