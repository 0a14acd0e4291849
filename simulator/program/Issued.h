// An instruction as the scalar unit hands it to a pipe: the one stream that the functional model,
// the checker and the timing model all consume.
#pragma once

#include "simulator/program/Program.h"

#include <array>
#include <span>

namespace foothill {

struct Cost;

/// An operand with its registers read.
struct View {
  Space space = Space::Register;
  DType type = DType::I64;
  uint8_t rank = 0;
  uint32_t buffer = noIndex; ///< Index into Program::buffers.
  uint64_t value = 0;        ///< The register's bits; for a view, the buffer's address.
  int64_t bytes = 0;         ///< The buffer's size.
  std::byte *data = nullptr; ///< The buffer's first byte on the host; null if values are off.
  int64_t offset = 0;
  std::array<int64_t, maxRank> sizes;
  std::array<int64_t, maxRank> strides;
  uint8_t core = 0; ///< For a memory on chip, its owner among the cores of the block.

  bool isView() const { return space != Space::Register; }

  /// The distance between two elements at stride 1.
  unsigned elementBits() const { return isOnChip(space) ? bitWidth(type) : 8 * byteWidth(type); }

  int64_t elementCount() const {
    int64_t count = 1;
    for (unsigned axis = 0; axis < rank; ++axis)
      count *= sizes[axis];
    return count;
  }
};

struct Issued {
  const Instruction *instruction = nullptr;
  PipeUse pipes{Pipe::S, Pipe::S};
  std::span<const View> inputs;
  std::span<const View> outputs;
  std::span<const View> scratch;
  /// The register-only instructions that the scalar unit has run since it issued the last one.
  uint32_t scalarSteps = 0;
  const Cost *cost = nullptr; ///< Of a vector function, which no formula gives.
  /// The releases of its mutex that a GetBuffer waits for, or that a ReleaseBuffer makes.
  uint64_t turn = 0;

  Opcode opcode() const { return instruction->opcode; }
  const Modes &modes() const { return instruction->modes; }
};

} // namespace foothill
