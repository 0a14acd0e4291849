#pragma once

#include "simulator/checker/Findings.h"
#include "simulator/checker/Region.h"

namespace foothill::checker {

/// The bits by which products and fixpipes hand parts of L0C to each other, in program order. A
/// product waits for its bits to be low and a fixpipe for them to be high; either may flip them.
class UnitFlags {
public:
  explicit UnitFlags(Findings &findings) : findings(findings) {}

  void checkIssue(const Issued &issued, const Site &site);
  /// Reports the bits that are still high, and lowers them.
  void finishBlock();

private:
  void addUnits(const View &accumulator);
  void reportHang(const Site &site, const Site *raiser);

  Findings &findings;
  std::vector<Site> raisers; ///< For each unit, the product that raised it; no instruction if low.
  size_t raised = 0;
  std::vector<int64_t> units;
  std::vector<Box> boxes;
  bool misused = false;
};

} // namespace foothill::checker
