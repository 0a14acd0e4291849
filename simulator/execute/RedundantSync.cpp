#include "simulator/execute/RedundantSync.h"

#include "simulator/execute/Host.h"

#include <set>

namespace foothill::execute {
namespace {

/// The instructions that all the reruns together may take, which is a few seconds.
constexpr uint64_t budget = 40'000'000;
/// What it costs to set up a rerun, as instructions run for each one of the Program.
constexpr uint64_t setUpCost = 20;

/// Ops of the source that can only be removed together, by their origins.
struct Group {
  std::set<uint32_t> origins;
  const Instruction *first = nullptr;
};

/// The origins of ops that do more than one kind of synchronisation, or that the calling convention
/// asks for: a kernel ends with a barrier on all pipes.
std::set<uint32_t> fixedOrigins(const Program &program) {
  std::set<uint32_t> fixed{noIndex};
  std::map<uint32_t, Opcode> opcodes;
  for (const Routine &routine : program.routines) {
    bool atEnd = true;
    for (auto it = routine.code.rbegin(); it != routine.code.rend(); ++it) {
      if (it->opcode == Opcode::Scalar)
        continue;
      const bool drains = it->opcode == Opcode::Barrier && it->modes.from == Pipe::All;
      if (opcodes.try_emplace(it->origin, it->opcode).first->second != it->opcode ||
          (drains && atEnd))
        fixed.insert(it->origin);
      atEnd &= !drains && (it->opcode == Opcode::Return || unitOf(it->opcode) == Unit::Sync);
    }
  }
  return fixed;
}

class Search {
public:
  Search(const CleanRun &original, Report &report)
      : original(original), report(report), words(original.program, original.target),
        trial(original.program) {
    for (const Routine &routine : trial.routines)
      size += routine.code.size();
  }

  void run() {
    const bool tapeIsWhole = std::ranges::all_of(original.tape.tracks, [](const auto &track) {
      return track.second.size() < LoadTape::longestTrack;
    });
    original.tape.replaying = true;
    if (!tapeIsWhole || original.instructions > budget / 8 || !observeGroups()) {
      report.remarks.emplace_back(
          "redundant synchronisation was not looked for: the run is too long to repeat");
      return;
    }
    size_t tried = 0;
    for (; tried < groups.size() && spent < budget; ++tried)
      tryWithout(groups[tried]);
    if (tried < groups.size())
      report.remarks.push_back(concat("only ", tried, " of ", groups.size(),
                                      " barriers and flags were tried for redundancy"));
    std::ranges::sort(found, {}, [](const Priced &each) {
      return std::pair(-each.cycles, each.finding.notes[0].origin);
    });
    for (Priced &each : found)
      report.findings.push_back(std::move(each.finding));
  }

private:
  struct Priced {
    int64_t cycles;
    Finding finding;
  };

  Report rerun(const Program &program, const SimulationOptions &options, Rerun settings = {}) {
    GlobalMemory memory = original.memory;
    settings.tape = &original.tape;
    settings.stopOnError = true;
    Run run(program, original.target, memory, options, settings);
    Report result = runHost(run, original.parameters).report;
    spent += run.instructions + setUpCost * size;
    return result;
  }

  void join(const Instruction &a, const Instruction &b) {
    if (!joined.insert({a.origin, b.origin}).second)
      return;
    Group merged{{a.origin, b.origin}, &b};
    std::erase_if(groups, [&](const Group &group) {
      if (!group.origins.contains(a.origin) && !group.origins.contains(b.origin))
        return false;
      merged.origins.insert(group.origins.begin(), group.origins.end());
      merged.first = group.first->origin < merged.first->origin ? group.first : merged.first;
      return true;
    });
    groups.push_back(std::move(merged));
  }

  bool observeGroups() {
    Rerun settings{
        .observeSync = [this](const Instruction &a, const Instruction &b) { join(a, b); }};
    if (rerun(original.program, checking, settings).hasErrors())
      return false;
    const std::set<uint32_t> fixed = fixedOrigins(original.program);
    std::erase_if(groups, [&](const Group &group) {
      return std::ranges::any_of(group.origins,
                                 [&](uint32_t origin) { return fixed.contains(origin); });
    });
    // Where either of two would do, blame the one that holds up more.
    std::ranges::sort(groups, {}, [](const Group &group) {
      const Instruction &first = *group.first;
      return std::tuple(first.opcode != Opcode::Barrier, first.modes.from != Pipe::All,
                        first.origin);
    });
    if (report.timing)
      cycles = report.timing->cycles;
    return true;
  }

  /// Makes `trial` the Program without the ops of these origins.
  void buildTrial(const std::set<uint32_t> &without) {
    for (size_t index = 1; index < trial.routines.size(); ++index) {
      std::vector<Instruction> &code = trial.routines[index].code;
      std::vector<uint32_t> positions;
      code.clear();
      for (const Instruction &instruction : original.program.routines[index].code) {
        positions.push_back(code.size());
        if (unitOf(instruction.opcode) != Unit::Sync || !without.contains(instruction.origin))
          code.push_back(instruction);
      }
      positions.push_back(code.size());
      for (Instruction &instruction : code)
        if (instruction.opcode == Opcode::Jump || instruction.opcode == Opcode::JumpUnless)
          instruction.target = positions[instruction.target];
    }
  }

  void tryWithout(const Group &group) {
    std::set<uint32_t> without = removed;
    without.insert(group.origins.begin(), group.origins.end());
    buildTrial(without);
    if (rerun(trial, checking).hasErrors())
      return;
    removed = std::move(without);
    int64_t saved = 0;
    if (report.timing) {
      const int64_t shorter = rerun(trial, timing).timing->cycles;
      saved = std::exchange(cycles, shorter) - shorter;
    }
    found.push_back({saved, describe(group, saved)});
  }

  Finding describe(const Group &group, int64_t saved) const {
    const Instruction &first = *group.first;
    Finding finding{.kind = FindingKind::RedundantSync, .severity = Severity::Warning};
    finding.message = first.opcode == Opcode::Barrier
                          ? concat("this barrier on ", first.modes.from)
                          : concat("this flag from ", first.modes.from, " to ", first.modes.to);
    finding.message += " orders nothing that needs it in this run";
    if (report.timing)
      finding.message += saved > 0 ? concat(", and costs ", counted(saved, "simulated cycle"))
                                   : ", but costs no simulated time";
    finding.notes = {words.note(first.origin, "")};
    std::string lines;
    for (uint32_t origin : group.origins) {
      if (origin != first.origin)
        finding.notes.push_back(words.note(origin, "this belongs to the same flag"));
      lines += concat(lines.empty()                       ? ""
                      : origin == *group.origins.rbegin() ? " and "
                                                          : ", ",
                      words.lineOf(origin));
    }
    finding.fix = concat("remove ", lines, ", unless other arguments or another target need ",
                         group.origins.size() == 1 ? "it" : "them");
    return finding;
  }

  static inline const SimulationOptions checking{.values = false, .timing = false};
  static inline const SimulationOptions timing{.values = false, .check = false};

  const CleanRun &original;
  Report &report;
  const Findings words;
  Program trial;
  uint64_t size = 0;
  uint64_t spent = 0;
  int64_t cycles = 0;
  std::set<std::pair<uint32_t, uint32_t>> joined;
  std::vector<Group> groups;
  std::set<uint32_t> removed;
  std::vector<Priced> found;
};

} // namespace

void findRedundantSync(const CleanRun &run, Report &report) { Search(run, report).run(); }

} // namespace foothill::execute
