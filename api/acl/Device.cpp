#include "api/acl/Device.h"

#include <cstdio>
#include <mutex>
#include <sys/mman.h>

namespace foothill::acl {
namespace {

thread_local std::string failureMessage;

} // namespace

void require(bool holds, const std::string &reason) {
  if (!holds)
    throw Failure(reason);
}

void *newHandle() {
  static uintptr_t count = 0;
  return reinterpret_cast<void *>(++count);
}

void *Memory::allocate(size_t size) {
  require(size != 0, "the size is 0");
  // One more byte keeps the end of a block from being the start of the next.
  void *pages = size == SIZE_MAX ? MAP_FAILED
                                 : mmap(nullptr, size + 1, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED)
    throw Failure("this host cannot spare " + std::to_string(size) + " bytes",
                  ACL_ERROR_RT_MEMORY_ALLOCATION);
  blocks[reinterpret_cast<uintptr_t>(pages)] = size;
  return pages;
}

void Memory::free(void *address) {
  auto block = blocks.extract(reinterpret_cast<uintptr_t>(address));
  require(!block.empty(), std::string("this is not the start of allocated ") + kind + " memory");
  munmap(address, block.mapped() + 1);
}

std::optional<std::span<std::byte>> Memory::find(const void *address) const {
  auto place = reinterpret_cast<uintptr_t>(address);
  auto after = blocks.upper_bound(place);
  if (after == blocks.begin())
    return std::nullopt;
  auto [start, size] = *std::prev(after);
  if (place - start > size)
    return std::nullopt;
  return std::span(reinterpret_cast<std::byte *>(place), size - (place - start));
}

std::span<std::byte> Memory::from(const void *address, const std::string &what) const {
  std::optional<std::span<std::byte>> bytes = find(address);
  require(bytes.has_value(), what + " is not in allocated " + kind + " memory");
  return *bytes;
}

void Device::requireOpen() const {
  if (users == 0 && contexts.objects.empty())
    throw Failure("no device is set: call aclrtSetDevice first", ACL_ERROR_RT_CONTEXT_NULL);
}

aclError call(const char *name, const std::function<void(Device &)> &body) {
  static std::mutex mutex;
  // Never destroyed, since a host program may free its memory from a static destructor.
  static Device &device = *new Device;
  std::lock_guard lock(mutex);
  auto fail = [&](const char *reason, aclError status) {
    failureMessage = std::string(name) + ": " + reason;
    std::fprintf(stderr, "foothill: error: %s\n", failureMessage.c_str());
    return status;
  };
  try {
    body(device);
    return ACL_SUCCESS;
  } catch (const Failure &failure) {
    return fail(failure.what(), failure.status);
  } catch (const std::bad_alloc &) {
    return fail("this host has too little memory", ACL_ERROR_RT_MEMORY_ALLOCATION);
  }
}

const char *recentFailure() { return failureMessage.empty() ? nullptr : failureMessage.c_str(); }

} // namespace foothill::acl
