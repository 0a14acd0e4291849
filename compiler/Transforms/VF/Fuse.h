// Brings loops together and makes one of them, and takes one apart again.
#pragma once

#include "compiler/Transforms/VF/Code.h"

namespace foothill::vfir {

struct Fusion {
  /// Loops along lanes of up to this many trips are written out, which keeps a short row in
  /// registers.
  int64_t expandedTrips = 4;
  /// Whether outer loops are fused even where that puts a barrier in each of their trips.
  bool trapsBarriers = false;
  /// The most innermost loops that become one.
  unsigned mostLoops = none;
};

/// Sinks and hoists what stands between outermost loops that can be fused.
void gatherLoops(const Frame &frame, Code &code, const Fusion &how);

/// Fuses adjacent outermost loops, gathers and fuses the loops that thus become siblings, forwards
/// stores to loads, and drops the stores that are then dead. Returns whether `trapsBarriers` would
/// have fused more.
bool fuseLoops(Frame &frame, Code &code, const Fusion &how);

/// The function with one nest cut in two near the middle of its innermost body, and values that
/// cross the cut passed through scratch. Nothing if that body is short or cannot be cut.
std::optional<Code> splitNest(Frame &frame, const Code &code, size_t position);

} // namespace foothill::vfir
