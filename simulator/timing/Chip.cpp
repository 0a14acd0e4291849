#include "simulator/timing/Chip.h"

#include "models/CostParameters.h"

namespace foothill {

CoreModule::CoreModule(const sc_core::sc_module_name &name, Chip &chip, unsigned index)
    : sc_module(name), chip(chip), index(index), kind(chip.launch.kindOf(index)) {
  l2(chip.l2);
  payload.set_extension(new Burst); // The payload deletes it.
  l0Free.set({});
  l0Free.set({});
  scalar = std::make_unique<ScalarPipe>("S", *this);
  for (Pipe pipe : {Pipe::V, Pipe::M, Pipe::MTE1, Pipe::MTE2, Pipe::MTE3, Pipe::FIX})
    if (chip.target.hasPipe(kind, pipe))
      pipes[static_cast<size_t>(pipe)] =
          std::make_unique<QueuedPipe>(std::string(nameOf(pipe)).c_str(), *this, pipe);
}

unsigned CoreModule::slot() const { return index / chip.launch.coresPerSlot(); }

unsigned CoreModule::indexInKind() const { return chip.launch.indexInKind(index); }

Flag &CoreModule::flag(Pipe from, Pipe to, uint64_t id) {
  const uint64_t key = (id * enumCount<Pipe> + static_cast<size_t>(from)) * enumCount<Pipe> +
                       static_cast<size_t>(to);
  auto &[recentKey, recent] = recentFlags[(key * 0x9e3779b97f4a7c15 >> 59) % recentFlags.size()];
  if (!recent || recentKey != key)
    recent = &flags[recentKey = key];
  return *recent;
}

Flag &CoreModule::crossFlag(SyncScope scope, uint64_t id) {
  return flag(Pipe::All, Pipe::All, chip.target.sync.crossCounter(scope, kind, id));
}

Chip::Chip(const sc_core::sc_module_name &name, const Target &target, const LaunchShape &launch,
           TimingFeed &feed, L2Contents &contents, TimingObservers observers)
    : sc_module(name), target(target), launch(launch), feed(feed), observers(observers),
      memory("memory", target), l2("l2", target, contents), firstStart(target.costs->launchCycles),
      blockInterval(launch.cubeCoresPerSlot() != 0 ? target.costs->cubeBlockCycles
                                                   : target.costs->vectorBlockCycles) {
  l2.memory(memory);
  for (unsigned index = 0; index < launch.cores(); ++index)
    cores.push_back(
        std::make_unique<CoreModule>(("core" + std::to_string(index)).c_str(), *this, index));
}

void Chip::crossSet(const CoreModule &from, SyncScope scope, uint64_t id, Token token) {
  if (scope == SyncScope::Pair) {
    const unsigned ids = target.sync.crossFlagIds, count = launch.coresPerSlot();
    const unsigned first = from.slot() * count, partner = 1 + id / ids % 2;
    if (from.kind == CoreKind::Cube && partner < count)
      cores[first + partner]->crossFlag(scope, id).set(token);
    else if (from.kind == CoreKind::Vector && launch.cubeCoresPerSlot() != 0)
      cores[first]->crossFlag(scope, id % ids + uint64_t{from.index - first - 1} * ids).set(token);
    return;
  }
  bool isGlobal = scope == SyncScope::AllBlocks;
  unsigned members = launch.coresPerSlot(from.kind) * (isGlobal ? launch.slots : 1);
  std::tuple key(scope, from.kind, isGlobal ? 0 : from.slot(), id % target.sync.crossFlagIds);
  auto found = rendezvous.find(key);
  if (found == rendezvous.end()) {
    std::vector<Flag *> receivers;
    for (const std::unique_ptr<CoreModule> &core : cores)
      if ((isGlobal || core->slot() == from.slot()) &&
          (core->kind == from.kind) == (scope != SyncScope::Block))
        receivers.push_back(&core->crossFlag(scope, id));
    found = rendezvous.try_emplace(key, members, std::move(receivers)).first;
  }
  found->second.arrive(from.indexInKind() % members, token);
}

} // namespace foothill
