#pragma once

#include "simulator/checker/Site.h"
#include "simulator/report/Report.h"
#include "simulator/report/Text.h"

#include <map>

namespace foothill::checker {

/// Collects findings with their repeats merged, and puts a Program's parts into words for them.
class Findings {
public:
  Findings(const Program &program, const Target &target) : program(program), target(target) {}

  /// What makes findings the same: their kind, their ops, and a number that tells apart the
  /// messages of one kind.
  struct Identity {
    FindingKind kind;
    const Instruction *other = nullptr;
    unsigned variant = 0;
    Severity severity = Severity::Error;
  };

  /// A new finding to fill in before the next call, or null if this is a repeat.
  Finding *add(const Site &site, const Identity &identity);
  /// Adds another's findings after these, and empties it.
  void take(Findings &other);
  /// Forgets the findings of a kind that began after a site, on its core.
  void dropAfter(const Site &site, FindingKind kind);
  bool hasErrors() const { return errors; }
  /// Errors first. A race or a skipped instruction leaves bytes unwritten as a side effect, so
  /// uninitialised data is left out until those are mended.
  std::vector<Finding> finish();

  /// As in "hivm.hir.vadd".
  std::string opName(const Instruction &instruction) const;
  std::string bufferName(uint32_t buffer) const;
  SourceLocation locationOf(uint32_t origin) const;
  /// As in "line 12".
  std::string lineOf(uint32_t origin) const;
  /// As in "vector core 1 of block 3".
  static std::string coreName(const Site &site);
  /// As in "pipe V of the vector core of block 3, at index 2 of the loop at line 9".
  std::string describe(const Site &site, std::optional<Pipe> pipe = std::nullopt) const;
  Note note(uint32_t origin, std::string message) const;
  /// A note at a site, as in "`action` here by pipe V of ...".
  Note note(const Site &site, std::string_view action, std::optional<Pipe> pipe = {}) const;

  const Program &program;
  const Target &target;

private:
  using Key = std::tuple<uintptr_t, uintptr_t, FindingKind, Severity, unsigned>;
  struct Entry {
    Key key;
    Finding finding;
    Site first;
    Site latest;
  };

  std::vector<Entry> entries;
  std::map<Key, size_t> index;
  bool errors = false;
};

/// As in "bytes 32 to 63".
std::string describeBytes(int64_t begin, int64_t end);
/// As in "`hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]`".
std::string flagOpText(Opcode opcode, Pipe from, Pipe to, int64_t id);
std::string barrierOpText(Pipe pipe);
std::string crossOpText(Opcode opcode, CoreKind core, Pipe from, Pipe to, int64_t id);

/// The value of a register that no instruction writes and that is no parameter.
std::optional<int64_t> constantValue(const Routine &routine, Reg reg);

} // namespace foothill::checker
