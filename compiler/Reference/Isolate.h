// The reference runs a user's program as native code, so it runs in a process of its own.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"

#include <cstddef>
#include <optional>
#include <string>

namespace foothill::reference {

/// Zero pages that cost nothing until they are touched.
class Pages {
public:
  enum class Sharing { Private, WithChildren };

  Pages(size_t bytes, Sharing sharing);
  Pages(Pages &&other) noexcept;
  Pages &operator=(Pages &&) = delete;
  ~Pages();

  /// Null if the system refused.
  char *data() const { return start; }

private:
  char *start;
  size_t bytes;
};

/// How many more bytes the host can give without taking them from another process.
size_t availableMemory();

/// Runs `work` in a child process, which sees this one's memory and can change only shared Pages.
/// Says why if it did not reach its end. A limit of 0 seconds is no limit.
std::optional<std::string> runIsolated(llvm::function_ref<void()> work, unsigned cpuSeconds = 0);

} // namespace foothill::reference
