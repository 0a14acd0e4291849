#pragma once

#include "simulator/timing/PipeModule.h"

#include <span>

namespace foothill {

/// Takes a core's stream from the feed, runs its own instructions and queues the others.
class ScalarPipe final : public PipeModule {
public:
  ScalarPipe(const sc_core::sc_module_name &name, CoreModule &core);

private:
  void advance() override;
  /// These return false if the unit must sleep, and are then called again.
  bool issue(const TimedInstruction &part);
  bool control(const TimedInstruction &part);
  bool accessGm(const TimedInstruction &part);
  bool drainPipes(const TimedInstruction &part);

  std::span<const TimedInstruction> window;
  unsigned block;
  bool isCharged = false;            ///< For issuing the first of `window`.
  std::vector<uint64_t> cachedLines; ///< A direct-mapped cache of GM; empty if it holds nothing.
};

} // namespace foothill
