// What one instruction costs its pipe. What it costs to share L2 and memory is left to the
// simulator.
#pragma once

#include "models/Access.h"
#include "models/Target.h"

namespace foothill {

struct Cost {
  double cycles = 0;  ///< Until the pipe can start the next instruction.
  double latency = 0; ///< From then until the result is written.
  double work = 0;    ///< The part of `cycles` that no other tiling or placement would save.
};

/// An instruction of the vector pipe. A Move has one input and one output.
Cost vectorCost(const Target &target, Opcode opcode, Function function, unsigned axis,
                std::span<const Access> inputs, std::span<const Access> outputs);

/// A transfer on any other pipe, at the rate of its port. `bytes` is what crosses the port.
Cost transferCost(const Target &target, Space from, Space to, int64_t bytes,
                  Opcode opcode = Opcode::Move);

/// Whether the DMA library must copy element by element, as rows do not start on blocks in UB.
bool needsScalarCopy(const Target &target, const Access &gm, const Access &onChip);

/// The requests in which a DMA engine asks for rows of GM that are `stride` bytes apart.
uint64_t requestCount(uint64_t address, uint64_t bytes, uint64_t rows, int64_t stride,
                      unsigned requestBytes);

/// The unit in which L2 is filled.
inline constexpr uint64_t sectorBytes = 128;

/// The depth of the parts in which an [m, k] by [k, n] product goes through L0A and L0B, each of
/// which holds two parts.
int64_t mmadPartDepth(const Target &target, DType type, int64_t m, int64_t n);
/// Loading both operands of one such part from L1.
Cost mmadLoadCost(const Target &target, DType type, int64_t m, int64_t k, int64_t n);
Cost mmadCost(const Target &target, DType type, bool hf32, int64_t m, int64_t k, int64_t n);

} // namespace foothill
