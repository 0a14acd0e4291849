#pragma once

#include "simulator/checker/Shadow.h"
#include "simulator/checker/Site.h"
#include "simulator/functional/GlobalMemory.h"

#include <atomic>
#include <mutex>
#include <optional>

namespace foothill::checker {

/// Where undefined data came from: the first read of bytes that nothing had written.
struct TaintSource {
  Site site;
  Space space = Space::UB;
  uint32_t buffer = noIndex;
  Range bytes;
};

/// What a run knows of one allocation in GM.
struct GlobalBuffer {
  uint64_t address = 0;
  uint64_t bytes = 0;
  std::byte *data = nullptr;
  bool isUsers = true;   ///< It was there before the run, so all that is stored in it is output.
  bool readOnly = false; ///< Its owner allows no write.
  /// Whether the running kernel has a way to write it. If not, reads of it cannot race.
  bool writable = true;
  std::atomic<bool> written = false;
  std::optional<Shadow> shadow;      ///< Absent if every byte counts as defined.
  std::optional<TaintSource> source; ///< Of undefined data that was stored in it.
};

class GlobalBuffers {
public:
  GlobalBuffers(GlobalMemory &memory, bool trackDefined)
      : memory(memory), trackDefined(trackDefined) {}

  GlobalBuffer &allocate(uint64_t bytes, bool defined);
  void release(uint64_t address);
  /// The buffer that contains an address or ends at it, or null. Safe on any thread.
  GlobalBuffer *find(uint64_t address);

  /// Lets the next kernel write only the buffers at these addresses; with none given, any.
  void restrictWrites(const std::optional<std::vector<uint64_t>> &addresses);
  std::vector<uint64_t> writtenAddresses() const;

private:
  GlobalBuffer &enter(const GlobalMemory::Allocation &allocation, bool defined);

  GlobalMemory &memory;
  bool trackDefined;
  bool restricted = false;
  std::map<uint64_t, GlobalBuffer> buffers;
  std::mutex mutex;
};

/// One core's memo of the buffers that it has found. Forget them when one is released.
class BufferFinder {
public:
  explicit BufferFinder(GlobalBuffers &buffers) : buffers(buffers) {}

  GlobalBuffer *find(uint64_t address) {
    for (GlobalBuffer *buffer : known)
      if (address - buffer->address <= buffer->bytes)
        return buffer;
    GlobalBuffer *buffer = buffers.find(address);
    if (buffer)
      known.push_back(buffer);
    return buffer;
  }
  void forget() { known.clear(); }

private:
  GlobalBuffers &buffers;
  std::vector<GlobalBuffer *> known;
};

} // namespace foothill::checker
