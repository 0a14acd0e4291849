// A vector function (VF): what one launch of a register-based vector unit runs.
#pragma once

#include "models/vf/Parameters.h"

#include <vector>

namespace foothill::vf {

/// A value's name. It may be overwritten; a read sees the latest write.
struct Name {
  bool isPredicate = false;
  uint32_t index = 0;

  auto operator<=>(const Name &) const = default;
};

/// Classes of UB accesses, for a barrier.
struct Accesses {
  bool loads = false;
  bool stores = false;
};

/// Where in UB a whole register is loaded or stored.
struct Address {
  uint32_t buffer = 0;
  uint64_t offset = 0;         ///< In bytes, modulo 2^64, as the steps are.
  std::vector<uint64_t> steps; ///< For each loop around the access, outermost first.
};

struct Node {
  enum class Kind : uint8_t { Instruction, Barrier, Loop };
  static constexpr size_t maxSources = 5;

  Kind kind = Kind::Instruction;
  // An instruction.
  InstructionTiming timing;
  std::optional<Name> result;
  std::vector<Name> sources;       ///< With the mask.
  std::optional<uint32_t> pointer; ///< The one that it increments, if any.
  std::optional<Address> address;
  // A barrier holds `later` accesses until the `earlier` ones are done.
  Accesses earlier;
  Accesses later;
  // A loop.
  uint64_t trips = 0;
  std::vector<Node> body;
};

using Block = std::vector<Node>;

/// A loop unrolled as the vendor's compiler does it, and the trips that are left over. Copies of a
/// straight body that carries no value from trip to trip are interleaved, under new names.
/// `depth` counts the loops around it.
Block unroll(const Node &loop, unsigned depth, unsigned factor, uint32_t &nextName);

struct TimingOptions {
  uint64_t launches = 1; ///< Back to back.
  /// Whether a loop that has settled is run on at its mean rate, and not stepped to its end.
  bool extrapolate = true;
};

/// Throws std::length_error if the function names more values than there are physical registers, or
/// runs for too long to count.
uint64_t countCycles(const Parameters &parameters, const Block &function,
                     const TimingOptions &options = {});

} // namespace foothill::vf
