// The flags between the pipes of a core and between the cores of a block, and their rules.
#pragma once

#include "simulator/checker/Findings.h"

namespace foothill::checker {

/// The sets of a flag that no wait has yet taken, with their clocks if those are kept.
class Tokens {
public:
  size_t size() const { return count; }
  bool empty() const { return count == 0; }
  void push(const Clock *clock);
  /// Takes the oldest, and joins its clock into another.
  void pop(Clock &into);
  void clear();
  void visit(const ClockVisitor &visitor) const;

private:
  size_t count = 0;
  std::vector<Clock> clocks;
};

/// The one-bit flags of a core. One that is misused goes on as a counter, so that the fault is
/// reported once and not again as a deadlock or a race.
class PipeFlags {
public:
  struct Flag {
    Tokens tokens;
    Site lastSet;
    std::vector<const Instruction *> setters; ///< Of the tokens, if someone asks.
    int64_t id = 0;
    bool setLast = false; ///< Whether the last instruction issued on it was a set.
    bool isLegal = false; ///< Whether its pipes and its id are known to be.
    bool misused = false;

    /// Takes a set for a wait, and joins what the wait then knows into a clock.
    void take(Clock &into);
  };

  explicit PipeFlags(Findings &findings) : findings(findings), ids(findings.target.sync.flagIds) {}

  Flag &find(const Modes &modes, int64_t id) {
    const uint16_t position = positions.empty() ? 0 : positions[keyOf(modes, id)];
    return position != 0 ? flags[position - 1] : add(modes, id);
  }
  /// Checks a SetFlag, a WaitFlag or a Barrier in program order.
  void checkIssue(const Site &site, int64_t id);
  /// Clears the flags. With `check`, it first reports those that are still raised.
  void finishBlock(bool check);
  void visit(const ClockVisitor &visitor) const;

private:
  /// All ids out of range share one more flag.
  size_t keyOf(const Modes &modes, int64_t id) const {
    const size_t pair =
        static_cast<size_t>(modes.from) * enumCount<Pipe> + static_cast<size_t>(modes.to);
    return pair * (ids + 1) + std::min<uint64_t>(id, ids);
  }
  Flag &add(const Modes &modes, int64_t id);
  void checkName(const Site &site, int64_t id, Flag &flag);

  Findings &findings;
  uint64_t ids;
  std::vector<uint16_t> positions; ///< In `flags`, plus 1.
  std::vector<Flag> flags;
};

/// The cross-core counters of a block. A set waits for those of the other cores in its scope, and
/// the whole group then counts as one at each receiver.
class CrossFlags {
public:
  CrossFlags(unsigned cubeCores, unsigned cores, bool check, Findings &findings)
      : cubeCores(cubeCores), cores(cores), check(check), findings(findings) {}

  void checkIssue(const Site &site, int64_t id);
  void set(const Site &site, int64_t id, const Clock *clock);
  bool isRaised(const Site &wait, int64_t id) { return !counter(wait, id).arrived.empty(); }
  /// The other core of a paired flag. The block may have no such core.
  unsigned partnerOf(const Site &site, int64_t id) const;
  /// `pipe` is the one that the wait holds.
  void take(const Site &site, int64_t id, Pipe pipe, Clock &into);
  /// The sets of a core that wait for those of its peers.
  Tokens &sent(unsigned core, int64_t id, SyncScope scope) {
    return counter(core, id, scope).sent[static_cast<size_t>(scope)];
  }
  /// Hands a core one set.
  void deliver(unsigned core, int64_t id, const Site &from, const Clock *clock);
  const Site &lastSet(unsigned core, int64_t id) {
    return counter(core, id, SyncScope::AllBlocks).lastSet;
  }

  /// Reports the sets that no wait has taken, and clears them.
  void finishBlock();
  void visit(const ClockVisitor &visitor) const;

private:
  struct Wait {
    Pipe pipe;
    Tick tick;
  };
  struct Counter {
    Tokens arrived;
    std::array<Tokens, enumCount<SyncScope>> sent;
    Site lastSet;
    Site lastSender;
    std::vector<Wait> waits; ///< The most recent.
  };

  Counter &counter(unsigned core, int64_t id, SyncScope scope);
  Counter &counter(const Site &site, int64_t id) {
    return counter(site.core, id, site.instruction->modes.scope);
  }
  /// The counter on which a set arrives.
  Counter &counterAt(unsigned receiver, int64_t id, const Site &from);
  void checkRoom(const Site &site, int64_t id, unsigned receiver, const Clock &clock);

  unsigned cubeCores;
  unsigned cores;
  bool check;
  Findings &findings;
  std::vector<Counter> counters;
};

/// As in "MTE2->V event 0".
std::string flagName(const Modes &modes, int64_t id);

} // namespace foothill::checker
