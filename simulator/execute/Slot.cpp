#include "simulator/execute/Slot.h"

#include "simulator/checker/Placement.h"
#include "simulator/vf/Machine.h"

namespace foothill::execute {
namespace {

Pipe queueOf(Pipe pipe) { return pipe == Pipe::All ? Pipe::S : pipe; }

PipeUse pipesOfOperation(const Operation &operation, const SyncRules &rules) {
  const Modes &modes = operation.modes();
  if (modes.simt || operation.opcode() == Opcode::VectorFunction)
    return {Pipe::V, Pipe::V};
  Pipe pipe = Pipe::S;
  switch (operation.opcode()) {
  case Opcode::SetFlag:
  case Opcode::Barrier:
  case Opcode::CrossSet:
  case Opcode::GetBuffer:
  case Opcode::ReleaseBuffer:
    pipe = queueOf(modes.from);
    break;
  case Opcode::WaitFlag:
    pipe = queueOf(modes.to);
    break;
  case Opcode::CrossWait:
    pipe = rules.crossWaitStopsIssue ? Pipe::S : queueOf(modes.to);
    break;
  default:
    if (Core::writesMemory(operation.opcode()))
      return *pipesOf(operation.opcode(), operation.views[0].space,
                      operation.views[operation.instruction().inputs.size()].space);
  }
  return {pipe, pipe};
}

/// Whether an operation first waits for every pipe of its core. The library's unlock does.
bool drainsPipes(const Operation &operation) {
  const Opcode opcode = operation.opcode();
  return opcode == Opcode::Unlock ||
         (operation.modes().from == Pipe::All &&
          (opcode == Opcode::Barrier || opcode == Opcode::SetFlag || opcode == Opcode::CrossSet));
}

bool isEmptyProduct(const Operation &operation) {
  return operation.opcode() == Opcode::Mmad &&
         std::ranges::any_of(std::span(operation.views).subspan(3, 3),
                             [](const View &extent) { return extent.value == 0; });
}

} // namespace

Slot::Slot(Run &run, const LaunchPlan &plan, Locks &locks, unsigned index)
    : block(index), findings(run.program, run.target),
      crossFlags(plan.shape.cubeCoresPerSlot(), plan.shape.coresPerSlot(), run.options.check,
                 findings),
      run(run), plan(plan), locks(locks) {
  if (run.values && run.options.schedule != Schedule::InOrder)
    delayed = std::make_unique<DelayedEffects>(run, run.options.seed * 1'000'003 + index);
  keepsClocks = run.options.check || delayed;

  const LaunchShape &shape = plan.shape;
  const unsigned cubes = shape.cubeCoresPerSlot();
  std::array<LocalMemory *, maxBlockCores> memories{};
  for (unsigned number = 0; run.values && number < shape.coresPerSlot(); ++number)
    memories[number] =
        &run.memoryOf(shape.kindOf(number),
                      number < cubes ? index : index * shape.kernel->subBlocks + number - cubes);
  for (unsigned number = 0; number < shape.coresPerSlot(); ++number) {
    const CoreKind kind = shape.kindOf(number);
    Core::Seat seat{.core = static_cast<uint8_t>(number),
                    .blocks = shape.blocks,
                    .firstVector = static_cast<uint8_t>(cubes < shape.coresPerSlot() ? cubes : 0),
                    .memories = memories};
    if (kind == CoreKind::Vector) {
      seat.subBlock = number - shape.cubeCoresPerSlot();
      seat.subBlocks = shape.kernel->subBlocks;
    }
    seat.track = run.trackOf(index * shape.coresPerSlot() + number);
    const uint32_t routine = kind == CoreKind::Cube ? shape.kernel->cube : shape.kernel->vector;
    PipedCore &core = cores.emplace_back(run, run.routines[routine], seat, findings, prints);
    if (run.options.check)
      core.races.emplace(core.clocks, /*assumesFixes=*/!delayed, core.core.buffers, log, findings);
  }
  for (unsigned owner = 0; run.options.check && owner < cores.size(); ++owner)
    for (PipedCore &core : cores) {
      core.races->owners[owner] = &*cores[owner].races;
      core.core.taint->owners[owner] = &*cores[owner].core.taint;
    }
  startBlock();
}

void Slot::startBlock() {
  for (unsigned number = 0; number < cores.size(); ++number) {
    PipedCore &core = cores[number];
    core.returned = false;
    core.core.startBlock(block, plan.parameters);
    for (size_t parameter : plan.undefinedParameters)
      core.core.undefineParameter(parameter, plan.undefinedSource);
    if (keepsClocks)
      core.clocks = PipeClocks(number);
    if (core.races)
      core.races->startBlock();
  }
}

void Slot::finishBlock() {
  stop();
  for (PipedCore &core : cores) {
    core.flags.finishBlock(run.options.check);
    core.mutexes.finishBlock();
    core.unitFlags.finishBlock();
  }
  block += plan.shape.slots;
  // After the last block, its all-block sets may still be wanted by other slots.
  if (!isFinished()) {
    crossFlags.finishBlock();
    startBlock();
  }
}

void Slot::stop() {
  if (delayed)
    delayed->flush();
}

bool Slot::hasEnded(unsigned core) const {
  return isFinished() || (cores[core].returned && block + plan.shape.slots >= plan.shape.blocks);
}

bool Slot::runRound(VectorCostCache &threadsCache) {
  vectorCosts = &threadsCache;
  bool moved = false;
  for (bool again = true; again && !isFinished(); moved |= again) {
    again = false;
    for (PipedCore &core : cores)
      again |= advance(core);
    if (std::ranges::all_of(
            cores, [](const PipedCore &core) { return core.returned && core.queued == 0; })) {
      finishBlock();
      again = true;
    }
  }
  for (PipedCore &core : cores)
    if (!core.returned)
      core.core.requireProgress();
  return moved;
}

bool Slot::advance(PipedCore &core) {
  bool moved = core.queued != 0 && drain(core);
  while (!core.returned) {
    if (!core.stalled) {
      if (core.fuel <= 0 || core.queued >= mostQueued)
        break;
      moved = true;
      if (!core.core.fetch(core.fuel, core.current))
        break;
      issue(core);
    }
    core.stalled = !dispatch(core);
    if (core.stalled)
      break;
    moved = true;
    // Letting the other cores catch up keeps the queues short.
    if (core.queued != 0 && core.current.opcode() == Opcode::CrossWait)
      break;
  }
  return moved;
}

void Slot::issue(PipedCore &core) {
  Operation &operation = core.current;
  const Opcode opcode = operation.opcode();
  operation.pipes = pipesOfOperation(operation, run.target.sync);
  if (opcode == Opcode::GetBuffer || opcode == Opcode::ReleaseBuffer)
    operation.turn = core.mutexes.issue(operation.site, operation.id());
  if (run.options.timing) {
    Issued issued = operation.issued();
    issued.scalarSteps = core.core.takeScalarSteps();
    const size_t before = core.stream.size();
    if (opcode == Opcode::VectorFunction)
      issued.cost = &operation.call->cost();
    appendTimed(issued, run.target, *vectorCosts, core.stream);
    for (TimingObserver *observer : run.options.observers)
      observer->addInstruction(block % plan.shape.slots * cores.size() + operation.site.core,
                               issued, core.stream.size() - before);
  }
  if (!run.options.check)
    return;
  if (opcode == Opcode::SetFlag || opcode == Opcode::WaitFlag)
    core.flags.checkIssue(operation.site, operation.id());
  else if (opcode == Opcode::Barrier)
    core.flags.checkIssue(operation.site, 0);
  else if (opcode == Opcode::CrossSet || opcode == Opcode::CrossWait)
    crossFlags.checkIssue(operation.site, operation.id());
  else if (opcode == Opcode::VectorFunction)
    operation.call->check(operation.issued(), operation.site, findings);
  else if (Core::writesMemory(opcode) || opcode == Opcode::ScalarLoad)
    checkAlignment(operation.issued(), operation.site, findings);
  if (operation.modes().unitFlag && !isEmptyProduct(operation))
    core.unitFlags.checkIssue(operation.issued(), operation.site);
}

/// Retires the current operation or queues it. Returns false if the scalar unit must wait.
bool Slot::dispatch(PipedCore &core) {
  const Operation &operation = core.current;
  const PipeUse pipes = operation.pipes;
  const Clock &issuer = core.clocks.of(Pipe::S);
  const Tick issuerSync = core.clocks.lastSync(Pipe::S);
  if ((core.queued == 0 || (core.queue(pipes.read).empty() && core.queue(pipes.write).empty())) &&
      canRetire(core, operation)) {
    retire(core, operation, issuer, issuerSync);
    if (core.queued != 0 && unitOf(operation.opcode()) == Unit::Sync)
      drain(core);
    return true;
  }
  // The scalar unit stands for the threads too, and so needs what they load.
  if (pipes.write == Pipe::S || operation.opcode() == Opcode::ScalarLoad)
    return false;
  core.queue(pipes.write).push_back({operation, issuer, issuerSync});
  if (pipes.read != pipes.write)
    core.queue(pipes.read).push_back({{operation.site, pipes}});
  ++core.queued;
  return true;
}

bool Slot::drain(PipedCore &core) {
  const size_t before = core.queued;
  for (size_t last = 0; core.queued != 0 && std::exchange(last, core.queued) != core.queued;)
    for (std::list<Pending> &queue : core.queues)
      while (!queue.empty()) {
        const Pending &pending = queue.front();
        const Operation &operation = pending.operation;
        std::list<Pending> &reader = core.queue(operation.pipes.read);
        if (&core.queue(operation.pipes.write) != &queue ||
            reader.front().operation.site.tick != operation.site.tick ||
            !canRetire(core, operation))
          break;
        retire(core, operation, pending.issuer, pending.issuerSync);
        if (&reader != &queue)
          reader.pop_front();
        queue.pop_front();
        --core.queued;
      }
  return core.queued != before;
}

bool Slot::canRetire(PipedCore &core, const Operation &operation) {
  switch (operation.opcode()) {
  case Opcode::WaitFlag:
    return !core.flags.find(operation.modes(), operation.id()).tokens.empty();
  case Opcode::CrossWait:
    return crossFlags.isRaised(operation.site, operation.id());
  case Opcode::GetBuffer:
    return core.mutexes.isFree(operation.id(), operation.turn);
  case Opcode::Lock:
    return locks.ticketOf(operation) == operation.id();
  default:
    break;
  }
  if (core.queued == 0)
    return true;
  if (!operation.modes().unitFlag)
    return !drainsPipes(operation);
  return std::ranges::none_of(core.queue(operation.pipes.write == Pipe::M ? Pipe::FIX : Pipe::M),
                              [&](const Pending &other) {
                                return other.operation.modes().unitFlag &&
                                       other.operation.site.tick < operation.site.tick;
                              });
}

void Slot::retire(PipedCore &core, const Operation &operation, const Clock &issuer,
                  Tick issuerSync) {
  const Opcode opcode = operation.opcode();
  if (keepsClocks && operation.pipes.write != Pipe::S)
    for (Pipe pipe : {operation.pipes.read, operation.pipes.write})
      core.clocks.inherit(pipe, issuer, issuerSync, operation.site.tick);

  if (unitOf(opcode) == Unit::Sync) {
    retireSync(core, operation);
  } else if (Core::writesMemory(opcode) || opcode == Opcode::ScalarLoad) {
    retireAccess(core, operation);
  } else if (opcode == Opcode::Return) {
    core.returned = true;
  } else if (opcode == Opcode::FlushCache) {
    core.clocks.flushCache(operation.site.tick);
    if (core.races)
      core.races->flushCache();
  } else {
    // A Print or an Assert sees all that has retired, whatever the schedule.
    if (opcode != Opcode::Identify)
      stop();
    core.core.runScalar(operation);
  }
}

void Slot::retireAccess(PipedCore &core, const Operation &operation) {
  const PipeUse pipes = operation.pipes;
  const Tick tick = operation.site.tick;
  const bool isLoad = operation.opcode() == Opcode::ScalarLoad;
  if (isEmptyProduct(operation))
    return;
  if (keepsClocks) {
    const Issued issued = operation.issued();
    operation.findFootprint(footprint);
    if (pipes.read != pipes.write)
      core.clocks.acquire(pipes.write, core.clocks.release(pipes.read, tick), tick);
    if (operation.modes().unitFlag) {
      const View &accumulator = pipes.write == Pipe::M ? issued.outputs[0] : issued.inputs[0];
      const Range extent = *extentOf(accumulator);
      const auto base = static_cast<int64_t>(accumulator.value);
      core.clocks.handshake(pipes.write, base + extent.begin, base + extent.end, tick);
    }
    if (core.races)
      core.races->check(issued, operation.site, footprint);
  }

  if (isLoad && delayed)
    delayed->flushBefore(operation, core.clocks.of(pipes.read));
  if (isLoad)
    core.core.runScalar(operation);
  else if (delayed)
    delayed->add(core.core, operation, core.clocks.of(pipes.write));
  else if (run.values || run.options.check)
    core.core.writeMemory(operation, footprint);
}

void Slot::retireSync(PipedCore &core, const Operation &operation) {
  const Opcode opcode = operation.opcode();
  const Pipe pipe = operation.pipes.write;
  const Tick tick = operation.site.tick;
  PipeClocks &clocks = core.clocks;
  if (keepsClocks && drainsPipes(operation))
    clocks.barrier(Pipe::All, tick);
  if (run.rerun.observeSync)
    observeSync(core, operation);

  switch (opcode) {
  case Opcode::Barrier:
    if (keepsClocks && pipe != Pipe::S)
      clocks.barrier(pipe, tick);
    return;
  case Opcode::SetFlag:
  case Opcode::ReleaseBuffer:
  case Opcode::CrossSet: {
    std::optional<Clock> released;
    if (keepsClocks)
      released = clocks.release(pipe, tick);
    const Clock *clock = released ? &*released : nullptr;
    if (opcode == Opcode::SetFlag)
      return core.flags.find(operation.modes(), operation.id()).tokens.push(clock);
    if (opcode == Opcode::ReleaseBuffer)
      return core.mutexes.release(operation.site, operation.id(), operation.turn, clock);
    if (delayed && operation.modes().scope == SyncScope::AllBlocks)
      delayed->flushBefore(operation, *clock);
    return crossFlags.set(operation.site, operation.id(), clock);
  }
  case Opcode::WaitFlag:
    return core.flags.find(operation.modes(), operation.id()).take(clocks.receive(pipe, tick));
  case Opcode::CrossWait:
    return crossFlags.take(operation.site, operation.id(), pipe, clocks.receive(pipe, tick));
  case Opcode::GetBuffer:
    return core.mutexes.get(operation.site, operation.id(), clocks.receive(pipe, tick));
  case Opcode::Lock:
    return clocks.acquire(pipe, locks.clockOf(operation), tick);
  default:
    stop();
    return locks.unlock(operation, clocks.release(pipe, tick));
  }
}

void Slot::observeSync(PipedCore &core, const Operation &operation) {
  const Instruction &instruction = operation.instruction();
  if (instruction.opcode == Opcode::Barrier)
    return run.rerun.observeSync(instruction, instruction);
  if (instruction.opcode != Opcode::SetFlag && instruction.opcode != Opcode::WaitFlag)
    return;
  std::vector<const Instruction *> &setters =
      core.flags.find(instruction.modes, operation.id()).setters;
  if (instruction.opcode == Opcode::SetFlag)
    return setters.push_back(&instruction);
  run.rerun.observeSync(*setters.front(), instruction);
  setters.erase(setters.begin());
}

void Slot::visit(const ClockVisitor &visitor) const {
  crossFlags.visit(visitor);
  for (const PipedCore &core : cores) {
    core.clocks.visit(visitor);
    core.flags.visit(visitor);
    core.mutexes.visit(visitor);
    core.races->visit(visitor);
    for (const std::list<Pending> &queue : core.queues)
      for (const Pending &pending : queue)
        visitor(pending.issuer);
  }
}

} // namespace foothill::execute
