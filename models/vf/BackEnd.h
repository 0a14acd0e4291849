#pragma once

#include "models/vf/VectorFunction.h"

#include <array>
#include <deque>
#include <limits>
#include <queue>

namespace foothill::vf {

using Cycle = int64_t;

/// The out-of-order part of the vector core, stepped cycle by cycle: renaming, the queues, two
/// execution units and the ports to UB.
class BackEnd {
public:
  explicit BackEnd(const Parameters &parameters, Cycle start);

  /// Takes an instruction or a barrier in this cycle, unless a queue or a register pool is full.
  /// `offset` is that of its address, if it has one.
  bool dispatch(const Node &node, uint64_t offset);
  /// Issues what is ready, and moves to the next cycle.
  void step();
  bool isEmpty() const { return waiting == 0 && barriers.empty(); }

  Cycle now() const { return clock; }
  Cycle lastResult() const { return finish; }

private:
  static constexpr Cycle never = std::numeric_limits<Cycle>::max();
  using Id = uint32_t;
  static constexpr Id none = ~Id{0};

  /// Free entries of some resource, and when others come back.
  class Pool {
  public:
    explicit Pool(int size) : free(size) {}
    bool has(Cycle now);
    void take() { --free; }
    void giveBack(Cycle time) { returns.push(time); }
    bool expectsReturns() const { return !returns.empty(); }

  private:
    int free;
    std::priority_queue<Cycle, std::vector<Cycle>, std::greater<>> returns;
  };

  /// A physical register.
  struct Value {
    const Node *producer = nullptr;
    Cycle issued = never;
    Cycle freeAt = 0;
    unsigned holders = 1; ///< Its name, its producer and the readers that have not issued.
    std::vector<Id> consumers;
  };

  struct Entry {
    const Node *node = nullptr;
    uint64_t barriersBefore = 0; ///< Up to the last that holds it.
    uint64_t epoch = 0;          ///< All barriers before it.
    uint64_t offset = 0;
    Id result = none;
    std::array<Id, Node::maxSources> sources{};
    unsigned sourceCount = 0;
    unsigned unissuedSources = 0;
    Cycle readyAt = 0;
  };

  struct Unit {
    std::deque<Id> queue;
    std::array<Cycle, enumCount<Port>> portFreeAt{};
    std::array<Cycle, enumCount<Port>> plannedFreeAt{}; ///< Counting what is queued.
    Cycle plannedIssue = 0;
    /// Bit i is set if a vector, or a predicate, is written i cycles from now.
    std::array<uint64_t, 2> writeBacks{};
  };

  struct Barrier {
    const Node *node;
    Cycle dispatched;
  };

  bool isReady(const Entry &entry) const {
    return entry.unissuedSources == 0 && entry.readyAt <= clock;
  }
  static bool shareBank(const Entry &a, const Entry &b);
  int forwarding(const Node &producer, const Node &consumer) const;
  Id &valueOf(Name name);
  void drop(Id value, Cycle time);
  void issue(Id id);
  void releaseBarriers();
  void issueAccesses();
  void steer();
  void issueFrom(Unit &unit);

  const Parameters &parameters;
  Cycle clock;
  Cycle finish;
  size_t waiting = 0;
  std::vector<Entry> entries;
  std::vector<Id> spareEntries;
  std::vector<Value> values;
  std::vector<Id> spareValues;
  std::array<std::vector<Id>, 2> names; ///< Vectors, then predicates.
  std::array<Pool, 2> registers;
  Pool sharedSlots;
  std::vector<Id> computing; ///< In the shared queue, oldest first.
  std::deque<Id> loads;
  std::deque<Id> stores;
  std::array<Unit, 2> units;
  Cycle loadPortFreeAt = 0;
  Cycle storePortFreeAt = 0;
  std::deque<Barrier> barriers; ///< Those not yet released.
  uint64_t released = 0;
  Cycle nextBarrierStart = 0;
  std::array<uint64_t, 2> lastHolder{}; ///< For loads and stores: the barriers up to their last.
  std::array<Cycle, 2> accessesDone{};  ///< Of the loads and the stores that have issued.
};

} // namespace foothill::vf
