#pragma once

#include "simulator/checker/GlobalHistory.h"
#include "simulator/execute/Core.h"

namespace foothill::execute {

/// The ticket locks of a launch, which then runs on one thread. Each is a chain of releases.
class Locks {
public:
  /// `history` is null if the checker is off. The chains below `firstChain` are others'.
  Locks(Run &run, GlobalHistory *history, unsigned firstChain)
      : run(run), history(history), firstChain(firstChain) {}

  /// The ticket that the lock of a Lock or an Unlock now admits.
  int64_t ticketOf(const Operation &operation) { return find(operation).ticket; }
  /// What the next holder will know.
  const Clock &clockOf(const Operation &operation) { return find(operation).clock; }
  void unlock(const Operation &operation, const Clock &clock);

private:
  struct Lock {
    unsigned chain = 0;
    uint64_t generation = 0;
    int64_t ticket = 0;
    std::byte *data = nullptr;
    Clock clock;
  };

  Lock &find(const Operation &operation);

  Run &run;
  GlobalHistory *history;
  unsigned firstChain;
  std::map<uint64_t, Lock> locks;
};

} // namespace foothill::execute
