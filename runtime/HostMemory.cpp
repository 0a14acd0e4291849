#include "runtime/HostMemory.h"

#include <algorithm>
#include <fstream>
#include <string>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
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

void keepFreedTiles() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  mallopt(M_TOP_PAD, 4 << 20);
#endif
}

} // namespace foothill
