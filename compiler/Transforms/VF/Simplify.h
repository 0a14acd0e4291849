// Rewrites that keep a function's loops as they are.
#pragma once

#include "compiler/Transforms/VF/Code.h"

namespace foothill::vfir {

/// Moves masks, constants, loads and arithmetic out of the loops in which they do not change.
void hoistInvariants(const Frame &frame, Code &code);

/// Computes each value once, drops masks that are full, joins a subtraction to its exponential, and
/// gives a load the register that was stored to its place or loaded from it.
void shareValues(Frame &frame, Code &code);

/// Drops the stores that nothing can read, and the instructions and loops that no store needs.
void dropDeadStores(const Frame &frame, Code &code);
void dropDeadValues(Code &code);

/// All of these but `dropDeadStores`, which cannot see through unrolled loops.
void tidy(Frame &frame, Code &code);

} // namespace foothill::vfir
