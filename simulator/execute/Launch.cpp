#include "simulator/execute/Launch.h"

#include "simulator/execute/Deadlock.h"

#include <numeric>

namespace foothill::execute {
namespace {

/// Going from one core's bytes to another's empties the host's cache, so rounds with values are
/// long. Without, it is the instructions that are to stay in the cache until they are timed.
constexpr size_t longRound = 256, shortRound = 96;

} // namespace

LaunchShape Launch::shapeOf(const Kernel &kernel, unsigned blocks, const Target &target) {
  unsigned slots = blocks;
  if (kernel.cube != noIndex)
    slots = std::min(slots, target.cubeCores);
  if (kernel.vector != noIndex)
    slots = std::min(slots, target.vectorCores / kernel.subBlocks);
  return {&kernel, blocks, slots};
}

Launch::Launch(Run &run, LaunchPlan launchPlan) : run(run), plan(std::move(launchPlan)) {
  const LaunchShape &shape = plan.shape;
  std::optional<std::vector<uint64_t>> written(std::in_place);
  std::optional<std::vector<uint64_t>> read(std::in_place);
  bool hasLocks = false;
  bool loadsSteer = false;
  bool hasThreads = false;
  for (uint32_t index : {shape.kernel->cube, shape.kernel->vector}) {
    if (index == noIndex)
      continue;
    const DecodedRoutine &code = run.routines[index];
    appendAddresses(code.routine, code.facts.written, plan.parameters, written);
    appendAddresses(code.routine, code.facts.read, plan.parameters, read);
    hasLocks |= code.facts.hasLocks;
    loadsSteer |= code.facts.loadsSteer;
    hasAllBlockFlags |= code.facts.hasAllBlockFlags;
    serial |= code.facts.hasAtomics;
    hasThreads |= std::ranges::any_of(code.routine.code, &Modes::simt, &Instruction::modes);
  }
  // The accesses of threads are joined within a round, so its length shows in their time.
  roundLength = run.values || hasThreads ? longRound : shortRound;
  run.buffers.restrictWrites(written);
  const bool readsWritten = !read || std::ranges::any_of(*read, [&](uint64_t address) {
    const GlobalBuffer *buffer = run.buffers.find(address);
    return buffer && buffer->writable;
  });
  // With these, the order of the slots could show in the results or in the paths taken.
  serial |= hasLocks || (loadsSteer && readsWritten) || run.options.schedule != Schedule::InOrder;
  serial |= run.options.threads <= 1 || run.rerun.observeSync;

  if (run.options.check)
    history.emplace(shape.blocks, hasLocks || hasAllBlockFlags, run.findings);
  generations.resize(2 * run.target.sync.crossFlagIds);
  locks.emplace(run, history ? &*history : nullptr, generations.size());
  for (unsigned index = 0; index < shape.slots; ++index)
    slots.emplace_back(run, plan, *locks, index);
  order.resize(shape.slots);
  std::iota(order.begin(), order.end(), 0);
  firstOpen = order;
  if (run.options.schedule == Schedule::Late)
    std::ranges::reverse(order);
  if (run.options.schedule == Schedule::Random)
    random.emplace(run.options.seed);
  backlogs.resize(shape.cores());
  slotFailures.resize(shape.slots);
}

std::span<const TimedInstruction> Launch::next(unsigned core) {
  Backlog &backlog = backlogs[core];
  std::span<const TimedInstruction> batch;
  try {
    while (backlog.empty() && !isOver() && !backlog.isComplete)
      step();
    batch = backlog.take();
    if (!isInRound && !isOver())
      beginRound(/*force=*/false);
  } catch (...) {
    failure = std::current_exception();
    halted = true;
  }
  backlog.isTimedToEnd |= batch.empty();
  return batch;
}

bool Launch::finish() {
  if (failure)
    std::rethrow_exception(failure);
  while (!isOver()) {
    for (Backlog &backlog : backlogs)
      while (!backlog.empty())
        backlog.take();
    step();
  }
  for (Slot &slot : slots) {
    slot.stop();
    if (!halted)
      slot.crossFlags.finishBlock();
    for (PipedCore &core : slot.cores)
      if (core.core.taint)
        core.core.taint->finishLaunch();
    run.findings.take(slot.findings);
    for (std::string &line : slot.prints)
      run.addPrint(std::move(line));
  }
  run.buffers.restrictWrites(std::nullopt);
  if (run.options.timing && !halted && run.remarks.empty() &&
      !std::ranges::all_of(backlogs, &Backlog::isTimedToEnd))
    run.remarks.push_back(concat("the simulated time of ", plan.shape.kernel->name,
                                 " is cut short: a pipe's queue fills up behind a wait whose set "
                                 "is issued later, which can hang the chip"));
  return !halted;
}

void Launch::step() {
  auto runRound = [&](bool force) {
    beginRound(force);
    return endRound();
  };
  if (!(isInRound && endRound()) && !runRound(/*force=*/false) && !runRound(/*force=*/true)) {
    reportDeadlock(slots, plan.shape, *locks);
    halted = true;
  }
  if (run.options.progress)
    run.options.progress(run.instructions, blocksDone, plan.shape.blocks);
}

void Launch::runSlot(unsigned index, unsigned thread) {
  try {
    if (!slots[index].isFinished() && slots[index].runRound(run.vectorCosts[thread]))
      moved.store(true, std::memory_order_relaxed);
  } catch (...) {
    slotFailures[index] = std::current_exception();
  }
}

void Launch::beginRound(bool force) {
  if (random)
    for (size_t count = order.size(); count > 1; --count)
      std::swap(order[count - 1], order[(*random)() % count]);
  const Backlog *backlog = backlogs.data();
  for (Slot &slot : slots)
    for (PipedCore &core : slot.cores) {
      const bool isAhead = backlog->rounds() > 1 && backlog->parts() >= roundLength;
      core.fuel = force || !isAhead ? roundLength * Core::operationFuel : 0;
      ++backlog;
    }
  isInRound = true;
  moved = false;
  // An observer hears of instructions and of events, and never of both at once.
  if (!serial && run.options.observers.empty())
    run.workers.start(slots.size(), std::bind_front(&Launch::runSlot, this));
}

bool Launch::endRound() {
  if (!serial && !run.options.observers.empty())
    run.workers.start(slots.size(), std::bind_front(&Launch::runSlot, this));
  run.workers.finish();
  isInRound = false;
  for (unsigned index : order) {
    if (serial)
      runSlot(index, 0);
    if (slotFailures[index])
      std::rethrow_exception(slotFailures[index]);
    collect(index);
    if (run.rerun.stopOnError && (run.findings.hasErrors() || slots[index].findings.hasErrors()))
      return halted = true;
  }

  const bool joined = hasAllBlockFlags && joinAllBlockFlags();
  if (history)
    history->compact([&](const auto &visitor) {
      for (const Slot &slot : slots)
        slot.visit([&](const Clock &clock) { visitor(lastBlockOf(slot), clock); });
    });
  return moved || joined;
}

uint32_t Launch::lastBlockOf(const Slot &slot) const {
  return slot.isFinished() ? slot.block - plan.shape.slots : slot.block;
}

void Launch::collect(unsigned index) {
  Slot &slot = slots[index];
  auto finishBefore = [&](uint32_t block) {
    for (; firstOpen[index] < block; firstOpen[index] += plan.shape.slots, ++blocksDone)
      if (history)
        history->finishBlock(firstOpen[index]);
  };
  for (const GlobalAccess &logged : slot.log) {
    finishBefore(logged.access.block);
    history->add(logged);
  }
  slot.log.clear();
  finishBefore(slot.block);
  for (unsigned number = 0; number < slot.cores.size(); ++number) {
    PipedCore &core = slot.cores[number];
    Backlog &backlog = backlogs[index * slot.cores.size() + number];
    backlog.add(core.stream);
    backlog.isComplete = slot.hasEnded(number);
    run.instructions += core.core.takeCount();
    run.requireWithinLimit(core.core.scalar.position());
  }
}

bool Launch::joinAllBlockFlags() {
  bool joined = false;
  if (plan.shape.blocks == plan.shape.slots)
    for (CoreKind kind : {CoreKind::Cube, CoreKind::Vector})
      for (unsigned id = 0; id < run.target.sync.crossFlagIds; ++id)
        while (joinAllBlockFlag(kind, id))
          joined = true;
  return joined;
}

bool Launch::joinAllBlockFlag(CoreKind kind, unsigned id) {
  const unsigned cubes = plan.shape.cubeCoresPerSlot();
  const unsigned first = kind == CoreKind::Cube ? 0 : cubes;
  const unsigned end = kind == CoreKind::Cube ? cubes : plan.shape.coresPerSlot();
  if (first == end)
    return false;
  for (Slot &slot : slots)
    for (unsigned core = first; core < end; ++core)
      if (slot.crossFlags.sent(core, id, SyncScope::AllBlocks).empty())
        return false;

  const unsigned chain = 2 * id + (kind == CoreKind::Cube);
  const uint64_t generation = ++generations[chain];
  Clock known;
  std::vector<Clock> released(slots.size());
  for (size_t index = 0; index < slots.size(); ++index) {
    for (unsigned core = first; core < end; ++core)
      slots[index].crossFlags.sent(core, id, SyncScope::AllBlocks).pop(released[index]);
    known.joinChains(released[index]);
    if (history)
      history->addRelease(lastBlockOf(slots[index]), chain, generation, released[index]);
  }
  known.learn(chain, generation);
  // A block learns of its own sets by their ticks, and of the others' through the chain.
  for (size_t index = 0; index < slots.size(); ++index) {
    CrossFlags &flags = slots[index].crossFlags;
    released[index].joinChains(known);
    for (unsigned core = first; core < end; ++core)
      flags.deliver(core, id, flags.lastSet(core, id), &released[index]);
  }
  return true;
}

} // namespace foothill::execute
