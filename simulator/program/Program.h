// What the compiler writes and the simulator runs. models/Opcodes.def gives the meaning of each
// instruction.
#pragma once

#include "models/DType.h"
#include "models/Error.h"
#include "models/InstructionSet.h"
#include "simulator/program/VectorCode.h"

#include <cstddef>
#include <string>
#include <vector>

namespace foothill {

/// One of a routine's 64-bit registers. Constants are registers that start with a value.
using Reg = uint32_t;

inline constexpr unsigned maxRank = 10;
inline constexpr uint32_t noIndex = ~0u;
inline constexpr int64_t dynamicExtent = -1;

/// A register, or a strided view into a buffer.
struct Operand {
  Space space = Space::Register;
  DType type = DType::I64;
  Reg value = 0; ///< The register; for a view, the buffer's byte address in its space.
  // The rest is for views.
  Reg buffer = 0; ///< Holds an index into Program::buffers, for messages.
  Reg bytes = 0;  ///< The buffer's size; negative where only the GM allocation bounds it.
  Reg offset = 0; ///< In elements, as the strides are.
  std::vector<Reg> sizes;
  std::vector<Reg> strides;

  bool isView() const { return space != Space::Register; }
  bool operator==(const Operand &) const = default;
};

/// The settings of an instruction. Each opcode reads the few that it names.
struct Modes {
  Function function = Function::Copy;
  Rounding rounding = Rounding::NearestEven;
  Pipe from = Pipe::S;
  Pipe to = Pipe::S;
  SyncScope scope = SyncScope::Block;
  uint8_t axis = 0;
  bool wrap = false; ///< A conversion to an integer keeps the low bits, and does not saturate.
  bool reverse = false;
  bool atomic = false;
  bool relu = false;
  bool transposeA = false;
  bool transposeB = false;
  bool hf32 = false;     ///< Mmad rounds its f32 inputs to HF32.
  bool unitFlag = false; ///< Mmad and Fixpipe order their uses of L0C between themselves.
  bool bypassL2 = false;
  bool keepsUnitFlag = false; ///< It waits for the unit flag, and leaves it as it is.
  uint8_t subBlock = 0;       ///< The vector core whose UB an instruction of the cube core names.
  bool dual = false; ///< One of two Fixpipes that run side by side, one to each vector core.
  bool simt = false; ///< A ScalarLoad or ScalarStore of a thread: on V, and through no cache.

  bool operator==(const Modes &) const = default;
};

struct Instruction {
  Opcode opcode = Opcode::Return;
  Modes modes;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  std::vector<Operand> scratch; ///< Overwritten with nothing of use.
  uint32_t target = noIndex;
  std::string text;
  uint32_t origin = noIndex; ///< Index into Program::origins.
  uint32_t loop = noIndex;   ///< The innermost of Routine::loops around it.

  bool operator==(const Instruction &) const = default;
};

/// The op that some instructions came from.
struct Origin {
  std::string op;          ///< As in "hivm.hir.vadd".
  SourceLocation location; ///< The user's own line where the IR gives one, else the IR's.

  bool operator==(const Origin &) const = default;
};

/// A loop of the source, so that a finding can name the iteration.
struct Loop {
  Reg induction = 0;
  uint32_t parent = noIndex;
  uint32_t origin = noIndex;

  bool operator==(const Loop &) const = default;
};

struct Routine {
  std::string name;
  CoreKind core = CoreKind::Vector;
  std::vector<uint64_t> registers; ///< Their values at the start.
  std::vector<Reg> parameters;
  std::vector<Instruction> code;
  std::vector<Loop> loops;

  bool operator==(const Routine &) const = default;
};

/// What each block of a launch runs: indices into Program::routines, with the same parameters.
struct Kernel {
  std::string name;
  uint32_t cube = noIndex;
  uint32_t vector = noIndex;
  unsigned subBlocks = 1; ///< The vector cores of a block.

  bool operator==(const Kernel &) const = default;
};

struct Buffer {
  std::string name; ///< As in "%acc".
  uint32_t origin = noIndex;
  /// What Allocate puts in it, repeated to its size. If empty, the buffer starts unwritten.
  std::vector<std::byte> contents;

  bool operator==(const Buffer &) const = default;
};

/// One of the user's arguments. A scalar fills one parameter of the host routine. A buffer, dense
/// and row-major, fills 2 + rank: its address, its size in bytes and its extents.
struct Parameter {
  std::string name;
  DType type = DType::F32;
  bool isBuffer = false;
  bool isPointer = false; ///< The kernel sees only the address, so any shape will do.
  std::vector<int64_t> shape;
  uint32_t buffer = noIndex; ///< Index into Program::buffers.

  bool operator==(const Parameter &) const = default;
};

/// What a host program that packs a kernel's arguments itself puts in one of them.
enum LaunchSlot : char {
  UserSlot = 'u',     ///< The next of Program::parameters.
  ResultSlot = 'r',   ///< The address for the next result.
  SuppliedSlot = 's', ///< The address of the FFTS, the locks or the workspace.
  GridSlot = 'x',     ///< With 'y' and 'z', an i32 extent of the grid.
  Count32Slot = 'n',  ///< The number of blocks.
  Count64Slot = 'N',
};

struct Program {
  std::string name;
  std::string target; ///< The name of the target that it was compiled for.
  std::vector<Parameter> parameters;
  /// The first runs on the host: it allocates workspaces and results, and launches the kernels. Its
  /// parameters are the three extents of the grid that the user asked for, all 0 to leave the
  /// choice to it, and then the user's arguments.
  std::vector<Routine> routines;
  std::vector<Kernel> kernels;
  std::vector<Buffer> buffers;
  std::vector<Origin> origins;
  std::vector<vf::Code> vectorFunctions;
  /// If the entry is one kernel, a LaunchSlot for each argument of that kernel.
  std::string launchSlots;

  bool operator==(const Program &) const = default;
};

} // namespace foothill
