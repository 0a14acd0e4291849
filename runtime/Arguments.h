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
  /// Random buffers that were made ahead with the same seed. Those that fit are taken.
  std::map<size_t, Tensor> ready;
};

struct BoundArguments {
  std::vector<Tensor> values; ///< A scalar has rank 0.
  /// The arguments whose size nobody gave, so that a default stands in.
  std::vector<size_t> defaultSized;
};

/// An argument with no spec is random. Throws InputError.
BoundArguments bindArguments(const Program &program, const ArgumentSpecs &specs,
                             const BindingOptions &options);

/// The tensor as the value of an argument, on the same bytes. Throws InputError unless it has the
/// argument's shape and type. Integers and bools of one width stand for each other.
Tensor acceptArgument(const Program &program, size_t index, Tensor tensor);

/// A number such as "3" or "-1.5e3" as the value of a scalar argument. Throws InputError.
Tensor numberArgument(const Program &program, size_t index, std::string_view number);

/// As in "argument 0 (%x: 4x?xf32)".
std::string describeArgument(const Program &program, size_t index);

/// Splits "I=VALUE", where I is the index or the name of an argument. Throws InputError.
std::pair<size_t, std::string> splitAssignment(const Program &program, const std::string &text);

/// The spec that gives a scalar this value, or a buffer these dynamic extents or this shape.
/// `current` is the spec that it replaces. Throws InputError.
std::string sweptSpec(const Program &program, size_t index, const std::string &current,
                      const std::string &value);

} // namespace foothill
