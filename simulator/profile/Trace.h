#pragma once

#include "simulator/profile/Track.h"

#include <iosfwd>
#include <set>
#include <unordered_map>

namespace foothill::profile {

/// Streams events in Chrome's JSON format, which Perfetto reads: a process for each core and a
/// thread for each pipe.
class Trace final : public TimingObserver {
public:
  Trace(std::ostream &out, const Program &program, const Target &target);

  void beginLaunch(const LaunchShape &shape, uint64_t start) override;
  void addEvent(const TimingEvent &event) override;
  void endLaunch(const LaunchEnd &end) override;
  /// Completes the file, after the last launch.
  void finish();

private:
  struct Point {
    Track track;
    uint64_t time = 0;
  };

  /// Viewers drop slices that overlap, so all times are rounded to whole nanoseconds first.
  uint64_t nanoseconds(double cycles) const;
  /// Writes the fields that every event has, and leaves the object open.
  void open(char phase, unsigned process, unsigned thread, uint64_t time);
  void open(char phase, const Point &point);
  void describe(const char *what, unsigned process, unsigned thread, const std::string &args);
  /// Leaves its `args` open.
  void openSlice(const Point &start, uint64_t end, const Instruction &instruction);
  void arrow(char phase, const Point &point, uint64_t id);
  void addFlag(const TimingEvent &event, const Point &point);

  std::ostream &out;
  const Program &program;
  unsigned clockMHz;
  LaunchShape launch;
  uint64_t launchStart = 0;
  uint64_t arrows = 0;
  bool isEmpty = true;
  std::set<std::pair<unsigned, unsigned>> namedTracks;
  std::unordered_map<const Instruction *, std::string> labels;
  std::unordered_map<EventId, uint64_t> openArrows;
  /// Several waits may take a cross-core set or a mutex, or none, so each draws its own arrow.
  std::unordered_map<EventId, Point> crossSets;
  std::vector<double> stalls; ///< By core and pipe: how long the wait in hand has held it.
};

} // namespace foothill::profile
