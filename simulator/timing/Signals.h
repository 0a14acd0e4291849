// What the pipes and cores of a launch wait for.
#pragma once

#include "simulator/timing/Observer.h"
#include "simulator/timing/Simulation.h"

#include <map>
#include <optional>
#include <vector>

namespace foothill {

class PipeModule;

/// The pipe, if any, that sleeps until some state changes.
class Waiter {
public:
  void set(PipeModule &pipe) { sleeper = &pipe; }
  void wake();

private:
  PipeModule *sleeper = nullptr;
};

/// When a waiting pipe can go on.
struct Token {
  Cycles time = 0;
  EventId by = 0; ///< What set that time, if anyone observes.
};

/// The sets of one flag that no wait has taken yet.
class Flag {
public:
  void set(Token token);
  /// Takes the oldest token. If there is none, the next set wakes `pipe`.
  std::optional<Token> take(PipeModule &pipe);

private:
  std::vector<Token> tokens;
  size_t taken = 0;
  std::vector<Waiter> waiters;
};

/// A cross-core flag. Each time that all its members have set it, it sets its receivers.
class Rendezvous {
public:
  Rendezvous(unsigned members, std::vector<Flag *> receivers)
      : sets(members), receivers(std::move(receivers)) {}

  void arrive(unsigned member, Token token);

private:
  struct Round {
    unsigned arrived = 0;
    Token last;
  };
  std::vector<uint64_t> sets;
  std::map<uint64_t, Round> openRounds;
  std::vector<Flag *> receivers;
};

/// A lock in GM that admits its holders in the order of their tickets.
class TicketLock {
public:
  /// When the lock came to this ticket. If it has not, `pipe` is woken then.
  std::optional<Token> acquire(uint64_t ticket, PipeModule &pipe);
  void release(uint64_t nextTicket, Token token);
  /// Admits the lowest waiting ticket, if any. Timing does not see the values in GM, so this is how
  /// it learns of a lock that started above 0 or that a store has moved on.
  bool admitLowest();

private:
  uint64_t serving = 0;
  Token since;
  std::multimap<uint64_t, Waiter> waiters;
};

/// The uses of one tile of L0C under unit flags. They go in program order, and each follows the
/// last fractal by fractal.
struct UnitFlag {
  uint64_t issued = 0;
  uint64_t finished = 0;
  Cycles lastStart = 0;
  Cycles lastEnd = 0;
  EventId lastBy = 0;
  Waiter waiter;
};

} // namespace foothill
