// The module tree of one launch: only the cores that it uses, and the memory that they share.
#pragma once

#include "simulator/timing/ChipTiming.h"
#include "simulator/timing/QueuedPipe.h"
#include "simulator/timing/ScalarPipe.h"

#include <unordered_map>

namespace foothill {

class Chip;

class CoreModule : public sc_core::sc_module {
public:
  CoreModule(const sc_core::sc_module_name &name, Chip &chip, unsigned index);

  unsigned slot() const;
  unsigned indexInKind() const;
  Flag &flag(Pipe from, Pipe to, uint64_t id);
  Flag &crossFlag(SyncScope scope, uint64_t id);

  Chip &chip;
  const unsigned index; ///< As LaunchShape counts.
  const CoreKind kind;
  sc_core::sc_port<Transport> l2{"l2"};
  tlm::tlm_generic_payload payload; ///< Carries a Burst.
  Flag l0Free;                      ///< Halves of L0A and L0B.
  Flag l0Full;
  std::map<uint64_t, UnitFlag> unitFlags; ///< By address in L0C.
  struct Mutex {
    TicketLock turns;
    Pipe releaser = Pipe::All; ///< Does not wait for its own release.
  };
  std::map<uint64_t, Mutex> mutexes;
  std::unique_ptr<ScalarPipe> scalar;
  std::array<std::unique_ptr<QueuedPipe>, pipeCount> pipes; ///< Null for those that it lacks.

private:
  std::unordered_map<uint64_t, Flag> flags;
  /// The flags that were last used, by a hash of their keys.
  std::array<std::pair<uint64_t, Flag *>, 32> recentFlags{};
};

class Chip : public sc_core::sc_module {
public:
  Chip(const sc_core::sc_module_name &name, const Target &target, const LaunchShape &launch,
       TimingFeed &feed, L2Contents &contents, TimingObservers observers);

  /// The earliest that the scheduler can start a block.
  Cycles startOfBlock(unsigned block) const { return firstStart + block * blockInterval; }
  void crossSet(const CoreModule &from, SyncScope scope, uint64_t id, Token token);

  const Target &target;
  const LaunchShape &launch;
  TimingFeed &feed;
  const TimingObservers observers;
  EventId events = 0;
  unsigned lastStartedBlock = 0; ///< An error may stop a launch early.
  MainMemory memory;
  L2Cache l2;
  std::map<uint64_t, TicketLock> locks; ///< By address.
  std::vector<std::unique_ptr<CoreModule>> cores;

private:
  Cycles firstStart;
  Cycles blockInterval;
  /// By scope, the kind and slot of the cores that set it, and id.
  std::map<std::tuple<SyncScope, CoreKind, unsigned, uint64_t>, Rendezvous> rendezvous;
};

} // namespace foothill
