#pragma once

#include "simulator/timing/TimedInstruction.h"

#include <iosfwd>
#include <set>

namespace foothill {

/// Streams events in Chrome's JSON format, which Perfetto reads: a process for each core and a
/// thread for each pipe.
class Trace {
public:
  struct Track {
    CoreKind kind;
    unsigned core; ///< Among the cores of its kind.
    Pipe pipe;
  };

  Trace(std::ostream &out, const Program &program, unsigned clockMHz);

  /// Later times count from `start`.
  void beginLaunch(double start) { launchStart = start; }
  void endLaunch(const std::string &kernel, double cycles);
  void slice(const Track &track, const TimedInstruction &part, double start, double end);
  /// Starts an arrow at the slice of a set, and returns its id.
  uint64_t beginArrow(const Track &track, double time);
  void endArrow(const Track &track, double time, uint64_t arrow);
  void finish();

private:
  /// Writes the fields that every event has, and leaves the object open.
  void open(const char *phase, unsigned process, unsigned thread, double time);
  void open(const char *phase, const Track &track, double time);
  void name(const char *what, unsigned process, unsigned thread, std::string_view text);
  void microseconds(double cycles);

  std::ostream &out;
  const Program &program;
  unsigned clockMHz;
  double launchStart = 0;
  uint64_t arrows = 0;
  bool isEmpty = true;
  std::set<std::pair<unsigned, unsigned>> namedTracks;
};

} // namespace foothill
