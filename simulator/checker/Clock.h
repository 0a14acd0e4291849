// Happens-before, as vector clocks over the pipes of a block's cores.
#pragma once

#include "models/Target.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>

namespace foothill::checker {

/// The position of an instruction among those that its core has issued in this block, from 1.
using Tick = uint32_t;

inline constexpr unsigned maxBlockCores = 3;

/// A sequence of accesses that finish in step: those of one pipe of one core, or the write-backs
/// of that core's scalar cache.
using Lane = uint8_t;
inline constexpr unsigned lanesPerCore = pipeCount + 1;
constexpr Lane laneOf(unsigned core, Pipe pipe) {
  return core * lanesPerCore + static_cast<unsigned>(pipe);
}
constexpr Lane cacheLaneOf(unsigned core) { return core * lanesPerCore + pipeCount; }

/// Whether a pipe's instructions follow one another with no barrier. The only instruction on M is
/// a library routine, which adds the barriers that it needs.
inline bool ordersItself(const SyncRules &rules, Pipe pipe) {
  return pipe == Pipe::M || rules.ordersItself[static_cast<size_t>(pipe)];
}

/// What is known to have finished. Within the block it is a tick for each lane. Other blocks are
/// known only through chains: a chain is an all-block flag or a lock, its releases count from 1,
/// and to know one is to know all before it. So a clock does not grow with the number of blocks.
class Clock {
public:
  Tick operator[](Lane lane) const { return ticks[lane]; }
  bool covers(Lane lane, Tick tick) const { return ticks[lane] >= tick; }
  void advance(Lane lane, Tick tick) { ticks[lane] = std::max(ticks[lane], tick); }

  void join(const Clock &other) {
    for (size_t lane = 0; lane < ticks.size(); ++lane)
      ticks[lane] = std::max(ticks[lane], other.ticks[lane]);
    if (other.chains && other.chains != chains)
      joinChains(other);
  }

  bool knowsOtherBlocks() const { return chains != nullptr; }
  uint64_t generation(unsigned chain) const {
    return chains && chain < chains->size() ? (*chains)[chain] : 0;
  }
  void learn(unsigned chain, uint64_t generation);
  void joinChains(const Clock &other);

private:
  std::array<Tick, maxBlockCores * lanesPerCore> ticks{};
  std::shared_ptr<const std::vector<uint64_t>> chains;
};

using ClockVisitor = std::function<void(const Clock &)>;

/// For each pipe of one core, what has finished before its next instruction starts.
class PipeClocks {
public:
  explicit PipeClocks(unsigned core = 0) : core(core) {}

  const Clock &of(Pipe pipe) const { return state(pipe).clock; }
  /// Accesses of a pipe after this tick are all ordered alike against everything else.
  Tick lastSync(Pipe pipe) const { return state(pipe).lastSync; }

  /// The scalar unit issues every instruction, so a pipe knows what it knew at the time. That
  /// leaves out its own accesses to memory.
  void inherit(Pipe pipe, const Clock &issuer, Tick issuerSync, Tick tick) {
    if (issuerSync > state(pipe).inherited) {
      state(pipe).inherited = issuerSync;
      acquire(pipe, issuer, tick - 1);
    }
  }

  /// What the receiver of a flag from this pipe will know.
  Clock release(Pipe pipe, Tick tick);
  void acquire(Pipe pipe, const Clock &clock, Tick tick);
  /// The clock into which a wait on this pipe joins that of its set.
  Clock &receive(Pipe pipe, Tick tick) {
    state(pipe).lastSync = tick;
    return state(pipe).clock;
  }
  void barrier(Pipe pipe, Tick tick);
  void flushCache(Tick tick);
  /// The unit flags of some bytes of L0C: an instruction on M or FIX follows the last one of the
  /// other pipe that used them.
  void handshake(Pipe pipe, int64_t begin, int64_t end, Tick tick);

  void visit(const ClockVisitor &visitor) const;

private:
  struct State {
    Clock clock;
    Tick lastSync = 0;
    Tick inherited = 0;
  };
  struct UnitFlag {
    Pipe pipe;
    int64_t begin;
    int64_t end;
    Clock clock;
  };

  State &state(Pipe pipe) { return states[static_cast<size_t>(pipe)]; }
  const State &state(Pipe pipe) const { return states[static_cast<size_t>(pipe)]; }

  unsigned core;
  Tick lastFlush = 0;
  std::array<State, pipeCount> states;
  std::vector<UnitFlag> unitFlags;
};

} // namespace foothill::checker
