#pragma once

#include "simulator/profile/Track.h"

#include <deque>
#include <unordered_map>

namespace foothill::profile {

/// A TimingEvent as it is kept.
struct Event {
  double start = 0;
  double end = 0;
  double ownFrom = 0;
  uint32_t after = 0;
  uint32_t link = 0;
  uint32_t site = noIndex; ///< Index into Recording::sites.
  uint32_t gmBytes = 0;
  float work = 0; ///< As in Cost.
  uint16_t core = 0;
  Pipe pipe = Pipe::S;
  TimingEvent::Kind kind = TimingEvent::Kind::EndBlock;
  Stall stall = Stall::Launch;
};

/// An instruction's use of a buffer on the chip.
struct Touch {
  enum class Role : uint8_t { Input, Output, Scratch };

  uint32_t firstPart; ///< The instruction's, in its core's stream.
  uint32_t parts;
  uint32_t buffer;
  uint32_t address;
  uint32_t bytes;
  Space space;
  Pipe pipe;
  Role role;
  uint8_t owner; ///< Of the memory, among the cores of the block.
};

struct CoreRecord {
  uint32_t parts = 0;
  /// Elements on a vector core; multiplications and additions on a cube core.
  double operations = 0;
  std::vector<Touch> touches;
};

struct LaunchRecord {
  LaunchShape shape;
  uint64_t start = 0;
  LaunchEnd end{};
  std::deque<Event> events{1}; ///< By id.
  std::vector<CoreRecord> cores;

  Track trackOf(const Event &event) const {
    return profile::trackOf(shape, event.core, event.pipe);
  }
};

/// Keeps all that the timing model did in a run. The Program and the target must outlive it.
class Recording final : public TimingObserver {
public:
  /// Takes about a gigabyte.
  static constexpr uint64_t defaultLimit = 4'000'000;

  /// A run that hands its pipes more than `limit` instructions ends with an InputError.
  Recording(const Program &program, const Target &target, uint64_t limit = defaultLimit)
      : program(program), target(target), limit(limit) {}

  void beginLaunch(const LaunchShape &shape, uint64_t start) override;
  void addInstruction(unsigned core, const Issued &issued, size_t parts) override;
  void addEvent(const TimingEvent &event) override;
  bool isFull() const override { return instructions > limit; }
  void endLaunch(const LaunchEnd &end) override;

  const Program &program;
  const Target &target;
  std::deque<LaunchRecord> launches;
  std::vector<const Instruction *> sites; ///< The instructions of the Program that ran.
  uint64_t instructions = 0;

private:
  uint64_t limit;
  bool isOpen = false;
  std::unordered_map<const Instruction *, uint32_t> siteNumbers;
};

} // namespace foothill::profile
