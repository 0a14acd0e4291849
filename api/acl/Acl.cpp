#include "api/acl/Device.h"
#include "models/Target.h"

#include <cstdlib>
#include <cstring>
#include <utility>

using namespace foothill::acl;

namespace {

void requireTheDevice(int32_t number) {
  if (number != 0)
    throw Failure("there is no device " + std::to_string(number) + ": Foothill has device 0 alone",
                  ACL_ERROR_RT_INVALID_DEVICEID);
}

aclError callOpen(const char *name, const std::function<void(Device &)> &body) {
  return call(name, [&](Device &device) {
    device.requireOpen();
    body(device);
  });
}

/// Checks one side of a copy against what its kind says, and against the block that it lies in.
void requireBytes(const Device &device, const void *address, size_t count, bool onDevice,
                  const std::string &what) {
  require(address, what + " is null");
  require(onDevice || !device.memory.find(address), what + " is on the device, not on the host");
  auto block = onDevice ? device.memory.from(address, what) : device.hostMemory.find(address);
  if (block && count > block->size())
    throw Failure(what + " has " + std::to_string(block->size()) + " bytes, not " +
                  std::to_string(count));
}

void requireRoom(size_t room, size_t count) {
  require(count <= room, std::to_string(count) + " bytes do not fit in " + std::to_string(room));
}

aclError copy(const char *name, void *to, size_t room, const void *from, size_t count,
              aclrtMemcpyKind kind, aclrtStream stream) {
  return callOpen(name, [&](Device &device) {
    device.stream(stream);
    require(static_cast<unsigned>(kind) <= ACL_MEMCPY_DEVICE_TO_DEVICE, "the kind is unknown");
    requireRoom(room, count);
    if (count == 0)
      return;
    bool both = kind == ACL_MEMCPY_DEVICE_TO_DEVICE;
    requireBytes(device, to, count, both || kind == ACL_MEMCPY_HOST_TO_DEVICE, "the destination");
    requireBytes(device, from, count, both || kind == ACL_MEMCPY_DEVICE_TO_HOST, "the source");
    std::memmove(to, from, count);
  });
}

aclError fill(const char *name, void *address, size_t room, int32_t value, size_t count,
              aclrtStream stream) {
  return callOpen(name, [&](Device &device) {
    device.stream(stream);
    requireRoom(room, count);
    requireBytes(device, address, count, device.memory.find(address).has_value(), "the address");
    std::memset(address, value, count);
  });
}

void allocate(Memory &memory, void **address, size_t size) {
  require(address, "there is no place for the address");
  *address = memory.allocate(size);
}

void throwFirst(std::optional<Failure> &fault) {
  if (std::optional<Failure> taken = std::exchange(fault, std::nullopt))
    throw Failure("an earlier launch failed, as shown above", taken->status);
}

} // namespace

aclError aclInit(const char *) {
  return call(__func__, [](Device &device) {
    if (std::exchange(device.isInitialized, true))
      throw Failure("it has been called already", ACL_ERROR_REPEAT_INITIALIZE);
  });
}

aclError aclFinalize() {
  return call(__func__, [](Device &device) { device.isInitialized = false; });
}

const char *aclGetRecentErrMsg() { return recentFailure(); }

aclError aclrtGetDeviceCount(uint32_t *count) {
  return call(__func__, [&](Device &) {
    require(count, "there is no place for the count");
    *count = 1;
  });
}

aclError aclrtSetDevice(int32_t number) {
  return call(__func__, [&](Device &device) {
    requireTheDevice(number);
    ++device.users;
  });
}

aclError aclrtGetDevice(int32_t *number) {
  return callOpen(__func__, [&](Device &) {
    require(number, "there is no place for the device");
    *number = 0;
  });
}

aclError aclrtResetDevice(int32_t number) {
  return call(__func__, [&](Device &device) {
    requireTheDevice(number);
    device.users -= device.users != 0;
  });
}

aclError aclrtSynchronizeDevice() {
  return callOpen(__func__, [](Device &device) {
    std::optional<Failure> &first = device.defaultStream.fault;
    for (auto &[handle, stream] : device.streams.objects)
      if (std::optional<Failure> fault = std::exchange(stream.fault, std::nullopt); !first)
        first = std::move(fault);
    throwFirst(first);
  });
}

const char *aclrtGetSocName() {
  const char *chosen = std::getenv("FOOTHILL_TARGET");
  return chosen && *chosen ? chosen : foothill::defaultTargetName;
}

aclError aclrtCreateContext(aclrtContext *context, int32_t number) {
  return call(__func__, [&](Device &device) {
    requireTheDevice(number);
    device.contexts.create(context);
  });
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  return call(__func__, [&](Device &device) { device.contexts[context]; });
}

aclError aclrtDestroyContext(aclrtContext context) {
  return call(__func__, [&](Device &device) { device.contexts.destroy(context); });
}

aclError aclrtCreateStream(aclrtStream *stream) {
  return callOpen(__func__, [&](Device &device) { device.streams.create(stream); });
}

aclError aclrtDestroyStream(aclrtStream stream) {
  return call(__func__, [&](Device &device) { device.streams.destroy(stream); });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return callOpen(__func__, [&](Device &device) { throwFirst(device.stream(stream).fault); });
}

aclError aclrtCreateEvent(aclrtEvent *event) {
  return callOpen(__func__, [&](Device &device) { device.events.create(event); });
}

aclError aclrtDestroyEvent(aclrtEvent event) {
  return call(__func__, [&](Device &device) { device.events.destroy(event); });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  return callOpen(__func__, [&](Device &device) {
    device.stream(stream);
    device.events[event] = device.clockUs;
  });
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
  return callOpen(__func__, [&](Device &device) {
    device.stream(stream);
    device.events[event].reset();
  });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  return callOpen(__func__, [&](Device &device) { device.events[event]; });
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  return callOpen(__func__, [&](Device &device) {
    device.stream(stream);
    device.events[event];
  });
}

aclError aclrtEventElapsedTime(float *milliseconds, aclrtEvent start, aclrtEvent end) {
  return call(__func__, [&](Device &device) {
    require(milliseconds, "there is no place for the time");
    require(device.events[start] && device.events[end], "both events must have been recorded");
    *milliseconds = (*device.events[end] - *device.events[start]) / 1000;
  });
}

aclError aclrtMalloc(void **address, size_t size, aclrtMemMallocPolicy) {
  return callOpen(__func__, [&](Device &device) { allocate(device.memory, address, size); });
}

aclError aclrtFree(void *address) {
  return call(__func__, [&](Device &device) { device.memory.free(address); });
}

aclError aclrtMallocHost(void **address, size_t size) {
  return callOpen(__func__, [&](Device &device) { allocate(device.hostMemory, address, size); });
}

aclError aclrtFreeHost(void *address) {
  return call(__func__, [&](Device &device) { device.hostMemory.free(address); });
}

aclError aclrtMemcpy(void *to, size_t room, const void *from, size_t count, aclrtMemcpyKind kind) {
  return copy(__func__, to, room, from, count, kind, nullptr);
}

aclError aclrtMemcpyAsync(void *to, size_t room, const void *from, size_t count,
                          aclrtMemcpyKind kind, aclrtStream stream) {
  return copy(__func__, to, room, from, count, kind, stream);
}

aclError aclrtMemset(void *address, size_t room, int32_t value, size_t count) {
  return fill(__func__, address, room, value, count, nullptr);
}

aclError aclrtMemsetAsync(void *address, size_t room, int32_t value, size_t count,
                          aclrtStream stream) {
  return fill(__func__, address, room, value, count, stream);
}
