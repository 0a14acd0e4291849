#pragma once

#include <chrono>
#include <cstdint>

namespace foothill::cli {

/// One line on a terminal's standard error, which appears once a run has taken a while and is
/// erased when it ends. A long run also says, once, how to stop an endless loop.
class Progress {
public:
  Progress();
  Progress(const Progress &) = delete;
  ~Progress();

  void update(uint64_t instructions, uint64_t blocksDone, uint64_t blocks);

private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start = Clock::now();
  Clock::time_point nextUpdate;
  bool shown = false;
  bool hasAdvised = false;
};

} // namespace foothill::cli
