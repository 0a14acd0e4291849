#include "simulator/execute/Locks.h"

#include "simulator/execute/Support.h"

namespace foothill::execute {

Locks::Lock &Locks::find(const Operation &operation) {
  const View &view = operation.issued().outputs[0];
  const uint64_t address = view.value + view.offset * uint64_t{byteWidth(view.type)};
  auto [entry, isNew] = locks.try_emplace(address);
  Lock &lock = entry->second;
  if (isNew) {
    const GlobalBuffer *buffer = run.buffers.find(address);
    if (!buffer || address - buffer->address + sizeof lock.ticket > buffer->bytes)
      throw InputError("a lock needs 8 bytes of GM",
                       locationOf(run.program, operation.instruction()));
    lock.chain = firstChain + locks.size() - 1;
    lock.data = buffer->data + (address - buffer->address);
    std::memcpy(&lock.ticket, lock.data, sizeof lock.ticket);
  }
  return lock;
}

void Locks::unlock(const Operation &operation, const Clock &clock) {
  Lock &lock = find(operation);
  lock.ticket = operation.id();
  if (run.values || !run.buffers.find(operation.issued().outputs[0].value)->isUsers)
    std::memcpy(lock.data, &lock.ticket, sizeof lock.ticket);
  if (!history)
    return;
  history->addRelease(operation.site.block, lock.chain, ++lock.generation, clock);
  lock.clock.joinChains(clock);
  lock.clock.learn(lock.chain, lock.generation);
}

} // namespace foothill::execute
