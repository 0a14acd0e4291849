// The one device behind the ACL and runtime calls.
#pragma once

#include "acl/acl.h"
#include "foothill/foothill.h"

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

namespace foothill::acl {

/// A call that fails with this status.
struct Failure : std::runtime_error {
  explicit Failure(const std::string &reason, aclError status = ACL_ERROR_RT_PARAM_INVALID)
      : std::runtime_error(reason), status(status) {}
  aclError status;
};

void require(bool holds, const std::string &reason);

/// The blocks of one kind of memory that are allocated.
class Memory {
public:
  explicit Memory(const char *kind) : kind(kind) {}

  void *allocate(size_t size);
  void free(void *address);
  /// The bytes from an address to the end of its block, if it lies in one.
  std::optional<std::span<std::byte>> find(const void *address) const;
  /// The same, or a Failure that says `what` is outside them all.
  std::span<std::byte> from(const void *address, const std::string &what) const;

private:
  const char *kind;
  std::map<uintptr_t, size_t> blocks;
};

void *newHandle();

/// Objects that the host knows by handles. No handle is used twice, so a stale one is an error.
template <typename T>
class Handles {
public:
  explicit Handles(const char *kind) : kind(kind) {}

  void create(void **handle, T value = {}) {
    require(handle, "there is no place for the " + kind);
    *handle = objects.emplace(newHandle(), std::move(value)).first->first;
  }
  T &operator[](void *handle) {
    require(objects.contains(handle), "this " + kind + " was not created, or has been destroyed");
    return objects.at(handle);
  }
  void destroy(void *handle) {
    (*this)[handle];
    objects.erase(handle);
  }

  std::map<void *, T> objects;

private:
  std::string kind;
};

struct Stream {
  /// Of the first launch that failed since the stream was last synchronised.
  std::optional<Failure> fault;
};

using Kernel = std::shared_ptr<const foothill_kernel>;

struct Device {
  void requireOpen() const;
  Stream &stream(aclrtStream handle) { return handle ? streams[handle] : defaultStream; }

  bool isInitialized = false;
  unsigned users = 0; ///< Calls of aclrtSetDevice that no aclrtResetDevice has matched.
  double clockUs = 0;
  Memory memory{"device"};
  Memory hostMemory{"host"};
  Stream defaultStream;
  Handles<Stream> streams{"stream"};
  Handles<bool> contexts{"context"};
  Handles<std::optional<double>> events{"event"};
  Handles<Kernel> binaries{"binary"};
  std::map<const void *, Kernel> functions;
};

/// Runs a call with the device to itself. A failure is printed, since host programs often ignore
/// the status, and becomes the status.
aclError call(const char *name, const std::function<void(Device &)> &body);

const char *recentFailure();

} // namespace foothill::acl
