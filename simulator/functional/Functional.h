// The values of instructions, on real bytes.
#pragma once

#include "simulator/program/Issued.h"

namespace foothill {

/// The bits that a Scalar instruction gives for the bits of its inputs.
uint64_t evaluateScalar(const Instruction &instruction, const uint64_t *inputs);

/// An element as a register holds it. `index` counts elements from the start of the view's buffer.
uint64_t loadElement(const View &view, int64_t index);
void storeElement(const View &view, int64_t index, uint64_t bits);

/// The number that a register's bits stand for, and the reverse, rounded to nearest.
double toDouble(DType type, uint64_t bits);
uint64_t fromDouble(DType type, double value);

/// Computes an instruction of the movers, the vector unit or the cube unit. Its views must lie
/// inside their buffers. Returns false if it needs an element that an operand does not have: their
/// extents disagree, or a Gather met an index outside its source. Safe on any thread.
bool computeValues(const Issued &issued);

} // namespace foothill
