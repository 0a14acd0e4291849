#include "simulator/checker/Mutexes.h"

namespace foothill::checker {
namespace {

enum Misuse : uint8_t { BadPipe, BadId, Nested, NotHeld, LeftHeld };

Pipe pipeOf(const Site &site) { return site.instruction->modes.from; }

Finding *addMisuse(Findings &findings, const Site &site, Misuse misuse) {
  Finding *finding = findings.add(site, {.kind = FindingKind::FlagMisuse, .variant = misuse});
  if (finding)
    finding->notes = {findings.note(
        site, site.instruction->opcode == Opcode::GetBuffer ? "taken" : "released", pipeOf(site))};
  return finding;
}

} // namespace

std::string mutexOpText(Opcode opcode, Pipe pipe) {
  return concat("`foothill.", opcode, " ", pipe, "`");
}

void Mutexes::checkName(const Site &site, int64_t id) {
  const Target &target = findings.target;
  if (!target.hasPipe(site.routine->core, pipeOf(site)))
    if (Finding *finding = addMisuse(findings, site, BadPipe)) {
      finding->message = concat("mutex ", id, " is used on pipe ", pipeOf(site), ", which the ",
                                site.routine->core, " core does not have");
      finding->fix = "name the pipe whose work the mutex guards";
    }
  if (static_cast<uint64_t>(id) >= target.sync.mutexIds)
    if (Finding *finding = addMisuse(findings, site, BadId)) {
      finding->message =
          concat("mutex ", id, " is out of range: the ids are 0 to ", target.sync.mutexIds - 1);
      finding->fix = "use an id in that range";
    }
}

void Mutexes::checkPairing(const Site &site, int64_t id, const Mutex &mutex) {
  const Site *holder = mutex.open.empty() ? nullptr : &mutex.open.front();
  const bool isOwn = holder && pipeOf(*holder) == pipeOf(site);
  const bool gets = site.instruction->opcode == Opcode::GetBuffer;
  // A pipe that takes its own mutex again is reported as the deadlock that it is.
  if (isOwn || (gets && !holder))
    return;
  Finding *finding = addMisuse(findings, site, gets ? Nested : NotHeld);
  if (!finding)
    return;
  const std::string line = findings.lineOf(site.instruction->origin);
  finding->message = concat("pipe ", pipeOf(site), gets ? " takes" : " releases", " mutex ", id,
                            holder ? concat(" while pipe ", pipeOf(*holder), " has it")
                                   : ", which no pipe has taken");
  if (!holder) {
    finding->fix = concat("insert ", mutexOpText(Opcode::GetBuffer, pipeOf(site)),
                          " before the work that ends at ", line);
    return;
  }
  finding->notes.push_back(findings.note(*holder, "taken", pipeOf(*holder)));
  finding->fix = concat("release it with ", mutexOpText(Opcode::ReleaseBuffer, pipeOf(*holder)),
                        gets ? " before " : " at ", line);
}

uint64_t Mutexes::issue(const Site &site, int64_t id) {
  Mutex &mutex = find(id);
  if (check && site.instruction->opcode == Opcode::GetBuffer)
    checkName(site, id);
  if (check)
    checkPairing(site, id, mutex);
  if (site.instruction->opcode == Opcode::GetBuffer) {
    mutex.open.push_back(site);
    return mutex.closed + mutex.open.size() - 1;
  }
  if (mutex.open.empty())
    return 0;
  mutex.open.pop_front();
  return ++mutex.closed;
}

void Mutexes::get(const Site &site, int64_t id, Clock &into) {
  Mutex &mutex = find(id);
  mutex.holder = site;
  // A pipe does not wait for its own release.
  if (mutex.releaser != pipeOf(site))
    into.join(mutex.clock);
}

void Mutexes::release(const Site &site, int64_t id, uint64_t turn, const Clock *clock) {
  Mutex &mutex = find(id);
  mutex.released = std::max(mutex.released, turn);
  mutex.releaser = pipeOf(site);
  if (clock)
    mutex.clock = *clock;
}

void Mutexes::finishBlock() {
  for (auto &[id, mutex] : mutexes) {
    if (check && !mutex.open.empty())
      if (Finding *finding = addMisuse(findings, mutex.open.back(), LeftHeld)) {
        finding->message = concat("mutex ", id,
                                  " is still held when the block ends, so the next "
                                  "kernel that takes it hangs");
        finding->fix =
            concat("insert ", mutexOpText(Opcode::ReleaseBuffer, pipeOf(mutex.open.back())),
                   " after the work that it guards");
      }
    mutex.open.clear();
    mutex.clock = {};
  }
}

void Mutexes::visit(const ClockVisitor &visitor) const {
  for (const auto &[id, mutex] : mutexes)
    visitor(mutex.clock);
}

} // namespace foothill::checker
