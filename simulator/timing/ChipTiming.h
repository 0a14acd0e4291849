#pragma once

#include "simulator/report/Report.h"
#include "simulator/timing/Observer.h"

#include <memory>

namespace foothill {

class L2Contents;

/// How a launch sits on the chip. A slot is the cores of one block: the cube core if the kernel has
/// one, then its vector cores. Slot s runs blocks s, s + slots, and so on. Cores count through the
/// slots in order.
struct LaunchShape {
  const Kernel *kernel = nullptr;
  unsigned blocks = 0;
  unsigned slots = 0;

  unsigned cubeCoresPerSlot() const { return kernel->cube != noIndex; }
  unsigned coresPerSlot() const {
    return cubeCoresPerSlot() + (kernel->vector != noIndex ? kernel->subBlocks : 0);
  }
  unsigned cores() const { return slots * coresPerSlot(); }
  CoreKind kindOf(unsigned core) const {
    return core % coresPerSlot() < cubeCoresPerSlot() ? CoreKind::Cube : CoreKind::Vector;
  }
  unsigned coresPerSlot(CoreKind kind) const {
    return kind == CoreKind::Cube ? cubeCoresPerSlot() : coresPerSlot() - cubeCoresPerSlot();
  }
  /// A core's number among those of its kind.
  unsigned indexInKind(unsigned core) const {
    unsigned before = kindOf(core) == CoreKind::Cube ? 0 : cubeCoresPerSlot();
    return core / coresPerSlot() * coresPerSlot(kindOf(core)) + core % coresPerSlot() - before;
  }
};

/// Where the timing model gets its work, so that only a window of each stream ever exists.
class TimingFeed {
public:
  virtual ~TimingFeed() = default;
  /// A core's next instructions in issue order, valid until its next call; none at the end. Each
  /// block ends with a Return, unless the run stopped on an error. Does not throw.
  virtual std::span<const TimedInstruction> next(unsigned core) = 0;
};

/// The SystemC model of a chip. L2 keeps its contents from one launch to the next.
class ChipTiming {
public:
  explicit ChipTiming(const Target &target, TimingObservers observers = {});
  ~ChipTiming();

  /// Goes on with the L2 that an earlier run left in `contents`, or leaves its own there.
  void shareL2(std::shared_ptr<L2Contents> &contents);

  /// Simulates a launch until every core has finished or waits for ever.
  void run(const LaunchShape &launch, TimingFeed &feed);
  Timing finish();

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace foothill
