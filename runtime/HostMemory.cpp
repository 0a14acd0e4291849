#include "runtime/HostMemory.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <string>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#endif

namespace foothill {

uint64_t availableHostBytes() {
  uint64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  uint64_t number = 0;
  std::ifstream counters("/proc/meminfo");
  for (std::string word; counters >> word;)
    if (word == "MemAvailable:" && counters >> number)
      bytes = number << 10;
  for (const char *limit :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"})
    if (std::ifstream(limit) >> number)
      bytes = std::min(bytes, number);
  return bytes;
}

void tuneHeap() {
#ifdef __GLIBC__
  constexpr int heapBytes = 64 << 20;
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 2 * heapBytes);
  mallopt(M_TOP_PAD, heapBytes);
  // This makes the heap grow, by room that costs nothing until it is touched.
  char *start = static_cast<char *>(sbrk(0));
  constexpr uintptr_t firstBytes = 1 << 20, hugePageBytes = 2 << 20;
  [[maybe_unused]] static void *volatile first = std::malloc(firstBytes), *volatile padding;
  start += -reinterpret_cast<uintptr_t>(start) % sysconf(_SC_PAGESIZE);
  if (const char *end = static_cast<char *>(sbrk(0)); end > start)
    madvise(start, end - start, MADV_HUGEPAGE);
  // The page that `malloc` has just written to stays small, so what follows starts in the next.
  padding = std::malloc(-(reinterpret_cast<uintptr_t>(first) + firstBytes) % hugePageBytes);
#endif
}

} // namespace foothill
