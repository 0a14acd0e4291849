#include "simulator/functional/GlobalMemory.h"

#include "models/Error.h"

#include <sys/mman.h>

namespace foothill {
namespace {

/// No chip has this much, and what is larger is surely a wrong size.
constexpr uint64_t largestAllocation = uint64_t{1} << 38;
/// Buffers start on multiples of this, with at least as much between them.
constexpr uint64_t spacing = uint64_t{1} << 21;
/// From this size on, fresh pages from the system are cheaper than clearing memory.
constexpr uint64_t smallestMapping = uint64_t{1} << 16;

} // namespace

std::shared_ptr<std::byte[]> allocateZeroed(uint64_t bytes) {
  if (bytes < smallestMapping)
    return std::shared_ptr<std::byte[]>(new std::byte[bytes]());
  void *pages = bytes > largestAllocation
                    ? MAP_FAILED
                    : mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    throw InputError("cannot allocate a buffer of " + std::to_string(bytes) + " bytes: " +
                     (bytes > largestAllocation
                          ? "the limit is " + std::to_string(largestAllocation >> 30) + " GiB"
                          : "this host has too little memory"));
#ifdef MADV_HUGEPAGE
  madvise(pages, bytes, MADV_HUGEPAGE);
#endif
  return {static_cast<std::byte *>(pages), [bytes](std::byte *data) { munmap(data, bytes); }};
}

void requireHostBytes(uint64_t needed, uint64_t spare) {
  if (needed > spare)
    throw InputError(
        "the buffers take " + std::to_string(needed >> 20) + " MiB, and this host can spare " +
        std::to_string(spare >> 20) +
        " MiB for them. --timing-only needs none; --verify needs several copies of each");
}

const GlobalMemory::Allocation &GlobalMemory::allocate(uint64_t bytes) {
  std::shared_ptr<std::byte[]> storage = allocateZeroed(bytes);
  Allocation &allocation = allocations.at(adopt(storage.get(), bytes).address);
  allocation.initialized = false;
  allocation.owner = std::move(storage);
  return allocation;
}

const GlobalMemory::Allocation &GlobalMemory::adopt(std::byte *data, uint64_t bytes,
                                                    bool readOnly) {
  requireHostBytes(liveBytes + bytes, hostBytes);
  liveBytes += bytes;
  uint64_t address = nextAddress;
  nextAddress += (bytes / spacing + 2) * spacing;
  return allocations[address] = {address, bytes, data, true, nullptr, readOnly};
}

void GlobalMemory::release(uint64_t address) {
  if (auto released = allocations.extract(address))
    liveBytes -= released.mapped().bytes;
}

const GlobalMemory::Allocation *GlobalMemory::find(uint64_t address) const {
  auto after = allocations.upper_bound(address);
  if (after == allocations.begin())
    return nullptr;
  const Allocation &allocation = std::prev(after)->second;
  return address - allocation.address <= allocation.bytes ? &allocation : nullptr;
}

} // namespace foothill
