#pragma once

#include "simulator/checker/Findings.h"

#include <deque>

namespace foothill::checker {

/// The buffer mutexes of a core. Each passes from pipe to pipe in program order, so a get is given
/// its turn when it is issued.
class Mutexes {
public:
  Mutexes(bool check, Findings &findings) : check(check), findings(findings) {}

  /// Takes a GetBuffer or a ReleaseBuffer in program order, and returns its Issued::turn.
  uint64_t issue(const Site &site, int64_t id);
  bool isFree(int64_t id, uint64_t turn) { return find(id).released >= turn; }
  /// Joins what the get then knows into a clock.
  void get(const Site &site, int64_t id, Clock &into);
  void release(const Site &site, int64_t id, uint64_t turn, const Clock *clock);
  /// The last get that has passed.
  const Site &holder(int64_t id) { return find(id).holder; }

  /// Reports the mutexes that are still held, and frees them.
  void finishBlock();
  void visit(const ClockVisitor &visitor) const;

private:
  struct Mutex {
    std::deque<Site> open; ///< The gets whose releases have yet to be issued.
    uint64_t closed = 0;   ///< The releases that have been issued.
    uint64_t released = 0; ///< Those that have passed.
    Site holder;
    Pipe releaser = Pipe::All;
    Clock clock;
  };

  /// All ids out of range share one more mutex.
  Mutex &find(int64_t id) { return mutexes[std::min<uint64_t>(id, findings.target.sync.mutexIds)]; }
  void checkName(const Site &site, int64_t id);
  void checkPairing(const Site &site, int64_t id, const Mutex &mutex);

  bool check;
  Findings &findings;
  std::map<uint64_t, Mutex> mutexes;
};

/// As in "`foothill.rls_buf MTE2`".
std::string mutexOpText(Opcode opcode, Pipe pipe);

} // namespace foothill::checker
