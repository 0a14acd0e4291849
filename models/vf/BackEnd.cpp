#include "models/vf/BackEnd.h"

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <utility>

namespace foothill::vf {
namespace {

constexpr int leastForwarding = 2;

template <typename T>
uint32_t recycle(std::vector<T> &items, std::vector<uint32_t> &spare) {
  if (spare.empty()) {
    items.emplace_back();
    return items.size() - 1;
  }
  uint32_t id = spare.back();
  spare.pop_back();
  return id;
}

size_t indexOf(Port port) { return static_cast<size_t>(port); }

} // namespace

bool BackEnd::Pool::has(Cycle now) {
  for (; !returns.empty() && returns.top() <= now; returns.pop())
    ++free;
  return free > 0;
}

BackEnd::BackEnd(const Parameters &parameters, Cycle start)
    : parameters(parameters), clock(start), finish(start),
      registers{Pool(parameters.vectorRegisters), Pool(parameters.predicateRegisters)},
      sharedSlots(parameters.sharedQueue) {}

int BackEnd::forwarding(const Node &producer, const Node &consumer) const {
  Port from = producer.timing.port, to = consumer.timing.port;
  int saved = parameters.bypassCycles;
  if (to == Port::Store)
    saved = from == Port::Load ? 1 : parameters.storeBypassCycles;
  else if (from >= Port::Slow || to == Port::Slow)
    saved = parameters.slowBypassCycles;
  return std::max(leastForwarding, producer.timing.latency - saved);
}

BackEnd::Id &BackEnd::valueOf(Name name) {
  std::vector<Id> &table = names[name.isPredicate];
  if (name.index >= table.size())
    table.resize(name.index + 1, none);
  return table[name.index];
}

void BackEnd::drop(Id id, Cycle time) {
  Value &value = values[id];
  value.freeAt = std::max(value.freeAt, time);
  if (--value.holders != 0)
    return;
  registers[value.producer->result->isPredicate].giveBack(value.freeAt);
  spareValues.push_back(id);
}

bool BackEnd::dispatch(const Node &node, uint64_t offset) {
  if (node.kind == Node::Kind::Barrier) {
    barriers.push_back({&node, clock});
    if (node.later.loads)
      lastHolder[0] = released + barriers.size();
    if (node.later.stores)
      lastHolder[1] = released + barriers.size();
    return true;
  }

  Port port = node.timing.port;
  if (port == Port::Load ? loads.size() >= parameters.loadQueue : !sharedSlots.has(clock))
    return false;
  if (node.result) {
    Pool &pool = registers[node.result->isPredicate];
    if (!pool.has(clock)) {
      if (waiting == 0 && !pool.expectsReturns())
        throw std::length_error(
            "the function names more values than there are physical registers; reuse "
            "names, or write its spills out");
      return false;
    }
    pool.take();
  }

  Id id = recycle(entries, spareEntries);
  Entry &entry = entries[id] = {&node, lastHolder[port == Port::Store], released + barriers.size()};
  entry.offset = offset;
  entry.readyAt = clock + parameters.dispatchCycles;
  for (Name name : node.sources) {
    Id source = valueOf(name);
    if (source == none)
      continue;
    Value &value = values[source];
    ++value.holders;
    entry.sources[entry.sourceCount++] = source;
    if (value.issued == never) {
      ++entry.unissuedSources;
      value.consumers.push_back(id);
    } else {
      entry.readyAt = std::max(entry.readyAt, value.issued + forwarding(*value.producer, node));
    }
  }
  if (node.result) {
    entry.result = recycle(values, spareValues);
    Value &value = values[entry.result];
    value.producer = &node;
    value.issued = never;
    value.holders = 2;
    if (Id old = std::exchange(valueOf(*node.result), entry.result); old != none)
      drop(old, clock + 1);
  }

  ++waiting;
  if (port == Port::Load) {
    loads.push_back(id);
    return true;
  }
  sharedSlots.take();
  if (port == Port::Store)
    stores.push_back(id);
  else
    computing.push_back(id);
  return true;
}

void BackEnd::issue(Id id) {
  const Entry &entry = entries[id];
  Cycle done = clock + entry.node->timing.latency;
  finish = std::max(finish, done);
  for (unsigned i = 0; i < entry.sourceCount; ++i)
    drop(entry.sources[i], clock + parameters.registerReleaseCycles);
  if (entry.result != none) {
    Value &value = values[entry.result];
    value.issued = clock;
    for (Id waiter : value.consumers) {
      Entry &consumer = entries[waiter];
      --consumer.unissuedSources;
      consumer.readyAt =
          std::max(consumer.readyAt, clock + forwarding(*entry.node, *consumer.node));
    }
    value.consumers.clear();
    drop(entry.result, done);
  }
  spareEntries.push_back(id);
  --waiting;
}

void BackEnd::releaseBarriers() {
  if (barriers.empty())
    return;
  const auto &[node, dispatched] = barriers.front();
  Cycle start = std::max(dispatched, nextBarrierStart);
  auto isClear = [&](const std::deque<Id> &queue, Cycle done, int least) {
    return (queue.empty() || entries[queue.front()].epoch > released) &&
           clock >= std::max(start + least, done + parameters.barrierWakeCycles);
  };
  if ((node->earlier.loads && !isClear(loads, accessesDone[0], parameters.loadBarrierCycles)) ||
      (node->earlier.stores && !isClear(stores, accessesDone[1], parameters.storeBarrierCycles)))
    return;
  barriers.pop_front();
  ++released;
  nextBarrierStart = clock + parameters.barrierGapCycles;
  finish = std::max(finish, clock);
}

bool BackEnd::shareBank(const Entry &a, const Entry &b) {
  const std::optional<Address> &first = a.node->address, &second = b.node->address;
  // Where different buffers lie is not known, so they are taken to be well placed.
  if (!first || !second || first->buffer != second->buffer)
    return false;
  bool isOneRead = a.offset == b.offset && b.node->timing.port == Port::Load;
  // A register spans one of the two banks in every group.
  return !isOneRead && (a.offset / registerBytes - b.offset / registerBytes) % 2 == 0;
}

/// Two loads can go in a cycle, or a load and a store. Loads go in order, and so do stores.
void BackEnd::issueAccesses() {
  const Entry *other = nullptr;
  auto tryIssue = [&](std::deque<Id> &queue, Cycle &freeAt, Cycle &done) {
    if (queue.empty() || freeAt > clock)
      return false;
    const Entry &entry = entries[queue.front()];
    if (!isReady(entry) || entry.barriersBefore > released || (other && shareBank(*other, entry)))
      return false;
    const InstructionTiming &timing = entry.node->timing;
    if (timing.interval > 1)
      freeAt = clock + timing.interval;
    if (entry.epoch <= released)
      done = std::max(done, clock + timing.latency);
    other = &entry;
    issue(queue.front());
    queue.pop_front();
    return true;
  };
  auto tryLoad = [&] { return tryIssue(loads, loadPortFreeAt, accessesDone[0]); };
  bool loaded = tryLoad();
  if (loaded && tryLoad())
    return;
  if (tryIssue(stores, storePortFreeAt, accessesDone[1]))
    sharedSlots.giveBack(clock + 1);
}

/// Moves the oldest ready instructions to the units' queues, one to each, where they start soonest.
void BackEnd::steer() {
  std::array<bool, 2> isOpen;
  for (size_t u = 0; u < units.size(); ++u)
    isOpen[u] =
        units[u].queue.size() + std::popcount(units[u].writeBacks[0] >> 1) < parameters.inFlight;
  for (size_t i = 0; i < computing.size() && (isOpen[0] || isOpen[1]); ++i) {
    const Entry &entry = entries[computing[i]];
    if (!isReady(entry))
      continue;
    const InstructionTiming &timing = entry.node->timing;
    auto startOn = [&](size_t u) {
      if (!isOpen[u] || (u != 0 && timing.port == Port::Cross))
        return never;
      return std::max({clock, units[u].plannedIssue, units[u].plannedFreeAt[indexOf(timing.port)]});
    };
    // A tie leaves the first unit free for what only it can do.
    size_t chosen = startOn(0) < startOn(1) ? 0 : 1;
    Cycle start = startOn(chosen);
    if (start > clock + parameters.steerAheadCycles)
      continue;
    Unit &unit = units[chosen];
    unit.plannedIssue = start + 1;
    unit.plannedFreeAt[indexOf(timing.port)] = start + timing.interval;
    unit.queue.push_back(computing[i]);
    isOpen[chosen] = false;
    computing.erase(computing.begin() + i--);
    sharedSlots.giveBack(clock + 1);
  }
}

void BackEnd::issueFrom(Unit &unit) {
  if (unit.queue.empty())
    return;
  const Node &node = *entries[unit.queue.front()].node;
  Cycle &portFreeAt = unit.portFreeAt[indexOf(node.timing.port)];
  uint64_t &writeBacks = unit.writeBacks[node.result && node.result->isPredicate];
  uint64_t slot = uint64_t{1} << node.timing.latency;
  if (portFreeAt > clock || (writeBacks & slot) != 0)
    return;
  portFreeAt = clock + node.timing.interval;
  writeBacks |= slot;
  issue(unit.queue.front());
  unit.queue.pop_front();
}

void BackEnd::step() {
  releaseBarriers();
  issueAccesses();
  steer();
  for (Unit &unit : units) {
    issueFrom(unit);
    for (uint64_t &writeBacks : unit.writeBacks)
      writeBacks >>= 1;
  }
  ++clock;
}

} // namespace foothill::vf
