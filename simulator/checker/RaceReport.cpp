#include "simulator/checker/RaceReport.h"

#include "simulator/checker/Mutexes.h"

namespace foothill::checker {
namespace {

constexpr char flushOpText[] = "`hivm.hir.dcci(<all_cache_lines>, <all>)`";

bool isCachedWrite(const MemoryAccess &access) { return access.lane == cacheLaneOf(access.core); }

std::string_view pastVerb(AccessKind kind) {
  return kind == AccessKind::Read ? "read" : kind == AccessKind::Atomic ? "updated" : "written";
}

std::string_view presentVerb(AccessKind kind) {
  return kind == AccessKind::Read ? "read" : kind == AccessKind::Atomic ? "update" : "write";
}

std::string_view hazardName(const Race &race) {
  if (race.earlier.kind == AccessKind::Read)
    return "write-after-read";
  return race.later.kind == AccessKind::Read ? "read-after-write" : "write-after-write";
}

/// An id that the matching instructions leave free. Computed ids are taken to be low ones, and the
/// last id to belong to the device library.
std::optional<int64_t> freeId(std::initializer_list<const Routine *> routines, unsigned ids,
                              const std::function<bool(const Instruction &)> &matches) {
  std::vector<bool> used(ids);
  bool computed = false;
  for (const Routine *routine : routines)
    for (const Instruction &instruction : routine->code) {
      if (!matches(instruction))
        continue;
      std::optional<int64_t> id = constantValue(*routine, instruction.inputs[0].value);
      computed |= !id;
      if (id && uint64_t(*id) < ids)
        used[*id] = true;
    }
  for (unsigned step = 0; step + 1 < ids; ++step)
    if (unsigned id = computed ? ids - 2 - step : step; !used[id])
      return id;
  return std::nullopt;
}

class RaceWriter {
public:
  RaceWriter(const Race &race, const Findings &words)
      : race(race), earlier(race.earlier), later(race.later), words(words) {}

  std::string message() const {
    std::string place = concat(race.space, " buffer ", words.bufferName(later.buffer));
    std::string bytes = describeBytes(race.bytes.begin, race.bytes.end);
    if (race.staleLine)
      return concat("stale cache line of ", place, ": ", actor(later), " may ",
                    later.kind == AccessKind::Read ? "read " : "write back ", bytes,
                    " as they were before ", actor(earlier), " wrote them");
    if (sharesOnlyLine())
      return concat("write-after-write race on a cache line of ", place, ": ", actor(later),
                    " and ", actor(earlier), " write different bytes of one ",
                    words.target.scalarCacheLineBytes,
                    "-byte line, and the scalar unit writes back whole lines");
    return concat(hazardName(race), " race on ", place, ": ", actor(later), " may ",
                  presentVerb(later.kind), " ", bytes, " before ", actor(earlier), " has ",
                  pastVerb(earlier.kind), " them");
  }

  Note noteOn(const MemoryAccess &access) const {
    Note note = words.note(access, pastVerb(access.kind), access.pipe);
    if (access.lastBlock > access.block)
      note.message += concat(", or in another block up to ", access.lastBlock);
    else if (access.merged)
      note.message += " or later";
    if (access.buffer != later.buffer)
      note.message += concat(", as ", words.bufferName(access.buffer), ", which shares the bytes");
    if (&access == &earlier && isCachedWrite(access) && !sharesOnlyLine())
      note.message += "; the value stays in the scalar unit's cache until it is written back";
    return note;
  }

  /// A vector function is one instruction. These are its lines that can have made the access.
  std::vector<Note> notesWithin(const MemoryAccess &access) const {
    std::vector<Note> notes;
    const Instruction &call = *access.instruction;
    if (call.opcode != Opcode::VectorFunction)
      return notes;
    const bool reads = access.kind == AccessKind::Read;
    for (const vf::Step &step : words.program.vectorFunctions[call.target].steps) {
      if (!(reads ? step.reads() : step.writes()))
        continue;
      std::optional<int64_t> buffer =
          constantValue(*access.routine, (reads ? call.inputs : call.outputs)[step.view].buffer);
      const unsigned line = words.locationOf(step.origin).line;
      auto isOnLine = [&](const Note &note) { return note.location.line == line; };
      if (buffer.value_or(access.buffer) == access.buffer &&
          line != words.locationOf(call.origin).line && std::ranges::none_of(notes, isOnLine))
        notes.push_back(words.note(
            step.origin, concat("the vector function can ", presentVerb(access.kind), " it here")));
    }
    constexpr size_t mostLines = 3;
    return notes.size() <= mostLines ? notes : std::vector<Note>();
  }

  std::string fix() const {
    if (race.staleLine)
      return concat("insert ", flushOpText, " before ", line(later));
    if (sharesOnlyLine())
      return concat("give each writer a ", words.target.scalarCacheLineBytes,
                    "-byte line of its own, or write through UB with hivm.hir.store");
    std::string flush = isCachedWrite(earlier)
                            ? concat("insert ", flushOpText, " after ", line(earlier), ", and ")
                            : "";
    if (earlier.block != later.block)
      return fixBlocks();
    return flush + (earlier.core != later.core ? fixCores() : fixPipes());
  }

private:
  bool sharesOnlyLine() const {
    return earlier.kind == AccessKind::WriteBack || later.kind == AccessKind::WriteBack;
  }

  std::string line(const MemoryAccess &access) const {
    return words.lineOf(access.instruction->origin);
  }

  /// Names an access by what sets it apart from the other.
  std::string actor(const MemoryAccess &access) const {
    std::string op = words.opName(*access.instruction);
    if (access.lastBlock > access.block)
      return op + " in another block";
    if (earlier.block != later.block)
      return concat(op, " in block ", access.block);
    if (earlier.core != later.core)
      return concat(op, " on ", Findings::coreName(access));
    bool again = &access == &earlier && earlier.instruction == later.instruction;
    return concat(again ? "an earlier " : "", op, " on ", access.pipe);
  }

  bool usesMutexes() const {
    auto has = [&](Opcode opcode) {
      return std::ranges::count(later.routine->code, opcode, &Instruction::opcode) != 0;
    };
    return has(Opcode::GetBuffer) && !has(Opcode::SetFlag);
  }

  /// A pair just before the later access is right on every path, and in every iteration.
  std::string fixPipes() const {
    Pipe from = earlier.pipe;
    Pipe to = later.pipe;
    if (from == to)
      return concat("insert ", barrierOpText(to), " before ", line(later));
    if (usesMutexes())
      return concat("put ", line(earlier), " between ", mutexOpText(Opcode::GetBuffer, from),
                    " and its release, and ", line(later), " between ",
                    mutexOpText(Opcode::GetBuffer, to), " and its release, on the same mutex");
    std::optional<int64_t> id =
        freeId({later.routine}, words.target.sync.flagIds, [&](const Instruction &instruction) {
          return instruction.opcode == Opcode::SetFlag && instruction.modes.from == from &&
                 instruction.modes.to == to;
        });
    if (!id || !words.target.hasFlag(later.routine->core, from, to))
      return concat("insert ", barrierOpText(Pipe::All), " before ", line(later));
    return concat("insert ", flagOpText(Opcode::SetFlag, from, to, *id), " and then ",
                  flagOpText(Opcode::WaitFlag, from, to, *id), " before ", line(later));
  }

  std::string fixCores() const {
    if (earlier.routine == later.routine)
      return concat("split the bytes between the vector cores by hivm.hir.get_sub_block_idx, or "
                    "join the cores with `hivm.hir.sync_block[<ALL_SUB_VECTOR>]` between ",
                    line(earlier), " and ", line(later));
    // The ids from 10 up are those of hivm.hir.sync_block.
    constexpr unsigned userIds = 11;
    std::optional<int64_t> id = freeId(
        {earlier.routine, later.routine}, std::min(userIds, words.target.sync.crossFlagIds),
        [](const Instruction &instruction) { return instruction.opcode == Opcode::CrossSet; });
    if (!id)
      return concat("order the two with a hivm.hir.sync_block_set on PIPE_", earlier.pipe,
                    " after ", line(earlier), " and its wait before ", line(later));
    return concat(
        "insert ",
        crossOpText(Opcode::CrossSet, earlier.routine->core, earlier.pipe, later.pipe, *id),
        " after ", line(earlier), " and ",
        crossOpText(Opcode::CrossWait, later.routine->core, earlier.pipe, later.pipe, *id),
        " before ", line(later), ", or move a pair that is meant for this to those places",
        words.target.sync.crossWaitStopsIssue
            ? ""
            : concat("; on ", words.target.name, " a wait holds only the last pipe that it names"));
  }

  std::string fixBlocks() const {
    if (earlier.kind != AccessKind::Read && later.kind != AccessKind::Read)
      return "give each block bytes of its own; if the blocks are meant to combine their values, "
             "make every such store atomic, as in `atomic = <add>`";
    const char *mode = earlier.routine != later.routine        ? "ALL"
                       : later.routine->core == CoreKind::Cube ? "ALL_CUBE"
                                                               : "ALL_VECTOR";
    return concat("give each block bytes of its own, or make all blocks meet at "
                  "`hivm.hir.sync_block[<",
                  mode, ">]` between ", line(earlier), " and ", line(later),
                  isCachedWrite(earlier) ? concat(", after ", flushOpText) : "");
  }

  const Race &race;
  const MemoryAccess &earlier;
  const MemoryAccess &later;
  const Findings &words;
};

} // namespace

void reportRace(const Race &race, Findings &findings) {
  const MemoryAccess &earlier = race.earlier;
  const MemoryAccess &later = race.later;
  unsigned distance = earlier.block != later.block ? 2 : earlier.core != later.core ? 1 : 0;
  // Between cores neither access comes first, so both orders are one finding.
  bool swap = distance != 0 && earlier.instruction->origin > later.instruction->origin;
  Site site = later;
  site.instruction = swap ? earlier.instruction : later.instruction;
  Finding *finding = findings.add(
      site, {FindingKind::Race, swap ? later.instruction : earlier.instruction, distance});
  if (!finding)
    return;
  RaceWriter writer(race, findings);
  finding->message = writer.message();
  finding->notes = {writer.noteOn(later), writer.noteOn(earlier)};
  for (const MemoryAccess *access : {&later, &earlier})
    std::ranges::move(writer.notesWithin(*access), std::back_inserter(finding->notes));
  finding->fix = writer.fix();
}

} // namespace foothill::checker
