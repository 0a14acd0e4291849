#include "tests/simulator/timing/Streams.h"

#include <gmock/gmock.h>
#include <thread>

namespace foothill::test {
namespace {

constexpr uint64_t mib = 1 << 20;
constexpr int64_t tile = 32 << 10;

class ChipTimingTest : public testing::Test {
protected:
  /// The cycles of one block, after the launch.
  double cycles(const Writer &write, const Kernel &kernel = vectorKernel) {
    return timeOf(target, kernel, 1, write).cycles - costs.launchCycles;
  }

  static Writer reading(uint64_t bytesPerCore, bool bypass = false) {
    return [=](Stream &s, unsigned core) {
      for (uint64_t offset = 0; offset < bytesPerCore; offset += tile)
        s.load(core * bytesPerCore + offset, tile, bypass);
    };
  }

  Target target = loadTarget("Ascend910B1");
  CostParameters costs = *target.costs;
};

TEST_F(ChipTimingTest, PipesOverlapUnlessAFlagOrdersThem) {
  double load = cycles([](Stream &s, unsigned) { s.load(0, tile); });
  auto both = [&](bool ordered) {
    return cycles([=](Stream &s, unsigned) {
      s.load(0, tile);
      if (ordered)
        s.order(Pipe::MTE2, Pipe::V);
      s.compute(500);
    });
  };
  EXPECT_EQ(both(false), load);
  EXPECT_NEAR(both(true), load + costs.flagCycles + 500 + costs.vectorLatency, 1);
}

TEST_F(ChipTimingTest, ABarrierExposesTheLatency) {
  auto chain = [&](std::optional<Pipe> barrier) {
    return cycles([=](Stream &s, unsigned) {
      for (int i = 0; i <= 100; ++i) {
        s.compute(64);
        if (barrier)
          s.barrier(*barrier);
      }
    });
  };
  EXPECT_EQ(chain(Pipe::V) - chain(std::nullopt), 100 * costs.vectorLatency);
  EXPECT_GT(chain(Pipe::All), chain(Pipe::V));
}

TEST_F(ChipTimingTest, AFullQueueHoldsBackOtherPipes) {
  auto loadBehind = [&](unsigned count) {
    return cycles([=](Stream &s, unsigned) {
      for (unsigned i = 0; i < count; ++i)
        s.compute(100);
      s.load(0, 64 * tile);
    });
  };
  EXPECT_NEAR(loadBehind(costs.queueDepth + 30) - loadBehind(costs.queueDepth + 10), 2000, 1);
  EXPECT_NEAR(loadBehind(20) - loadBehind(0), 20 * costs.issueCycles, 1);
}

TEST_F(ChipTimingTest, CoresShareMemoryAndComeCloseToTheBound) {
  Timing timing = timeOf(target, vectorKernel, 48, reading(4 * mib));
  EXPECT_EQ(timing.gmReadBytes, 192 * mib);
  EXPECT_EQ(timing.boundLimit, "memory");
  EXPECT_NEAR(timing.boundUs,
              192 * mib / costs.memoryGBps / 1000 + costs.launchCycles / target.clockMHz, 0.01);
  EXPECT_GT(timing.timeUs, timing.boundUs);
  EXPECT_LT(timing.timeUs, 1.03 * timing.boundUs);
  EXPECT_EQ(timing.pipes[static_cast<size_t>(Pipe::MTE2)].instructions, 48 * 128);
  EXPECT_EQ(timing.pipes[static_cast<size_t>(Pipe::MTE2)].cores, 48);
}

TEST_F(ChipTimingTest, ALaterLaunchFindsWhatFitsInL2) {
  auto speedUp = [&](uint64_t bytesPerCore, bool bypass) {
    ChipTiming chip(target);
    for (int i = 0; i < 2; ++i)
      launch(chip, target, vectorKernel, 48, reading(bytesPerCore, bypass));
    Timing timing = chip.finish();
    return static_cast<double>(timing.launches[0].cycles) / timing.launches[1].cycles;
  };
  EXPECT_NEAR(speedUp(2 * mib, false), costs.l2GBps / costs.memoryGBps, 0.6);
  EXPECT_NEAR(speedUp(8 * mib, false), 1, 0.02);
  EXPECT_NEAR(speedUp(3 * mib, true), 1, 0.02);
}

TEST_F(ChipTimingTest, OnePageServesAllCoresAtItsOwnRate) {
  auto rereading = [&](uint64_t apart) {
    return timeOf(target, vectorKernel, 48,
                  [=](Stream &s, unsigned core) {
                    for (int i = 0; i < 200; ++i)
                      s.load(core * apart, 8192);
                  })
        .cycles;
  };
  double expected = 48 * 200 * 8192 / costs.sharedPageRate;
  EXPECT_NEAR(rereading(0), expected, 0.02 * expected);
  EXPECT_LT(rereading(mib), 0.1 * expected);
}

TEST_F(ChipTimingTest, EachCoreThatFetchesTheSameLinesSlowsTheOthers) {
  auto unloaded = std::make_shared<CostParameters>(costs);
  unloaded->loadedRowCycles = unloaded->loadedLatency = 0;
  target.costs = unloaded;
  auto slowdown = [&](unsigned cores) {
    auto fetching = [&](uint64_t apart) -> double {
      return timeOf(target, vectorKernel, cores,
                    [=](Stream &s, unsigned core) {
                      for (int i = 0; i < 100; ++i)
                        s.add(Opcode::Move, {.bypassL2 = true},
                              {view(Space::GM, core * apart, {128, 16}, {4096, 1})},
                              {view(Space::UB, 0, {128, 16}, {16, 1})});
                    })
          .cycles;
    };
    return fetching(0) / fetching(mib);
  };
  for (unsigned cores : {1, 4, 12})
    EXPECT_NEAR(slowdown(cores), 1 + (cores - 1) * costs.sameLineShare, 0.02);
}

TEST_F(ChipTimingTest, AMissTakesLongerWhileMemoryIsBusy) {
  auto slowdown = [&](unsigned cores) {
    auto time = [&](double loadedLatency) {
      auto changed = std::make_shared<CostParameters>(costs);
      changed->loadedLatency = loadedLatency;
      changed->missLatency = 340;
      target.costs = changed;
      return timeOf(target, vectorKernel, cores,
                    [](Stream &s, unsigned core) {
                      for (uint64_t offset = 0; offset < mib; offset += 8192) {
                        s.load(core * mib + offset, 8192);
                        s.barrier(Pipe::MTE2);
                      }
                    })
          .timeUs;
    };
    return time(1000) / time(0);
  };
  EXPECT_LT(slowdown(1), 1.01);
  EXPECT_GT(slowdown(48), 1.4);
}

TEST_F(ChipTimingTest, WhatL2CannotHoldIsWrittenBackAtItsOwnCost) {
  auto writing = [&](uint64_t bytesPerCore) {
    return timeOf(target, vectorKernel, 48,
                  [=](Stream &s, unsigned core) {
                    for (uint64_t offset = 0; offset < bytesPerCore; offset += 4 * tile)
                      s.store(core * bytesPerCore + offset, 4 * tile);
                  })
        .timeUs;
  };
  double expected = 192 * mib * costs.memoryWriteCost / costs.memoryGBps / 1000;
  EXPECT_NEAR(writing(12 * mib) - writing(8 * mib), expected, 0.02 * expected);
}

TEST_F(ChipTimingTest, StridedRowsCostARequestEach) {
  auto unloaded = std::make_shared<CostParameters>(costs);
  unloaded->loadedRowCycles = unloaded->loadedLatency = 0;
  target.costs = unloaded;
  auto rows = [&](int64_t count) {
    return cycles([=](Stream &s, unsigned) {
      s.add(Opcode::Move, {}, {view(Space::GM, 0, {count, 16}, {4096, 1})},
            {view(Space::UB, 0, {count, 16}, {16, 1})});
    });
  };
  EXPECT_NEAR(rows(2000) - rows(1000), 1000 * costs.vectorMissRequestCycles, 1);
}

TEST_F(ChipTimingTest, MmadOverlapsItsLoadsWithItsMultiplies) {
  auto product = [&](int64_t m, int64_t n) {
    return cycles([=](Stream &s, unsigned) { s.mmad(m, 8192, n); }, cubeKernel);
  };
  EXPECT_NEAR(product(128, 256), 65536, 1000);
  // With one row of fractals, loading B takes four times as long as the multiplies.
  EXPECT_NEAR(product(16, 256), 8192 * 2 * (256 / 128.0 + 16 / 256.0), 1000);
}

TEST_F(ChipTimingTest, UnitFlagsOrderAndOverlapMmadAndFixpipe) {
  auto tiles = [&](bool unitFlag, bool flags) {
    return cycles(
        [=](Stream &s, unsigned) {
          for (int i = 0; i < 20; ++i) {
            s.mmad(128, 256, 256, unitFlag);
            if (flags)
              s.order(Pipe::M, Pipe::FIX);
            s.add(Opcode::Fixpipe, {.unitFlag = unitFlag}, {view(Space::L0C, 0, {128 * 256})},
                  {view(Space::GM, 0, {128 * 256})});
            if (flags)
              s.order(Pipe::FIX, Pipe::M);
          }
        },
        cubeKernel);
  };
  EXPECT_GT(tiles(true, false), tiles(false, false));
  EXPECT_LT(tiles(true, false), 0.9 * tiles(false, true));
}

TEST_F(ChipTimingTest, TheCubeWaitsForBothVectorCores) {
  auto after = [&](int64_t first, int64_t second) {
    return cycles(
        [=](Stream &s, unsigned core) {
          if (core == 0) {
            s.add(Opcode::CrossWait, {.to = Pipe::MTE1}, {number(3)});
            s.mmad(128, 64, 128);
          } else {
            s.compute(core == 1 ? first : second);
            s.add(Opcode::CrossSet, {.from = Pipe::V}, {number(3 + 16)});
          }
        },
        mixedKernel);
  };
  EXPECT_EQ(after(100, 1100) - after(100, 100), 1000);
  EXPECT_EQ(after(1100, 100), after(100, 1100));
}

TEST_F(ChipTimingTest, ACrossCoreWaitStopsIssueOnlyOnTheOlderGeneration) {
  auto delayOfOtherPipe = [&] {
    auto with = [&](int64_t k) {
      return cycles(
          [=](Stream &s, unsigned core) {
            if (core == 0) {
              s.mmad(128, k, 128);
              s.add(Opcode::CrossSet, {.from = Pipe::M}, {number(0)});
            } else {
              s.add(Opcode::CrossWait, {.to = Pipe::MTE2}, {number(0)});
              s.compute(50'000);
            }
          },
          mixedKernel);
    };
    return with(2048) - with(1024);
  };
  EXPECT_NEAR(delayOfOtherPipe(), 4096, 100);
  target = loadTarget("Ascend950PR_9589");
  EXPECT_EQ(delayOfOtherPipe(), 0);
}

TEST_F(ChipTimingTest, AnAllCoreFlagWaitsForTheSlowest) {
  Timing timing = timeOf(target, vectorKernel, 4, [](Stream &s, unsigned core) {
    s.compute(core == 0 ? 10'000 : 1);
    s.add(Opcode::CrossSet, {.from = Pipe::V, .scope = SyncScope::AllBlocks}, {number(1)});
    s.add(Opcode::CrossWait, {.scope = SyncScope::AllBlocks}, {number(1)});
    s.compute(core == 3 ? 10'000 : 1);
  });
  EXPECT_NEAR(timing.cycles, costs.launchCycles + 20'000 + costs.crossFlagCycles, 100);
}

TEST_F(ChipTimingTest, ALockSerializesWhateverItsFirstTicket) {
  for (unsigned first : {0, 7}) {
    Timing timing = timeOf(target, vectorKernel, 4, [=](Stream &s, unsigned core) {
      View lock = view(Space::GM, 4096, {}, {}, DType::I64);
      s.add(Opcode::Lock, {}, {number(first + core)}, {lock});
      s.compute(10'000);
      s.add(Opcode::Unlock, {}, {number(first + core + 1)}, {lock});
    });
    EXPECT_NEAR(timing.cycles,
                costs.launchCycles + 4 * (10'000 + costs.hitLatency + costs.writeLatency), 200);
  }
}

TEST_F(ChipTimingTest, ScalarLoadsMissOnceALine) {
  auto loads = [&](uint64_t stride) {
    return cycles([=](Stream &s, unsigned) {
      for (uint64_t i = 0; i < 8; ++i)
        s.add(Opcode::ScalarLoad, {}, {view(Space::GM, i * stride, {}, {})}, {number(0)});
    });
  };
  EXPECT_NEAR(loads(4096) - loads(2), 7 * costs.missLatency, 5);
}

TEST_F(ChipTimingTest, ADeadlockEndsTheRun) {
  Timing timing = timeOf(target, vectorKernel, 2, [](Stream &s, unsigned) {
    s.wait(Pipe::MTE2, Pipe::V);
    for (int i = 0; i < 100; ++i)
      s.compute(1000);
  });
  EXPECT_EQ(timing.pipes[static_cast<size_t>(Pipe::V)].instructions, 0);
  EXPECT_LE(timing.boundUs, timing.timeUs);
}

TEST_F(ChipTimingTest, ManyRunsOnSeveralThreadsAgree) {
  uint64_t expected = timeOf(target, vectorKernel, 48, reading(tile)).cycles;
  std::vector<std::jthread> threads(4);
  for (std::jthread &thread : threads)
    thread = std::jthread([&] {
      for (int run = 0; run < 25; ++run)
        EXPECT_EQ(timeOf(target, vectorKernel, 48, reading(tile)).cycles, expected);
    });
}

} // namespace
} // namespace foothill::test
