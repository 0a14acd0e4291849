#pragma once

#include "simulator/checker/GlobalBuffers.h"
#include "simulator/checker/GlobalHistory.h"
#include "simulator/checker/LocalHistory.h"

namespace foothill::checker {

/// Finds the races on one core's own memories, and logs its accesses to GM for a GlobalHistory.
class RaceDetector {
public:
  RaceDetector(const PipeClocks &clocks, BufferFinder &buffers, std::vector<GlobalAccess> &log,
               Findings &findings)
      : clocks(clocks), buffers(buffers), log(log), findings(findings) {}

  void startBlock();
  void check(const Issued &issued, const Site &site, const Footprint &footprint);
  void flushCache() { cachedLines.clear(); }
  void visit(const ClockVisitor &visitor) const;

private:
  void add(MemoryAccess &access, const View &view, std::span<const Box> boxes);
  void addScalar(MemoryAccess access, const GlobalBuffer &buffer, const View &view, const Box &box);
  void addToLog(const MemoryAccess &access, const GlobalBuffer &buffer, const View &view, Box box,
                std::shared_ptr<const Clock> cachedAt = nullptr);

  const PipeClocks &clocks;
  BufferFinder &buffers;
  std::vector<GlobalAccess> &log;
  Findings &findings;
  std::array<std::unique_ptr<LocalHistory>, enumCount<Space>> histories;

  /// The scalar unit's clock when it first touched each line of GM since the last flush.
  std::unordered_map<int64_t, std::shared_ptr<const Clock>> cachedLines;
  std::shared_ptr<const Clock> scalarClock;
  Tick scalarClockSync = 0;
};

} // namespace foothill::checker
