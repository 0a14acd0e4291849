#include "simulator/profile/Totals.h"
#include "tests/simulator/timing/Streams.h"

#include <gmock/gmock.h>
#include <random>
#include <set>

namespace foothill::test {
namespace {

using namespace profile;

/// A part of a core's stream.
using Position = std::pair<unsigned, size_t>;

/// Random work on every pipe of a mixed block, under flags, barriers and full queues. It stays off
/// GM, where cores slow one another down without waiting for one another.
void writeRandomly(Stream &stream, unsigned core, unsigned seed) {
  std::mt19937 random(seed * 3 + core);
  const std::vector pipes = core == 0 ? std::vector{Pipe::MTE2, Pipe::MTE1, Pipe::M, Pipe::FIX}
                                      : std::vector{Pipe::MTE2, Pipe::V, Pipe::MTE3};
  auto anyPipe = [&] { return pipes[random() % pipes.size()]; };
  auto work = [&](Pipe pipe) {
    stream.compute(1 + random() % 300);
    stream.parts.back().pipe = pipe;
  };
  for (unsigned round = 0; round < 4; ++round) {
    for (unsigned step = 0; step < 25; ++step) {
      const Pipe pipe = anyPipe(), other = anyPipe();
      const unsigned choice = random() % 40;
      if (choice == 0)
        for (unsigned count = 0; count < 100; ++count)
          work(pipe);
      else if (choice < 3)
        stream.barrier(choice == 1 ? Pipe::All : pipe);
      else if (choice < 6 && core == 0)
        stream.mmad(64, 16 << random() % 6, 64);
      else if (choice < 20 && pipe != other)
        stream.order(pipe, other);
      else
        work(pipe);
    }
    if ((core == 0) == (round % 2 == 0))
      stream.add(Opcode::CrossSet, {.from = anyPipe()}, {number(round)});
    else
      stream.add(Opcode::CrossWait, {.to = anyPipe()}, {number(round)});
  }
}

struct Profiled {
  using Edit = std::function<void(Position, TimedInstruction &)>;

  Profiled(const Target &target, unsigned seed, const Edit &edit = {})
      : recording(program, target) {
    std::map<std::pair<const Instruction *, Pipe>, std::vector<Position>> positions;
    auto write = [&](Stream &stream, unsigned core) {
      writeRandomly(stream, core, seed);
      for (size_t index = 0; index < stream.parts.size(); ++index) {
        TimedInstruction &part = stream.parts[index];
        positions[{part.instruction, part.pipe}].emplace_back(core, index);
        if (edit && part.kind == TimedInstruction::Kind::Busy)
          edit({core, index}, part);
      }
    };
    timing = timeOf(target, mixedKernel, 1, write, std::array<TimingObserver *, 1>{&recording});
    path = findCriticalPath(recording);
    for (const Step &step : path)
      if (step.reason == Reason::Work)
        if (const auto &parts = positions.at({recording.sites[step.site], step.track.pipe});
            parts.size() == 1)
          critical.insert(parts[0]);
  }

  Program program;
  Recording recording;
  Timing timing;
  std::vector<Step> path;
  std::set<Position> critical;
};

class CriticalPathTest : public testing::TestWithParam<const char *> {
protected:
  static constexpr unsigned seeds = 15;
  const Target target = loadTarget(GetParam());
};

TEST_P(CriticalPathTest, CoversTheRunWithoutGaps) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Profiled run(target, seed);
    double reached = 0;
    for (const Step &step : run.path) {
      ASSERT_EQ(step.start, reached) << seed;
      ASSERT_GT(step.end, step.start) << seed;
      reached = step.end;
    }
    EXPECT_EQ(reached, run.timing.cycles) << seed;
    EXPECT_EQ(run.path[0].reason, Reason::Launch);
  }
}

TEST_P(CriticalPathTest, FreeWorkOffThePathSavesNothing) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Profiled run(target, seed);
    unsigned freed = 0;
    Profiled faster(target, seed, [&](Position position, TimedInstruction &part) {
      if (run.critical.contains(position))
        return;
      part.cycles = part.latency = 0;
      ++freed;
    });
    EXPECT_GT(freed, 50) << seed;
    EXPECT_EQ(faster.timing.cycles, run.timing.cycles) << seed;
  }
}

TEST_P(CriticalPathTest, EachDelayOnThePathCountsInFull) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Profiled run(target, seed);
    unsigned delayed = 0;
    Profiled slower(target, seed, [&](Position position, TimedInstruction &part) {
      if (!run.critical.contains(position))
        return;
      part.cycles += 7;
      ++delayed;
    });
    EXPECT_GT(delayed, 10) << seed;
    EXPECT_EQ(slower.timing.cycles, run.timing.cycles + 7 * delayed) << seed;
  }
}

TEST_P(CriticalPathTest, BusyTimeAndStallsAccountForEachPipe) {
  std::set<Stall> seen;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Profiled run(target, seed);
    // Up to its last event, a pipe is either busy or stalled.
    std::map<std::pair<unsigned, Pipe>, double> reached;
    for (const Event &event : run.recording.launches[0].events) {
      if (event.end <= event.ownFrom)
        continue;
      double &time = reached[{event.core, event.pipe}];
      ASSERT_EQ(event.ownFrom, time) << seed;
      time = event.end;
      if (event.kind == TimingEvent::Kind::Stall)
        seen.insert(event.stall);
    }
    std::array<double, pipeCount> busy{};
    for (const auto &[key, spent] : sumUp(run.recording, run.path).pipes)
      busy[static_cast<size_t>(key.second)] += spent.busy;
    for (unsigned pipe = 0; pipe < pipeCount; ++pipe)
      EXPECT_NEAR(busy[pipe], run.timing.pipes[pipe].busyCycles, 0.51) << seed;
  }
  EXPECT_THAT(seen,
              testing::IsSupersetOf({Stall::Launch, Stall::Issue, Stall::QueueFull, Stall::Flag,
                                     Stall::CrossFlag, Stall::Barrier, Stall::L0}));
}

TEST_P(CriticalPathTest, WatchingChangesNoTime) {
  auto write = [](Stream &stream, unsigned core) { writeRandomly(stream, core, 1); };
  EXPECT_EQ(Profiled(target, 1).timing.cycles, timeOf(target, mixedKernel, 1, write).cycles);
}

INSTANTIATE_TEST_SUITE_P(Generations, CriticalPathTest,
                         testing::Values("Ascend910B1", "Ascend950PR_9589"));

} // namespace
} // namespace foothill::test
