#pragma once

#include "compiler/Transforms/VF/Code.h"

namespace foothill::vfir {

struct Unrolling {
  unsigned inner = 1; ///< The trips of an innermost loop that become one.
  unsigned outer = 1; ///< The same for the loops around those, whose copies share the inner loops.
  /// Whether copies go instruction by instruction, where they are independent, or one after
  /// another.
  bool isInterleaved = true;
  /// Whether instructions are ordered, and constants made again, so as to save registers.
  bool isFrugal = false;

  std::string describe() const;
};

/// For code that has its barriers. What is left over after whole unrolled trips follows them.
Code unroll(Frame &frame, Code code, Unrolling how);

/// Writes out the loops along lanes that take at most this many trips.
void expandShortLoops(Frame &frame, Code &code, int64_t mostTrips);
/// The trips that such a loop is known not to exceed, if it can be written out.
std::optional<int64_t> expandedTrips(const Frame &frame, const Node &loop);

/// Whether a loop adds floats one after another, in an order that must be kept.
bool hasSerialChain(const Frame &frame, const Node &loop);

/// Makes `into` also carry what `other` does, and run its body after its own.
void mergeLoops(Node &into, Node other);

} // namespace foothill::vfir
