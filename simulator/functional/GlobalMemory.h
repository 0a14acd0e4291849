#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>

namespace foothill {

/// Host memory that reads as zeros and, if large, costs nothing until it is touched. Throws
/// InputError if there cannot be so much.
std::shared_ptr<std::byte[]> allocateZeroed(uint64_t bytes);

/// Throws InputError if buffers of so many bytes pass what the host can spare for them.
void requireHostBytes(uint64_t needed, uint64_t spare);

/// The device's address space. Buffers lie apart, so that an overrun lands in none of them.
class GlobalMemory {
public:
  struct Allocation {
    uint64_t address = 0;
    uint64_t bytes = 0;
    std::byte *data = nullptr;
    bool initialized = false; ///< Whether it came with values.
    std::shared_ptr<void> owner;
    bool readOnly = false;
  };

  /// `hostBytes` bounds the sum of the live buffers, adopted ones included.
  explicit GlobalMemory(uint64_t hostBytes = UINT64_MAX) : hostBytes(hostBytes) {}

  /// New memory that holds nothing yet. It costs no host memory until it is touched. Throws
  /// InputError if it is too large.
  const Allocation &allocate(uint64_t bytes);
  /// Gives the caller's bytes a device address, with no copy.
  const Allocation &adopt(std::byte *data, uint64_t bytes, bool readOnly = false);
  void release(uint64_t address);

  /// The allocation that contains an address or ends at it, or null.
  const Allocation *find(uint64_t address) const;

private:
  std::map<uint64_t, Allocation> allocations;
  uint64_t hostBytes;
  uint64_t liveBytes = 0;
  uint64_t nextAddress = uint64_t{1} << 40;
};

} // namespace foothill
