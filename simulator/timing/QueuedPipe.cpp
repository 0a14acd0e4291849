#include "simulator/timing/QueuedPipe.h"

#include "models/CostParameters.h"
#include "simulator/timing/Chip.h"

#include <utility>

namespace foothill {
namespace {

using Kind = TimedInstruction::Kind;

/// How much of a transfer goes to L2 as one event: about what an engine keeps in flight.
constexpr uint64_t burstBytes = 32 * 1024;
constexpr uint64_t burstRows = 128;

} // namespace

QueuedPipe::QueuedPipe(const sc_core::sc_module_name &name, CoreModule &core, Pipe pipe)
    : PipeModule(name, core, pipe) {}

std::optional<Token> QueuedPipe::roomAt(PipeModule &issuer) {
  if (waiting < costs.queueDepth)
    return tail < queue.size() ? Token{queue[tail].time, queue[tail].by} : Token{};
  forRoom.set(issuer);
  return std::nullopt;
}

void QueuedPipe::push(const TimedInstruction &part, Token issued, EventId issue) {
  if (queue.empty())
    queue.reserve(costs.queueDepth);
  Entry &entry = tail == queue.size() ? queue.emplace_back() : queue[tail];
  entry.part = part;
  entry.time = issued.time;
  entry.by = issued.by;
  entry.issue = issue;
  entry.unitFlag = nullptr;
  if (part.usesUnitFlag()) {
    entry.unitFlag = &core.unitFlags[part.id];
    entry.turn = entry.unitFlag->issued++;
  }
  tail = tail + 1 == costs.queueDepth ? 0 : tail + 1;
  ++waiting;
  if (std::exchange(isIdle, false))
    wake();
}

bool QueuedPipe::drain(PipeModule &issuer) {
  if (waiting != 0)
    forDrain.set(issuer);
  return waiting == 0;
}

void QueuedPipe::advance() {
  while (waiting != 0) {
    if (!execute(queue[head]))
      return;
    hasBegun = false;
    head = head + 1 == costs.queueDepth ? 0 : head + 1;
    --waiting;
    forRoom.wake();
  }
  isIdle = true;
  forDrain.wake();
}

bool QueuedPipe::begin(Entry &entry) {
  const TimedInstruction &part = entry.part;
  if (UnitFlag *flag = entry.unitFlag) {
    if (flag->finished != entry.turn) {
      flag->waiter.set(*this);
      return false;
    }
    waitUntil({std::max(flag->lastStart, flag->lastEnd - part.cycles), flag->lastBy}, Stall::L0,
              part);
  }
  if (part.kind == Kind::LoadL0 || part.kind == Kind::Multiply) {
    std::optional<Token> half = (part.kind == Kind::LoadL0 ? core.l0Free : core.l0Full).take(*this);
    if (!half)
      return false;
    waitUntil(*half, Stall::L0, part);
  }
  // Threads hide one another's latency.
  if (core.chip.target.sync.ordersItself[static_cast<size_t>(pipe)] &&
      !part.instruction->modes.simt)
    waitUntil(end(), Stall::Barrier, part);
  entry.time = freeAt;
  entry.by = freeBy;
  bytesMoved = 0;
  arrival = 0;
  return hasBegun = true;
}

bool QueuedPipe::execute(Entry &entry) {
  const TimedInstruction &part = entry.part;
  issuedBy = entry.issue;
  waitUntil({entry.time, entry.by}, Stall::Issue, part);
  if (part.kind == Kind::Control) {
    if (part.instruction->opcode == Opcode::Barrier)
      waitUntil(end(), Stall::Barrier, part);
    else if (!synchronize(part))
      return false;
    entry.time = freeAt;
    entry.by = freeBy;
    return true;
  }

  if (!hasBegun && !begin(entry))
    return false;
  if (part.kind == Kind::Read || part.kind == Kind::Write) {
    if (!transfer(part))
      return false;
  } else {
    freeAt += part.cycles;
    arrival = freeAt + part.latency;
  }
  record(part, entry.time, arrival);

  if (part.kind == Kind::LoadL0 || part.kind == Kind::Multiply)
    (part.kind == Kind::LoadL0 ? core.l0Full : core.l0Free)
        .set({doneAt + costs.flagCycles, doneBy});
  if (UnitFlag *flag = entry.unitFlag) {
    ++flag->finished;
    flag->lastStart = entry.time;
    flag->lastEnd = freeAt;
    flag->lastBy = freeBy;
    flag->waiter.wake();
  }
  return true;
}

// Requests are answered in order, so a row that misses anywhere goes at the pace of misses.
void QueuedPipe::read(uint64_t address, uint64_t rowBytes, Cycles portCycles, Cycles taken) {
  LineReaders &readers = core.chip.l2.readersOf(address);
  freeAt = readers.join(core.index, freeAt,
                        std::min(rowBytes, L2Contents::pageBytes) / costs.sharedPageRate);
  Cycles requestCycles = burst.requests * costs.hitRequestCycles;
  if (burst.missedRows != 0) {
    Cycles pace =
        core.kind == CoreKind::Cube ? costs.cubeMissRequestCycles : costs.vectorMissRequestCycles;
    Cycles ifAllMissed =
        burst.requests * pace + burst.rows * costs.loadedRowCycles * burst.congestion;
    requestCycles += (ifAllMissed - requestCycles) * burst.missedRows / burst.rows;
  }
  requestCycles *= 1 + readers.others() * costs.sameLineShare;
  freeAt = std::max(freeAt + std::max(portCycles, requestCycles), taken);
  readers.keepBusy(freeAt + burst.latency);
}

bool QueuedPipe::transfer(const TimedInstruction &part) {
  const GmRows &gm = part.gm;
  while (bytesMoved < gm.bytes()) {
    if (!reachKernelTime())
      return false;
    // A burst is a piece of one long row, or some whole rows of the inner loop.
    uint64_t row = bytesMoved / gm.rowBytes, offset = bytesMoved % gm.rowBytes;
    uint64_t inner = row % gm.counts[0], outer = row / gm.counts[0];
    uint64_t length = std::min(gm.rowBytes - offset, burstBytes);
    burst.rows =
        length < gm.rowBytes ? 1 : std::min({gm.counts[0] - inner, burstBytes / length, burstRows});
    burst.stride = gm.strides[0];
    burst.bypass = part.instruction->modes.bypassL2;
    uint64_t address = gm.address + outer * gm.strides[1] + inner * gm.strides[0] + offset;
    Cycles taken = request(address, length, part.kind == Kind::Write);
    uint64_t bytes = burst.rows * length;
    Cycles portCycles = static_cast<double>(part.cycles) * bytes / gm.bytes();
    if (part.kind == Kind::Read)
      read(address, length, portCycles, taken);
    else
      freeAt =
          std::max(freeAt + std::max(portCycles, burst.requests * costs.hitRequestCycles), taken);
    arrival = std::max(arrival, freeAt + burst.latency);
    bytesMoved += bytes;
  }
  return true;
}

} // namespace foothill
