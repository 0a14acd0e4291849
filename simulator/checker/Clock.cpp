#include "simulator/checker/Clock.h"

namespace foothill::checker {

void Clock::learn(unsigned chain, uint64_t generation) {
  if (this->generation(chain) >= generation)
    return;
  std::vector<uint64_t> known = chains ? *chains : std::vector<uint64_t>();
  known.resize(std::max<size_t>(known.size(), chain + 1));
  known[chain] = generation;
  chains = std::make_shared<const std::vector<uint64_t>>(std::move(known));
}

void Clock::joinChains(const Clock &other) {
  if (!other.chains)
    return;
  bool behind = true;
  for (unsigned chain = 0; chains && chain < chains->size(); ++chain)
    behind &= generation(chain) <= other.generation(chain);
  // Sharing the list lets later joins stop at comparing pointers.
  if (behind) {
    chains = other.chains;
    return;
  }
  for (unsigned chain = 0; chain < other.chains->size(); ++chain)
    learn(chain, other.generation(chain));
}

Clock PipeClocks::release(Pipe pipe, Tick tick) {
  state(pipe).lastSync = tick;
  Clock clock = of(pipe);
  clock.advance(laneOf(core, pipe), tick);
  if (pipe == Pipe::S)
    clock.advance(cacheLaneOf(core), lastFlush);
  return clock;
}

void PipeClocks::acquire(Pipe pipe, const Clock &clock, Tick tick) {
  receive(pipe, tick).join(clock);
}

void PipeClocks::barrier(Pipe pipe, Tick tick) {
  if (pipe != Pipe::All) {
    state(pipe).clock.advance(laneOf(core, pipe), tick);
    state(pipe).lastSync = tick;
    return;
  }
  for (unsigned index = 0; index < pipeCount; ++index)
    acquire(Pipe::S, release(static_cast<Pipe>(index), tick), tick);
}

void PipeClocks::flushCache(Tick tick) {
  lastFlush = tick;
  state(Pipe::S).lastSync = tick;
}

void PipeClocks::handshake(Pipe pipe, int64_t begin, int64_t end, Tick tick) {
  for (const UnitFlag &flag : unitFlags)
    if (flag.pipe != pipe && flag.begin < end && begin < flag.end)
      acquire(pipe, flag.clock, tick);
  std::erase_if(unitFlags, [&](const UnitFlag &flag) {
    return flag.pipe == pipe && begin <= flag.begin && flag.end <= end;
  });
  unitFlags.push_back({pipe, begin, end, release(pipe, tick)});
}

void PipeClocks::visit(const ClockVisitor &visitor) const {
  for (const State &each : states)
    visitor(each.clock);
  for (const UnitFlag &flag : unitFlags)
    visitor(flag.clock);
  Clock flushed;
  flushed.advance(cacheLaneOf(core), lastFlush);
  visitor(flushed);
}

} // namespace foothill::checker
