#include "simulator/timing/PipeModule.h"

#include "models/CostParameters.h"
#include "simulator/timing/Chip.h"

namespace foothill {

PipeModule::PipeModule(const sc_core::sc_module_name &name, CoreModule &core, Pipe pipe)
    : sc_module(name), core(core), costs(*core.chip.target.costs), pipe(pipe),
      burst(*core.payload.get_extension<Burst>()), isObserved(!core.chip.observers.empty()) {
  SC_METHOD(activate);
  sensitive << wakeUp;
}

void PipeModule::wake() {
  if (sc_core::sc_get_status() == sc_core::SC_RUNNING)
    wakeUp.notify();
  else
    wakeUp.notify(sc_core::SC_ZERO_TIME);
}

EventId PipeModule::publish(TimingEvent event, EventId after, const TimedInstruction &part) {
  event.after = after;
  event.ownFrom = std::max(event.start, doneAt);
  event.id = ++core.chip.events;
  event.core = core.index;
  event.pipe = pipe;
  event.part = &part;
  for (TimingObserver *observer : core.chip.observers)
    observer->addEvent(event);
  return event.id;
}

bool PipeModule::synchronize(const TimedInstruction &part) {
  Opcode opcode = part.instruction->opcode;
  const Modes &modes = part.instruction->modes;
  if (opcode == Opcode::GetBuffer || opcode == Opcode::ReleaseBuffer)
    return useMutex(part);
  if (opcode == Opcode::SetFlag || opcode == Opcode::CrossSet) {
    Cycles fires = endTime();
    EventId set = tell({TimingEvent::Kind::Set, fires, fires}, end().by, part);
    if (opcode == Opcode::SetFlag)
      core.flag(modes.from, modes.to, part.id).set({fires + costs.flagCycles, set});
    else
      core.chip.crossSet(core, modes.scope, part.id, {fires + costs.crossFlagCycles, set});
    return true;
  }

  Flag &flag = opcode == Opcode::WaitFlag ? core.flag(modes.from, modes.to, part.id)
                                          : core.crossFlag(modes.scope, part.id);
  std::optional<Token> token = flag.take(*this);
  if (!token)
    return false;
  waitUntil(*token, opcode == Opcode::WaitFlag ? Stall::Flag : Stall::CrossFlag, part);
  tell({TimingEvent::Kind::Wait, freeAt, freeAt, token->by}, freeBy, part);
  return true;
}

bool PipeModule::useMutex(const TimedInstruction &part) {
  CoreModule::Mutex &mutex =
      core.mutexes[std::min<uint64_t>(part.id, core.chip.target.sync.mutexIds)];
  if (part.instruction->opcode == Opcode::ReleaseBuffer) {
    if (part.turn != 0) {
      mutex.releaser = pipe;
      EventId release = tell({TimingEvent::Kind::Set, endTime(), endTime()}, end().by, part);
      mutex.turns.release(part.turn, {endTime() + costs.flagCycles, release});
    }
    return true;
  }
  std::optional<Token> granted = mutex.turns.acquire(part.turn, *this);
  if (granted && mutex.releaser != pipe) {
    waitUntil(*granted, Stall::Mutex, part);
    tell({TimingEvent::Kind::Wait, freeAt, freeAt, granted->by}, freeBy, part);
  }
  return granted.has_value();
}

bool PipeModule::reachKernelTime() {
  sc_core::sc_time due = toTime(freeAt);
  const sc_core::sc_time &current = sc_core::sc_time_stamp();
  if (due <= current)
    return true;
  wakeUp.notify(due - current);
  return false;
}

Cycles PipeModule::request(uint64_t address, uint64_t rowBytes, bool isWrite) {
  core.payload.set_command(isWrite ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
  core.payload.set_address(address);
  core.payload.set_data_length(rowBytes);
  sc_core::sc_time delay;
  core.l2->b_transport(core.payload, delay);
  return now() + toCycles(delay);
}

void PipeModule::record(const TimedInstruction &part, Cycles start, Cycles end) {
  freeBy = tell({TimingEvent::Kind::Work, start, end, issuedBy}, freeBy, part);
  if (end >= doneAt)
    doneBy = freeBy;
  // Instructions overlap in a pipe. Each counts from the end of the one before.
  start = std::max(start, doneAt);
  doneAt = std::max(start, end);
  totals.busy += doneAt - start;
  totals.work += part.work;
  totals.instructions += part.isFirstOnPipe;
  if (part.kind == TimedInstruction::Kind::Read)
    totals.readBytes += part.gm.bytes();
  else if (part.kind == TimedInstruction::Kind::Write)
    totals.writtenBytes += part.gm.bytes();
}

} // namespace foothill
