// The file that `foothill tune` saves and `--tuning` reads. docs/tuning.md describes it.
#pragma once

#include "compiler/Transforms/Schedule/Choices.h"

#include <optional>

namespace foothill::cli {

struct Tuning {
  std::string entry;
  std::string target;
  unsigned buffers = 2;
  // Absent where they have no effect.
  std::optional<bool> cvPipelining;
  std::optional<bool> vfFusion;
  std::optional<unsigned> vfUnroll;
  std::vector<KernelChoice> kernels;
};

/// Throws InputError, which names `file`.
Tuning parseTuning(std::string_view text, const std::string &file);

std::string printTuning(const Tuning &tuning);

/// In words, each way in which a compilation departed from the tuning that it was given.
std::vector<std::string> departures(const Tuning &wanted, const Tuning &used);

} // namespace foothill::cli
