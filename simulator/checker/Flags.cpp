#include "simulator/checker/Flags.h"

#include "simulator/checker/Region.h"

namespace foothill::checker {
namespace {

enum Misuse : uint8_t { BadPipe, BadId, DoubleSet, LeftRaised, Overflow };

/// Far more than any flag can hold. Past it, the newest sets share a clock.
constexpr size_t mostClocks = 64;

Finding *addMisuse(Findings &findings, const Site &site, Misuse misuse, std::string_view action) {
  Finding *finding = findings.add(site, {.kind = FindingKind::FlagMisuse, .variant = misuse});
  if (finding)
    finding->notes = {findings.note(site, action)};
  return finding;
}

} // namespace

std::string flagName(const Modes &modes, int64_t id) {
  return concat(modes.from, "->", modes.to, " event ", id);
}

void Tokens::push(const Clock *clock) {
  ++count;
  if (clock && clocks.size() < mostClocks)
    clocks.push_back(*clock);
  else if (clock)
    clocks.back().join(*clock);
}

void Tokens::pop(Clock &into) {
  --count;
  if (clocks.empty())
    return;
  into.join(clocks.front());
  if (clocks.size() > 1 || count == 0)
    clocks.erase(clocks.begin());
}

void Tokens::clear() {
  count = 0;
  clocks.clear();
}

void Tokens::visit(const ClockVisitor &visitor) const {
  for (const Clock &clock : clocks)
    visitor(clock);
}

PipeFlags::Flag &PipeFlags::add(const Modes &modes, int64_t id) {
  positions.resize(enumCount<Pipe> * enumCount<Pipe> * (ids + 1));
  flags.emplace_back();
  positions[keyOf(modes, id)] = flags.size();
  return flags.back();
}

void PipeFlags::Flag::take(Clock &into) {
  if (misused)
    tokens.visit([&](const Clock &clock) { into.join(clock); });
  tokens.pop(into);
}

void PipeFlags::checkName(const Site &site, int64_t id, Flag &flag) {
  const Modes &modes = site.instruction->modes;
  const Target &target = findings.target;
  const CoreKind core = site.routine->core;
  if (!target.hasFlag(core, modes.from, modes.to))
    if (Finding *finding = addMisuse(findings, site, BadPipe, "used")) {
      finding->message = concat("the ", core, " core of ", target.name, " has no flags from ",
                                modes.from, " to ", modes.to);
      finding->fix = concat("replace the set and its wait by ",
                            barrierOpText(modes.from == modes.to ? modes.from : Pipe::All));
    }
  const bool isOutOfRange = static_cast<uint64_t>(id) >= target.sync.flagIds;
  flag.misused |= isOutOfRange;
  flag.isLegal = !isOutOfRange && target.hasFlag(core, modes.from, modes.to);
  if (isOutOfRange)
    if (Finding *finding = addMisuse(findings, site, BadId, "used")) {
      finding->message = concat("event id ", id, " is out of range: the flags from ", modes.from,
                                " to ", modes.to, " have ids 0 to ", target.sync.flagIds - 1);
      finding->fix = "use an id in that range, reusing one whose wait has been issued";
    }
}

void PipeFlags::checkIssue(const Site &site, int64_t id) {
  const Instruction &instruction = *site.instruction;
  const Modes &modes = instruction.modes;
  if (instruction.opcode == Opcode::Barrier) {
    if (modes.from == Pipe::S)
      if (Finding *finding = addMisuse(findings, site, BadPipe, "used")) {
        finding->message = "the scalar pipe takes no barrier: it orders its own instructions";
        finding->fix = concat("remove ", findings.lineOf(instruction.origin));
      }
    return;
  }
  Flag &flag = find(modes, id);
  const bool isSet = instruction.opcode == Opcode::SetFlag;
  if (!flag.isLegal && (isSet || !flag.setLast))
    checkName(site, id, flag);
  if (isSet && flag.setLast && flag.id == id) {
    flag.misused = true;
    if (Finding *finding = addMisuse(findings, site, DoubleSet, "set again")) {
      finding->message = concat("flag ", flagName(modes, id),
                                " is set twice with no wait between; it is one bit, so the second "
                                "set can be lost and the core can hang");
      finding->notes.push_back(findings.note(flag.lastSet, "first set"));
      finding->fix = concat("give this set and its wait another id, or put the first set's ",
                            flagOpText(Opcode::WaitFlag, modes.from, modes.to, id), " before ",
                            findings.lineOf(instruction.origin));
    }
  }
  flag.setLast = isSet;
  if (isSet) {
    flag.lastSet = site;
    flag.id = id;
  }
}

void PipeFlags::finishBlock(bool check) {
  for (Flag &flag : flags) {
    if (check && !flag.tokens.empty() && !flag.misused)
      if (Finding *finding = addMisuse(findings, flag.lastSet, LeftRaised, "last set")) {
        const Modes &modes = flag.lastSet.instruction->modes;
        finding->message = concat("flag ", flagName(modes, flag.id),
                                  " is still raised when the block ends, so it can release a wait "
                                  "of the next kernel too early");
        finding->fix =
            concat("insert ", flagOpText(Opcode::WaitFlag, modes.from, modes.to, flag.id),
                   " before the return, or leave out the last set");
      }
    flag.tokens.clear();
    flag.setLast = flag.misused = false;
  }
}

void PipeFlags::visit(const ClockVisitor &visitor) const {
  for (const Flag &flag : flags)
    flag.tokens.visit(visitor);
}

CrossFlags::Counter &CrossFlags::counter(unsigned core, int64_t id, SyncScope scope) {
  const SyncRules &rules = findings.target.sync;
  if (counters.empty())
    counters.resize(size_t{cores} * rules.crossCounters());
  const CoreKind kind = core < cubeCores ? CoreKind::Cube : CoreKind::Vector;
  return counters[core * rules.crossCounters() + rules.crossCounter(scope, kind, id)];
}

CrossFlags::Counter &CrossFlags::counterAt(unsigned receiver, int64_t id, const Site &from) {
  const SyncScope scope = from.instruction->modes.scope;
  const uint64_t ids = findings.target.sync.crossFlagIds;
  if (scope == SyncScope::Pair && from.core >= cubeCores)
    return counter(receiver, id % ids + (from.core - cubeCores) * ids, scope);
  return counter(receiver, id, scope);
}

unsigned CrossFlags::partnerOf(const Site &site, int64_t id) const {
  if (site.core < cubeCores)
    return cubeCores + static_cast<uint64_t>(id) / findings.target.sync.crossFlagIds % 2;
  return cubeCores != 0 ? 0 : cores;
}

void CrossFlags::checkIssue(const Site &site, int64_t id) {
  const Target &target = findings.target;
  const Modes &modes = site.instruction->modes;
  const unsigned ids = target.sync.crossIds(modes.scope, site.routine->core);
  if (static_cast<uint64_t>(id) >= ids)
    if (Finding *finding = addMisuse(findings, site, BadId, "used")) {
      finding->message = concat("cross-core flag ", id, " is out of range: the ids are 0 to ",
                                ids - 1, ", so it acts as flag ", static_cast<uint64_t>(id) % ids);
      finding->fix = "use an id in that range";
    }
  if (site.instruction->opcode == Opcode::CrossSet &&
      !target.hasPipe(site.routine->core, modes.from))
    if (Finding *finding = addMisuse(findings, site, BadPipe, "set")) {
      finding->message = concat("cross-core flag ", id, " is set on pipe ", modes.from,
                                ", which the ", site.routine->core, " core does not have");
      finding->fix = "name the pipe whose work the other core needs";
    }
}

/// There is room for a set only if the wait that makes the room is ordered before it.
void CrossFlags::checkRoom(const Site &site, int64_t id, unsigned receiver, const Clock &clock) {
  const size_t limit = findings.target.sync.crossFlagLimit;
  const SyncScope scope = site.instruction->modes.scope;
  const Counter &target = counterAt(receiver, id, site);
  const size_t ahead = target.arrived.size() + sent(site.core, id, scope).size();
  if (ahead < limit) {
    if (target.waits.size() < limit - ahead || scope == SyncScope::AllBlocks)
      return;
    const Wait &wait = target.waits[target.waits.size() - (limit - ahead)];
    // All that a core issues after a wait on its scalar unit follows that wait.
    for (unsigned pipe = 0; pipe < pipeCount; ++pipe)
      if ((wait.pipe == Pipe::S || wait.pipe == static_cast<Pipe>(pipe)) &&
          clock.covers(laneOf(receiver, static_cast<Pipe>(pipe)), wait.tick))
        return;
  }
  if (Finding *finding = addMisuse(findings, site, Overflow, "set")) {
    finding->message = concat("cross-core flag ", id, " can overflow: it holds ", limit,
                              " sets, and nothing stops this core from running further ahead");
    finding->fix = concat("make the receiver answer on another flag at least once in ", limit,
                          " sets, and wait for that answer before ",
                          findings.lineOf(site.instruction->origin));
  }
}

void CrossFlags::set(const Site &site, int64_t id, const Clock *clock) {
  const SyncScope scope = site.instruction->modes.scope;
  const bool fromCube = site.core < cubeCores;
  const Range cubes{0, cubeCores};
  const Range vectors{cubeCores, cores};
  Range senders = fromCube ? cubes : vectors;
  Range receivers = scope != SyncScope::Block ? senders : fromCube ? vectors : cubes;
  if (scope == SyncScope::Pair) {
    const unsigned partner = partnerOf(site, id);
    senders = {site.core, site.core + 1};
    receivers = {partner, std::min(partner + 1, cores)};
  }
  if (check)
    for (int64_t receiver = receivers.begin; receiver < receivers.end; ++receiver)
      checkRoom(site, id, receiver, *clock);
  sent(site.core, id, scope).push(clock);
  counter(site, id).lastSet = site;
  if (scope == SyncScope::AllBlocks)
    return;

  for (int64_t sender = senders.begin; sender < senders.end; ++sender)
    if (sent(sender, id, scope).empty())
      return;
  Clock joined;
  for (int64_t sender = senders.begin; sender < senders.end; ++sender)
    sent(sender, id, scope).pop(joined);
  for (int64_t receiver = receivers.begin; receiver < receivers.end; ++receiver)
    deliver(receiver, id, site, clock ? &joined : nullptr);
}

void CrossFlags::deliver(unsigned core, int64_t id, const Site &from, const Clock *clock) {
  Counter &receiver = counterAt(core, id, from);
  receiver.arrived.push(clock);
  receiver.lastSender = from;
}

void CrossFlags::take(const Site &site, int64_t id, Pipe pipe, Clock &into) {
  Counter &own = counter(site, id);
  own.arrived.pop(into);
  if (own.waits.size() >= findings.target.sync.crossFlagLimit && !own.waits.empty())
    own.waits.erase(own.waits.begin());
  own.waits.push_back({pipe, site.tick});
}

void CrossFlags::finishBlock() {
  const SyncRules &rules = findings.target.sync;
  for (size_t index = 0; index < counters.size(); ++index) {
    Counter &each = counters[index];
    const unsigned own = index % rules.crossCounters();
    const unsigned id = own < rules.crossFlagIds ? own : own - rules.crossFlagIds;
    size_t unmatched = 0;
    for (Tokens &tokens : each.sent) {
      unmatched += tokens.size();
      tokens.clear();
    }
    if (check && (unmatched != 0 || !each.arrived.empty())) {
      const Site &site = unmatched != 0 ? each.lastSet : each.lastSender;
      if (Finding *finding = addMisuse(findings, site, LeftRaised, "last set")) {
        finding->message =
            concat("cross-core flag ", id, " still holds ",
                   counted(unmatched != 0 ? unmatched : each.arrived.size(), "set"),
                   " when the block ends, so it can release a wait of the next kernel too early");
        finding->fix =
            unmatched != 0
                ? "make every core that shares the flag set it equally often"
                : "add a hivm.hir.sync_block_wait for each set before the receiver returns";
      }
    }
    each.arrived.clear();
    each.waits.clear();
  }
}

void CrossFlags::visit(const ClockVisitor &visitor) const {
  for (const Counter &each : counters) {
    each.arrived.visit(visitor);
    for (const Tokens &tokens : each.sent)
      tokens.visit(visitor);
  }
}

} // namespace foothill::checker
