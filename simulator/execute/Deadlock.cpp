#include "simulator/execute/Deadlock.h"

namespace foothill::execute {
namespace {

bool isWait(const Operation &operation) {
  const Opcode opcode = operation.opcode();
  return opcode == Opcode::WaitFlag || opcode == Opcode::CrossWait || opcode == Opcode::Lock ||
         opcode == Opcode::GetBuffer;
}

/// The waits that hold a core's pipes, in order of issue.
std::vector<const Operation *> waitsOf(const PipedCore &core) {
  std::vector<const Operation *> waits;
  for (const std::list<Pending> &queue : core.queues)
    if (!queue.empty() && isWait(queue.front().operation))
      waits.push_back(&queue.front().operation);
  if (core.stalled && isWait(core.current))
    waits.push_back(&core.current);
  std::ranges::sort(waits, {}, [](const Operation *wait) { return wait->site.tick; });
  return waits;
}

/// The outermost loop around both instructions.
uint32_t sharedLoop(const Routine &routine, const Instruction &a, const Instruction &b) {
  auto outermost = [&](uint32_t loop) {
    while (loop != noIndex && routine.loops[loop].parent != noIndex)
      loop = routine.loops[loop].parent;
    return loop;
  };
  return outermost(a.loop) == outermost(b.loop) ? outermost(a.loop) : noIndex;
}

/// How directly a wait is at fault, from the most.
enum class Blame : uint8_t { OwnCore, PeerReturned, Peer, OtherBlocks, None };

class StuckBlock {
public:
  StuckBlock(Slot &slot, const LaunchShape &shape, Locks &locks)
      : slot(slot), shape(shape), locks(locks), findings(slot.findings) {
    for (const PipedCore &core : slot.cores) {
      std::vector<const Operation *> own = waitsOf(core);
      waits.insert(waits.end(), own.begin(), own.end());
      if (!own.empty() && blameOf(*own.front()) < blame) {
        root = own.front();
        blame = blameOf(*root);
      }
    }
  }

  void report() {
    // Sets pile up behind a wait that never passes.
    findings.dropAfter(root->site, FindingKind::FlagMisuse);
    Finding *finding = findings.add(root->site, {FindingKind::Deadlock});
    if (!finding)
      return;
    const Opcode opcode = root->opcode();
    finding->notes = {findings.note(root->site, "awaited", root->pipes.write)};
    finding->message = concat("deadlock: ", subject(*root), " waits for ", object(*root), ", ");
    finding->message += opcode == Opcode::WaitFlag    ? explainFlag(*finding)
                        : opcode == Opcode::CrossWait ? explainCrossFlag(*finding)
                        : opcode == Opcode::GetBuffer ? explainMutex(*finding)
                                                      : explainLock(*finding);
    for (const Operation *wait : waits)
      if (wait != root)
        finding->notes.push_back(findings.note(
            wait->instruction().origin, concat(findings.describe(wait->site, wait->pipes.write),
                                               wait->instruction().loop == noIndex ? "" : ",",
                                               " waits here for ", object(*wait))));
  }

  Blame blame = Blame::None;

private:
  std::string subject(const Operation &wait) const {
    const bool isLocal = wait.opcode() == Opcode::WaitFlag || wait.opcode() == Opcode::GetBuffer;
    return isLocal ? concat("pipe ", wait.pipes.write) : Findings::coreName(wait.site);
  }

  static std::string object(const Operation &wait) {
    if (wait.opcode() == Opcode::WaitFlag)
      return "flag " + flagName(wait.modes(), wait.id());
    if (wait.opcode() == Opcode::GetBuffer)
      return concat("mutex ", wait.id());
    return concat(wait.opcode() == Opcode::Lock ? "ticket " : "cross-core flag ", wait.id(),
                  wait.opcode() == Opcode::Lock ? " of a lock" : "");
  }

  const Routine &routineOf(unsigned core) const { return *slot.cores[core].current.site.routine; }

  static bool isPaired(const Modes &modes) { return modes.scope == SyncScope::Pair; }

  /// The two ends of a paired flag number it differently.
  int64_t idOfSet(const Operation &wait) const {
    if (!isPaired(wait.modes()))
      return wait.id();
    const int64_t ids = findings.target.sync.crossFlagIds;
    return wait.id() % ids + ids * std::max<int>(wait.site.subBlock, 0);
  }

  /// The sets in a routine that may be on the flag of a wait. With `anyId`, on its pipes.
  std::vector<const Instruction *> setsFor(const Operation &wait, const Routine &routine,
                                           bool anyId = false) const {
    const bool isLocal = wait.opcode() == Opcode::WaitFlag;
    std::vector<const Instruction *> sets;
    for (const Instruction &set : routine.code) {
      if (set.opcode != (isLocal ? Opcode::SetFlag : Opcode::CrossSet) ||
          (isLocal && (set.modes.from != wait.modes().from || set.modes.to != wait.modes().to)))
        continue;
      const int64_t id = idOfSet(wait);
      if (isPaired(set.modes) == isPaired(wait.modes()) &&
          (anyId || constantValue(routine, set.inputs[0].value).value_or(id) == id))
        sets.push_back(&set);
    }
    return sets;
  }

  /// A wait names no scope of its own, so it has that of the sets on its id.
  SyncScope scopeOf(const Operation &wait) const {
    for (const Instruction *set : setsFor(wait, *wait.site.routine))
      if (set->modes.scope != SyncScope::Block)
        return set->modes.scope;
    return wait.modes().scope;
  }

  /// The cores of this block whose sets a cross-core wait still lacks.
  std::vector<unsigned> debtorsOf(const Operation &wait) const {
    const SyncScope scope = scopeOf(wait);
    std::vector<unsigned> debtors;
    if (scope == SyncScope::Pair) {
      if (unsigned core = slot.crossFlags.partnerOf(wait.site, wait.id()); core < slot.cores.size())
        debtors.push_back(core);
      return debtors;
    }
    for (unsigned core = 0; core < slot.cores.size(); ++core)
      if ((shape.kindOf(core) == wait.site.routine->core) == (scope != SyncScope::Block) &&
          slot.crossFlags.sent(core, wait.id(), scope).empty())
        debtors.push_back(core);
    return debtors;
  }

  Blame blameOf(const Operation &wait) const {
    if (wait.opcode() != Opcode::CrossWait)
      return wait.opcode() == Opcode::Lock ? Blame::OtherBlocks : Blame::OwnCore;
    std::vector<unsigned> debtors = debtorsOf(wait);
    if (debtors.empty())
      return scopeOf(wait) == SyncScope::AllBlocks ? Blame::OtherBlocks : Blame::PeerReturned;
    return waitsOf(slot.cores[debtors[0]]).empty() ? Blame::PeerReturned : Blame::Peer;
  }

  const Operation *queuedSet() const {
    if (root->modes().from == Pipe::All)
      return nullptr;
    for (const Pending &pending : slot.cores[root->site.core].queue(root->modes().from)) {
      const Operation &set = pending.operation;
      if (set.opcode() == Opcode::SetFlag && set.modes().to == root->modes().to &&
          set.id() == root->id())
        return &set;
    }
    return nullptr;
  }

  std::string explainFlag(Finding &finding) const {
    const Modes &modes = root->modes();
    const Instruction &wait = root->instruction();
    const Routine &routine = *root->site.routine;
    const std::string setOp = flagOpText(Opcode::SetFlag, modes.from, modes.to, root->id());
    const std::string waitLine = findings.lineOf(wait.origin);
    finding.fix =
        concat("insert ", setOp, " before ", waitLine, ", after the work that the wait is for");

    std::vector<const Instruction *> sets = setsFor(*root, routine);
    if (sets.empty()) {
      for (const Instruction *other : setsFor(*root, routine, /*anyId=*/true))
        finding.notes.push_back(findings.note(other->origin, "this set has another id"));
      return "which nothing sets";
    }
    const Operation *queued = queuedSet();
    auto later = std::ranges::upper_bound(sets, &wait);
    const Instruction &set = queued                ? queued->instruction()
                             : later != sets.end() ? **later
                                                   : *sets.back();
    if (&set < &wait && !queued) {
      finding.notes.push_back(
          findings.note(set.origin, "this set was skipped, or an earlier wait has taken it"));
      finding.fix += ", so that every path has one set for each wait";
      return "which is set fewer times than it is awaited";
    }
    finding.notes.push_back(findings.note(
        set.origin, queued ? concat("the set is here, but pipe ", modes.from, " is held before it")
                           : "the next set is here, and is never reached"));
    const uint32_t loop = sharedLoop(routine, set, wait);
    if (loop != noIndex && sets.front() > &wait)
      finding.fix = concat("insert ", setOp, " before the loop at ",
                           findings.lineOf(routine.loops[loop].origin), " and ",
                           flagOpText(Opcode::WaitFlag, modes.from, modes.to, root->id()),
                           " after it, unless one is there");
    else if (loop == noIndex)
      finding.fix = concat("move the set at ", findings.lineOf(set.origin), " before ", waitLine,
                           ", or insert ", setOp, " there");
    return "whose set cannot run until this wait has passed";
  }

  std::string explainCrossFlag(Finding &finding) const {
    const SyncScope scope = scopeOf(*root);
    const std::vector<unsigned> debtors = debtorsOf(*root);
    if (scope == SyncScope::AllBlocks && shape.blocks > shape.slots) {
      finding.fix = concat("launch at most ", counted(shape.slots, "block"));
      return concat("which all ", shape.blocks, " blocks must set, but only ", shape.slots,
                    " are on the chip at once");
    }
    if (debtors.empty()) {
      finding.fix = scope == SyncScope::AllBlocks
                        ? "make every block reach the all-block synchronisation equally often"
                        : "remove the wait, or run it as part of a mixed kernel";
      return scope == SyncScope::AllBlocks ? "which another block never sets"
                                           : "but the kernel has no core of the other kind";
    }
    const PipedCore &debtor = slot.cores[debtors[0]];
    const Routine &routine = routineOf(debtors[0]);
    const std::string name = Findings::coreName(debtor.current.site);
    const bool hasReturned = waitsOf(debtor).empty();
    for (const Instruction *set : setsFor(*root, routine))
      finding.notes.push_back(findings.note(
          set->origin, concat(name, hasReturned ? " does not run this set often enough"
                                                : " cannot reach this set")));
    finding.fix = concat("make ", name, " run ",
                         crossOpText(Opcode::CrossSet, routine.core, root->modes().from,
                                     root->modes().to, idOfSet(*root)),
                         scope == SyncScope::Pair ? ", paired," : "",
                         hasReturned ? " once for each wait" : " before it waits itself",
                         routine.core == CoreKind::Vector && shape.kernel->subBlocks > 1 &&
                                 scope != SyncScope::Pair
                             ? "; a wait needs a set from every vector core of the block"
                             : "");
    return concat("but ", name, hasReturned ? " has ended without setting it" : " is waiting too");
  }

  std::string explainMutex(Finding &finding) const {
    const Site &holder = slot.cores[root->site.core].mutexes.holder(root->id());
    const Pipe pipe = holder.instruction->modes.from;
    finding.notes.push_back(findings.note(holder, "taken", pipe));
    finding.fix = concat("release it with ", mutexOpText(Opcode::ReleaseBuffer, pipe),
                         " on every path to ", findings.lineOf(root->instruction().origin));
    return pipe == root->pipes.write ? "which it holds itself"
                                     : concat("which pipe ", pipe, " has not released");
  }

  std::string explainLock(Finding &finding) const {
    finding.fix = "make every block pass the lock and release it, or call hivm.hir.free_lock_var "
                  "on the paths that skip it";
    return concat("which stays at ticket ", locks.ticketOf(*root));
  }

  Slot &slot;
  const LaunchShape &shape;
  Locks &locks;
  Findings &findings;
  std::vector<const Operation *> waits;
  const Operation *root = nullptr;
};

} // namespace

void reportDeadlock(std::deque<Slot> &slots, const LaunchShape &shape, Locks &locks) {
  std::vector<StuckBlock> stuck;
  for (Slot &slot : slots)
    if (!slot.isFinished())
      stuck.emplace_back(slot, shape, locks);
  const bool anyOwnFault = std::ranges::any_of(
      stuck, [](const StuckBlock &block) { return block.blame < Blame::OtherBlocks; });
  for (StuckBlock &block : stuck)
    if (block.blame < (anyOwnFault ? Blame::OtherBlocks : Blame::None))
      block.report();
}

} // namespace foothill::execute
