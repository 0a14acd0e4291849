// What the timing model tells a trace or a profile. With no observer, it makes no events.
#pragma once

#include "simulator/timing/TimedInstruction.h"

namespace foothill {

struct LaunchShape;

/// Counts the events of a launch from 1. With 0, the launch itself is meant.
using EventId = uint64_t;

/// Why a pipe stood still.
enum class Stall : uint8_t {
  Launch,    ///< The scheduler had not started its block.
  Issue,     ///< Its queue was empty.
  QueueFull, ///< The scalar unit could not hand an instruction over.
  Flag,
  CrossFlag,
  Mutex,
  Barrier, ///< For instructions that were issued before.
  L0,      ///< For a half of L0A and L0B, or a tile of L0C.
  Lock,
  Memory, ///< For a write to GM to land.
};
FOOTHILL_ENUM_NAMES(Stall, "launch", "issue", "queue-full", "flag", "cross-flag", "mutex",
                    "barrier", "l0", "lock", "memory")

/// Something that a pipe did about `part`. Times are cycles since the start of the launch.
struct TimingEvent {
  enum class Kind : uint8_t {
    Issue, ///< The scalar unit prepared it. There is one for each part, in the order of the stream.
    Work,
    Stall,
    Set,
    Wait, ///< It got past the wait.
    EndBlock,
  };

  Kind kind;
  double start;
  double end;
  /// For Work, its Issue; for a Wait, the Set that it took; for a Stall, what ended it.
  EventId link = 0;
  Stall stall = Stall::Launch;
  /// What kept it from starting earlier. These lead back along the critical path.
  EventId after = 0;
  /// Work overlaps in a pipe. Before this time, the pipe was busy with something else.
  double ownFrom = 0;
  EventId id = 0;
  unsigned core = 0; ///< As LaunchShape counts.
  Pipe pipe = Pipe::S;
  const TimedInstruction *part = nullptr;
};

struct LaunchEnd {
  uint64_t cycles;
  EventId last;        ///< The end of the critical path.
  double memoryCycles; ///< For which the memory behind L2 was busy.
};

class TimingObserver {
public:
  virtual ~TimingObserver() = default;

  /// `start` counts from the start of the run.
  virtual void beginLaunch(const LaunchShape &launch, uint64_t start) = 0;
  /// A core's stream got some parts. This alone is called on any thread, but on one at a time for
  /// each core. It comes before their events, and may come after the end of a launch that hung.
  virtual void addInstruction(unsigned core, const Issued &issued, size_t parts) {}
  virtual void addEvent(const TimingEvent &event) = 0;
  /// Whether it can take no more. The launch then stops, and `endLaunch` is to throw InputError.
  virtual bool isFull() const { return false; }
  virtual void endLaunch(const LaunchEnd &end) = 0;
};

using TimingObservers = std::span<TimingObserver *const>;

} // namespace foothill
