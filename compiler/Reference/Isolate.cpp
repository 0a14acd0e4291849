#include "compiler/Reference/Isolate.h"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace foothill::reference {

Pages::Pages(size_t size, Sharing sharing) : bytes(size + 1) {
  int flags = MAP_ANONYMOUS | MAP_NORESERVE;
  flags |= sharing == Sharing::Private ? MAP_PRIVATE : MAP_SHARED;
  void *mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  start = mapped == MAP_FAILED ? nullptr : static_cast<char *>(mapped);
}

Pages::Pages(Pages &&other) noexcept
    : start(std::exchange(other.start, nullptr)), bytes(other.bytes) {}

Pages::~Pages() {
  if (start)
    munmap(start, bytes);
}

size_t availableMemory() {
  std::ifstream figures("/proc/meminfo");
  size_t kibibytes = 0;
  for (std::string word; figures >> word;)
    if (word == "MemAvailable:" && figures >> kibibytes)
      return kibibytes << 10;
  return SIZE_MAX;
}

static void confine(unsigned cpuSeconds) {
  // If memory does run out, this is the process to end.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGXCPU})
    std::signal(number, SIG_DFL);
  rlimit noCore = {0, 0};
  setrlimit(RLIMIT_CORE, &noCore);
  rlimit time = {cpuSeconds, cpuSeconds + 1};
  if (cpuSeconds)
    setrlimit(RLIMIT_CPU, &time);
}

std::optional<std::string> runIsolated(llvm::function_ref<void()> work, unsigned cpuSeconds) {
  pid_t child = fork();
  if (child < 0)
    return std::strerror(errno);
  if (child == 0) {
    confine(cpuSeconds);
    work();
    _exit(0);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0)
    if (errno != EINTR)
      return std::strerror(errno);
  if (WIFSIGNALED(status))
    return strsignal(WTERMSIG(status));
  if (WEXITSTATUS(status) != 0)
    return "exit status " + std::to_string(WEXITSTATUS(status));
  return std::nullopt;
}

} // namespace foothill::reference
