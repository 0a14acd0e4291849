// From what a user says of a Program's arguments to their values.
#pragma once

#include "runtime/Tensor.h"
#include "simulator/program/Program.h"

#include <map>

namespace foothill {

/// By the index of an argument: a .npy path, a number, "random[:4x8]" or "zeros[:4x8]".
using ArgumentSpecs = std::map<size_t, std::string>;

struct BindingOptions {
  uint64_t seed = 0;
  unsigned threads = 1;
  /// If off, random buffers are left untouched, and so cost neither time nor memory.
  bool fillRandom = true;
  uint64_t hostBytes = UINT64_MAX; ///< The most that may be filled.
};

struct BoundArguments {
  std::vector<Tensor> values; ///< A scalar has rank 0.
  /// The arguments whose size nobody gave, so that a default stands in.
  std::vector<size_t> defaultSized;
};

/// An argument with no spec is random. Throws InputError.
BoundArguments bindArguments(const Program &program, const ArgumentSpecs &specs,
                             const BindingOptions &options);

/// Splits "I=VALUE", where I is the index or the name of an argument. Throws InputError.
std::pair<size_t, std::string> splitAssignment(const Program &program, const std::string &text);

/// The spec that gives a scalar this value, or a buffer these dynamic extents or this shape.
/// `current` is the spec that it replaces. Throws InputError.
std::string sweptSpec(const Program &program, size_t index, const std::string &current,
                      const std::string &value);

} // namespace foothill
