#pragma once

#include "compiler/Reference/Reference.h"

#include <random>

namespace foothill::test {

template <typename T>
HostValue array(const std::vector<T> &values, std::vector<int64_t> shape = {}) {
  DType type = std::is_same_v<T, float>      ? DType::F32
               : std::is_same_v<T, _Float16> ? DType::F16
                                             : DType::I32;
  if (shape.empty())
    shape = {std::ssize(values)};
  return {type, shape, values.data()};
}

template <typename T = float>
std::vector<T> uniform(size_t count, float low = -1, float high = 1, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::vector<T> values(count);
  for (T &value : values)
    value = static_cast<T>(low + (high - low) * static_cast<float>(random() >> 8) * 0x1p-24F);
  return values;
}

struct Checked : Verdict {
  /// Why there is no verdict.
  std::string refusal;
};

/// Verifies a made-up run of the first function of `text`.
Checked check(const std::string &text, const SimulatedRun &run);

inline Checked check(const std::string &text, std::vector<HostValue> arguments,
                     std::vector<HostValue> results) {
  std::vector<HostValue> unwritten(arguments.size());
  return check(text, {std::move(arguments), unwritten, std::move(results)});
}

} // namespace foothill::test
