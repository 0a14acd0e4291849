#include "simulator/checker/GlobalBuffers.h"

namespace foothill::checker {

GlobalBuffer &GlobalBuffers::enter(const GlobalMemory::Allocation &allocation, bool defined) {
  auto [entry, isNew] = buffers.try_emplace(allocation.address);
  GlobalBuffer &buffer = entry->second;
  if (isNew) {
    buffer.address = allocation.address;
    buffer.bytes = allocation.bytes;
    buffer.data = allocation.data;
    buffer.readOnly = allocation.readOnly;
    buffer.writable = !restricted;
    if (trackDefined && !defined)
      buffer.shadow.emplace(allocation.address, allocation.bytes);
  }
  return buffer;
}

GlobalBuffer &GlobalBuffers::allocate(uint64_t bytes, bool defined) {
  GlobalBuffer &buffer = enter(memory.allocate(bytes), defined);
  buffer.isUsers = false;
  return buffer;
}

void GlobalBuffers::release(uint64_t address) {
  buffers.erase(address);
  memory.release(address);
}

GlobalBuffer *GlobalBuffers::find(uint64_t address) {
  const GlobalMemory::Allocation *allocation = memory.find(address);
  if (!allocation)
    return nullptr;
  std::lock_guard lock(mutex);
  return &enter(*allocation, allocation->initialized);
}

void GlobalBuffers::restrictWrites(const std::optional<std::vector<uint64_t>> &addresses) {
  restricted = addresses.has_value();
  for (auto &[address, buffer] : buffers)
    buffer.writable = !restricted;
  if (addresses)
    for (uint64_t address : *addresses)
      if (GlobalBuffer *buffer = find(address))
        buffer->writable = true;
}

std::vector<uint64_t> GlobalBuffers::writtenAddresses() const {
  std::vector<uint64_t> addresses;
  for (const auto &[address, buffer] : buffers)
    if (buffer.written)
      addresses.push_back(address);
  return addresses;
}

} // namespace foothill::checker
