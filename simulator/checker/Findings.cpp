#include "simulator/checker/Findings.h"

namespace foothill::checker {
namespace {

/// One op of the source may become several instructions.
uintptr_t identityOf(const Instruction *instruction) {
  if (instruction && instruction->origin != noIndex)
    return uintptr_t{instruction->origin} * 2 + 1;
  return reinterpret_cast<uintptr_t>(instruction);
}

} // namespace

Finding *Findings::add(const Site &site, const Identity &identity) {
  Key key{identityOf(site.instruction), identityOf(identity.other), identity.kind,
          identity.severity, identity.variant};
  auto [found, isNew] = index.try_emplace(key, entries.size());
  if (!isNew) {
    Entry &entry = entries[found->second];
    const Site &latest = entry.latest;
    if (latest.block != site.block || latest.core != site.core || latest.tick != site.tick)
      ++entry.finding.occurrences;
    entry.latest = site;
    return nullptr;
  }
  errors |= identity.severity == Severity::Error;
  entries.push_back({key, {.kind = identity.kind, .severity = identity.severity}, site, site});
  return &entries.back().finding;
}

void Findings::take(Findings &other) {
  for (Entry &entry : other.entries) {
    auto [found, isNew] = index.try_emplace(entry.key, entries.size());
    if (isNew)
      entries.push_back(std::move(entry));
    else
      entries[found->second].finding.occurrences += entry.finding.occurrences;
  }
  errors |= std::exchange(other.errors, false);
  other.entries.clear();
  other.index.clear();
}

void Findings::dropAfter(const Site &site, FindingKind kind) {
  std::erase_if(entries, [&](const Entry &entry) {
    return entry.finding.kind == kind && entry.first.block == site.block &&
           entry.first.core == site.core && entry.first.tick > site.tick;
  });
  index.clear();
  for (const Entry &entry : entries)
    index.emplace(entry.key, index.size());
}

std::vector<Finding> Findings::finish() {
  bool disturbed = std::ranges::any_of(entries, [](const Entry &entry) {
    FindingKind kind = entry.finding.kind;
    return kind == FindingKind::Race || kind == FindingKind::Deadlock ||
           kind == FindingKind::OutOfBounds;
  });
  std::vector<Finding> findings;
  for (Severity severity : {Severity::Error, Severity::Warning})
    for (const Entry &entry : entries)
      if (entry.finding.severity == severity &&
          (!disturbed || entry.finding.kind != FindingKind::Uninitialized))
        findings.push_back(entry.finding);
  return findings;
}

std::string Findings::opName(const Instruction &instruction) const {
  if (instruction.origin < program.origins.size())
    return program.origins[instruction.origin].op;
  return std::string(nameOf(instruction.opcode));
}

std::string Findings::bufferName(uint32_t buffer) const {
  if (buffer < program.buffers.size() && !program.buffers[buffer].name.empty())
    return program.buffers[buffer].name;
  return "a buffer";
}

SourceLocation Findings::locationOf(uint32_t origin) const {
  return origin < program.origins.size() ? program.origins[origin].location : SourceLocation{};
}

std::string Findings::lineOf(uint32_t origin) const {
  unsigned line = locationOf(origin).line;
  return line != 0 ? concat("line ", line) : "an unknown line";
}

std::string Findings::coreName(const Site &site) {
  if (site.routine->core == CoreKind::Host)
    return "the host";
  if (site.subBlock >= 0)
    return concat("vector core ", site.subBlock, " of block ", site.block);
  return concat("the ", site.routine->core, " core of block ", site.block);
}

std::string Findings::describe(const Site &site, std::optional<Pipe> pipe) const {
  std::string text = coreName(site);
  if (pipe && site.routine->core != CoreKind::Host)
    text = concat("pipe ", *pipe, " of ", text);
  uint32_t loop = site.instruction->loop;
  for (unsigned depth = 0; depth < Site::loopDepth && loop != noIndex; ++depth) {
    const Loop &around = site.routine->loops[loop];
    text += concat(depth == 0 ? ", at index " : " and ", site.iteration[depth], " of the loop at ",
                   lineOf(around.origin));
    loop = around.parent;
  }
  return text;
}

Note Findings::note(uint32_t origin, std::string message) const {
  return {locationOf(origin), std::move(message), origin};
}

Note Findings::note(const Site &site, std::string_view action, std::optional<Pipe> pipe) const {
  return note(site.instruction->origin, concat(action, " here by ", describe(site, pipe)));
}

std::string describeBytes(int64_t begin, int64_t end) {
  return end - begin == 1 ? concat("byte ", begin) : concat("bytes ", begin, " to ", end - 1);
}

std::string flagOpText(Opcode opcode, Pipe from, Pipe to, int64_t id) {
  return concat("`hivm.hir.", opcode, "[<PIPE_", from, ">, <PIPE_", to, ">, <EVENT_ID", id, ">]`");
}

std::string barrierOpText(Pipe pipe) {
  return concat("`hivm.hir.pipe_barrier[<PIPE_", pipe, ">]`");
}

std::string crossOpText(Opcode opcode, CoreKind core, Pipe from, Pipe to, int64_t id) {
  return concat("`hivm.hir.sync_block_", opcode == Opcode::CrossSet ? "set" : "wait", "[<",
                core == CoreKind::Cube ? "CUBE" : "VECTOR", ">, <PIPE_", from, ">, <PIPE_", to,
                ">] flag = ", id, "`");
}

std::optional<int64_t> constantValue(const Routine &routine, Reg reg) {
  if (std::ranges::find(routine.parameters, reg) != routine.parameters.end())
    return std::nullopt;
  for (const Instruction &instruction : routine.code)
    for (const Operand &output : instruction.outputs)
      if (!output.isView() && output.value == reg)
        return std::nullopt;
  return routine.registers[reg];
}

} // namespace foothill::checker
