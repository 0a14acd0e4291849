#pragma once

#include "simulator/profile/Track.h"

#include <map>

namespace foothill::profile {

/// Counts what the vendor's profiler counts, and lays it out in that profiler's files.
class Msprof final : public TimingObserver {
public:
  explicit Msprof(const Target &target) : target(target) {}

  void beginLaunch(const LaunchShape &shape, uint64_t start) override;
  void addEvent(const TimingEvent &event) override;
  void endLaunch(const LaunchEnd &end) override;

  /// The text of each file, by its relative path.
  std::map<std::string, std::string> files() const;

  /// Cycles and bytes of one core in one block, or of several together.
  struct Counters {
    double cycles = 0;
    std::array<double, pipeCount> busy{};
    std::array<double, pipeCount> bytes{};
    std::array<double, pipeCount> queueFull{}; ///< The scalar unit's stalls, by the pipe at fault.
    double flagWaits = 0;
    double crossWaits = 0;

    void add(const Counters &other);
  };

  struct Task {
    LaunchShape shape;
    uint64_t start = 0;
    uint64_t cycles = 0;
    std::array<Counters, enumCount<CoreKind>> sums;
    /// By block and then by core. Only the first launch of a kernel has them.
    std::vector<Counters> blocks;
  };

private:
  struct Running {
    unsigned block = 0;
    std::optional<double> start;
    Counters counters;
  };

  void endBlock(unsigned core, double time);

  const Target &target;
  std::vector<Task> tasks;
  std::map<const Kernel *, size_t> firstTasks;
  std::vector<Running> cores;
};

} // namespace foothill::profile
