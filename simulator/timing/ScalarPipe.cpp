#include "simulator/timing/ScalarPipe.h"

#include "models/CostParameters.h"
#include "simulator/timing/Chip.h"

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
    if (window.empty())
      window = core.chip.feed.next(core.index);
    if (window.empty())
      return;
    const TimedInstruction &part = window.front();
    if (!isCharged) {
      freeAt = std::max(freeAt, core.chip.startOfBlock(block)) + part.issueCycles;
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
    std::optional<Cycles> room = queue->roomAt(*this);
    if (!room)
      return false;
    freeAt = std::max(freeAt, *room);
    queue->push(part, freeAt);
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

bool ScalarPipe::drainPipes() {
  for (const std::unique_ptr<QueuedPipe> &queue : core.pipes) {
    if (!queue)
      continue;
    if (!queue->drain(*this))
      return false;
    freeAt = std::max(freeAt, queue->endTime());
  }
  return true;
}

bool ScalarPipe::control(const TimedInstruction &part) {
  switch (part.instruction->opcode) {
  case Opcode::Return:
    if (!drainPipes())
      return false;
    block += core.chip.launch.slots;
    if (block < core.chip.launch.blocks)
      freeAt += costs.nextBlockCycles;
    cachedLines.clear();
    return true;
  case Opcode::Barrier:
    return part.instruction->modes.from != Pipe::All || drainPipes();
  case Opcode::FlushCache:
    freeAt += costs.writeLatency;
    cachedLines.clear();
    return true;
  case Opcode::Lock: {
    std::optional<Cycles> granted = core.chip.locks[part.gm.address].acquire(part.id, *this);
    if (granted)
      freeAt = std::max(freeAt, *granted) + costs.hitLatency;
    return granted.has_value();
  }
  case Opcode::Unlock:
    if (!drainPipes())
      return false;
    freeAt += costs.writeLatency;
    core.chip.locks[part.gm.address].release(part.id, freeAt);
    return true;
  default:
    return synchronize(part);
  }
}

} // namespace foothill
