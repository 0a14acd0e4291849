#pragma once

#include "models/Architecture.h"
#include "models/Error.h"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace foothill {

enum class FindingKind : uint8_t {
  Race,
  Deadlock,
  FlagMisuse,
  OutOfBounds,
  Misaligned,
  Uninitialized,
  Assertion,
  RedundantSync
};
FOOTHILL_ENUM_NAMES(FindingKind, "race", "deadlock", "flag-misuse", "out-of-bounds", "misaligned",
                    "uninitialized", "assertion", "redundant-sync")

enum class Severity : uint8_t { Error, Warning };
FOOTHILL_ENUM_NAMES(Severity, "error", "warning")

/// A place that a finding points at, and what happens there.
struct Note {
  SourceLocation location;
  std::string message;
  uint32_t origin = ~0u; ///< Index into Program::origins.
};

struct Finding {
  FindingKind kind = FindingKind::Race;
  Severity severity = Severity::Error;
  std::string message;
  std::vector<Note> notes; ///< The first is the finding's own place.
  std::string fix;
  uint64_t occurrences = 1;
};

struct PipeTotals {
  uint64_t busyCycles = 0;
  uint64_t instructions = 0;
  unsigned cores = 0; ///< Those that used the pipe.
};

struct LaunchTiming {
  std::string kernel;
  unsigned blocks = 0;
  uint64_t cycles = 0;
};

/// Simulated time, summed over the launches of a run.
struct Timing {
  uint64_t cycles = 0;
  double timeUs = 0;
  std::array<PipeTotals, pipeCount> pipes{};
  uint64_t gmReadBytes = 0;
  uint64_t gmWrittenBytes = 0;
  /// The least time that the target's sustained rates allow for the work done, and what sets it.
  double boundUs = 0;
  std::string boundLimit;
  std::vector<LaunchTiming> launches;
};

struct Verification {
  bool ok = false;
  double maxAbsError = 0;
  std::string reference;
  std::string mismatch;   ///< The worst element, if it is not ok.
  uint64_t undefined = 0; ///< Elements that differ, but that the input gives no value.
};

struct Report {
  std::string program;
  std::string target;
  unsigned blocks = 0; ///< Of the widest launch.
  bool checked = false;
  std::vector<Finding> findings;
  std::vector<std::string> prints;
  std::vector<std::string> remarks; ///< On what the checker left undone.
  std::optional<Timing> timing;
  std::optional<Verification> verification;

  bool hasErrors() const {
    for (const Finding &finding : findings)
      if (finding.severity == Severity::Error)
        return true;
    return false;
  }
};

} // namespace foothill
