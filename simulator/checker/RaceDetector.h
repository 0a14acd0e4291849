#pragma once

#include "simulator/checker/GlobalBuffers.h"
#include "simulator/checker/GlobalHistory.h"
#include "simulator/checker/LocalHistory.h"

namespace foothill::checker {

/// Finds the races of one core's accesses on chip, and logs those to GM for a GlobalHistory.
class RaceDetector {
public:
  /// With `assumesFixes`, the clocks go on after a race on chip as if its fix were there, so that
  /// one missing flag is one finding.
  RaceDetector(PipeClocks &clocks, bool assumesFixes, BufferFinder &buffers,
               std::vector<GlobalAccess> &log, Findings &findings)
      : clocks(clocks), assumesFixes(assumesFixes), buffers(buffers), log(log), findings(findings) {
  }

  /// The detectors of all cores of the block, each of which keeps the history of its memories.
  std::array<RaceDetector *, maxBlockCores> owners{};

  void startBlock();
  void check(const Issued &issued, const Site &site, const Footprint &footprint);
  void flushCache() { cachedLines.clear(); }
  void visit(const ClockVisitor &visitor) const;

private:
  LocalHistory &historyOf(const View &view) {
    RaceDetector *owner = owners[view.core];
    return (owner ? owner : this)->histories[static_cast<size_t>(view.space)];
  }
  void checkLocal(const MemoryAccess &access, const View &view, std::span<const Box> boxes);
  void addGlobal(const MemoryAccess &access, const View &view, std::span<const Box> boxes,
                 bool isWholeOutput);
  void addScalar(GlobalAccess logged);
  void addToLog(GlobalAccess logged);

  PipeClocks &clocks;
  bool assumesFixes;
  BufferFinder &buffers;
  std::vector<GlobalAccess> &log;
  Findings &findings;
  std::array<LocalHistory, enumCount<Space>> histories;

  /// The scalar unit's clock when it first touched each line of GM since the last flush.
  std::unordered_map<uint64_t, std::shared_ptr<const Clock>> cachedLines;
  std::shared_ptr<const Clock> scalarClock;
  Tick scalarClockSync = 0;
};

} // namespace foothill::checker
