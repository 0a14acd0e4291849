#include "simulator/timing/ScalarPipe.h"

#include "models/CostParameters.h"
#include "simulator/timing/Chip.h"

#include <algorithm>

namespace foothill {
namespace {

using Kind = TimedInstruction::Kind;

constexpr uint64_t cacheLines = 512;
constexpr uint64_t noLine = ~uint64_t{0};

} // namespace

ScalarPipe::ScalarPipe(const sc_core::sc_module_name &name, CoreModule &core)
    : PipeModule(name, core, Pipe::S), block(core.slot()) {}

void ScalarPipe::advance() {
  for (;;) {
    if (window.empty() && std::ranges::none_of(core.chip.observers, &TimingObserver::isFull))
      window = core.chip.feed.next(core.index);
    if (window.empty())
      return;
    const TimedInstruction &part = window.front();
    if (!isCharged) {
      waitUntil({core.chip.startOfBlock(block)}, Stall::Launch, part);
      freeBy = issuedBy =
          tell({TimingEvent::Kind::Issue, freeAt, freeAt + part.issueCycles}, freeBy, part);
      freeAt += part.issueCycles;
      totals.busy += part.issueCycles;
      core.chip.lastStartedBlock = std::max(core.chip.lastStartedBlock, block);
    }
    isCharged = !issue(part);
    if (isCharged)
      return;
    window = window.subspan(1);
  }
}

bool ScalarPipe::issue(const TimedInstruction &part) {
  if (part.pipe != Pipe::S) {
    // The checker reports an instruction for a pipe that this core lacks.
    QueuedPipe *queue = core.pipes[static_cast<size_t>(part.pipe)].get();
    if (!queue)
      return true;
    std::optional<Token> room = queue->roomAt(*this);
    if (!room)
      return false;
    waitUntil(*room, Stall::QueueFull, part);
    queue->push(part, {freeAt, freeBy}, issuedBy);
    return true;
  }
  if (part.kind == Kind::Control)
    return control(part);
  Cycles start = freeAt;
  if (part.kind != Kind::Busy && !accessGm(part))
    return false;
  freeAt += part.cycles;
  record(part, start, freeAt);
  return true;
}

bool ScalarPipe::accessGm(const TimedInstruction &part) {
  uint64_t lineBytes = core.chip.target.scalarCacheLineBytes;
  uint64_t line = part.gm.address / lineBytes;
  cachedLines.resize(cacheLines, noLine);
  uint64_t &cached = cachedLines[line % cacheLines];
  if (cached == line)
    return true;
  if (!reachKernelTime())
    return false;
  burst.rows = 1;
  burst.bypass = false;
  freeAt = std::max(freeAt, request(line * lineBytes, lineBytes, part.kind == Kind::Write));
  freeAt += burst.latency;
  cached = line;
  return true;
}

bool ScalarPipe::drainPipes(const TimedInstruction &part) {
  for (const std::unique_ptr<QueuedPipe> &queue : core.pipes) {
    if (!queue)
      continue;
    if (!queue->drain(*this))
      return false;
    waitUntil(queue->end(), Stall::Barrier, part);
  }
  return true;
}

bool ScalarPipe::control(const TimedInstruction &part) {
  switch (part.instruction->opcode) {
  case Opcode::Return:
    if (!drainPipes(part))
      return false;
    freeBy = tell({TimingEvent::Kind::EndBlock, freeAt, freeAt}, freeBy, part);
    block += core.chip.launch.slots;
    if (block < core.chip.launch.blocks)
      waitUntil({freeAt + costs.nextBlockCycles, freeBy}, Stall::Launch, part);
    cachedLines.clear();
    return true;
  case Opcode::Barrier:
    return part.instruction->modes.from != Pipe::All || drainPipes(part);
  case Opcode::FlushCache:
    waitUntil({freeAt + costs.writeLatency, freeBy}, Stall::Memory, part);
    cachedLines.clear();
    return true;
  case Opcode::Lock: {
    std::optional<Token> granted = core.chip.locks[part.gm.address].acquire(part.id, *this);
    if (!granted)
      return false;
    waitUntil(*granted, Stall::Lock, part);
    waitUntil({freeAt + costs.hitLatency, freeBy}, Stall::Lock, part);
    return true;
  }
  case Opcode::Unlock:
    if (!drainPipes(part))
      return false;
    waitUntil({freeAt + costs.writeLatency, freeBy}, Stall::Memory, part);
    core.chip.locks[part.gm.address].release(part.id, end());
    return true;
  default:
    return synchronize(part);
  }
}

} // namespace foothill
