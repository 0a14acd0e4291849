// What can be told about a routine before it runs.
#pragma once

#include "simulator/program/Program.h"

#include <optional>
#include <span>

namespace foothill::execute {

/// The registers whose first values, as parameters or constants, some GM addresses come from.
/// Absent if an address is loaded from memory, and so could be any.
using AddressSources = std::optional<std::vector<Reg>>;

struct RoutineFacts {
  /// For each register, whether it can reach a branch, an address, an extent or a flag id.
  std::vector<bool> steers;
  std::vector<Reg> branchRegisters; ///< Those that can reach a branch.
  bool loadsSteer = false;          ///< Whether a ScalarLoad writes a register that steers.
  bool loadsDecideBranches = false;
  bool hasAtomics = false;
  bool hasLocks = false;
  bool hasAllBlockFlags = false;
  AddressSources written;
  AddressSources read;
};

std::vector<RoutineFacts> analyzeRoutines(const Program &program);

/// The addresses that some sources hold when a routine starts with these parameters.
void appendAddresses(const Routine &routine, const AddressSources &sources,
                     std::span<const uint64_t> parameters,
                     std::optional<std::vector<uint64_t>> &addresses);

/// Calls `visit` on each register that places a view.
template <typename Visit>
void forEachPlacingRegister(const Operand &view, Visit &&visit) {
  for (Reg reg : {view.value, view.bytes, view.offset})
    visit(reg);
  for (size_t axis = 0; axis < view.sizes.size(); ++axis) {
    visit(view.sizes[axis]);
    visit(view.strides[axis]);
  }
}

/// Whether the register inputs of an instruction decide what it does, and are not just its data.
constexpr bool inputsSteer(Opcode opcode) {
  return opcode == Opcode::JumpUnless || opcode == Opcode::Allocate || opcode == Opcode::Free ||
         opcode == Opcode::Mmad || unitOf(opcode) == Unit::Sync;
}

} // namespace foothill::execute
