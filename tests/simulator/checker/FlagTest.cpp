#include "tests/simulator/checker/KernelTest.h"

namespace foothill {
namespace {

using Flags = KernelTest;
using Deadlocks = KernelTest;
using enum Pipe;

TEST_F(Flags, ADoubleSetIsOneFinding) {
  EXPECT_EQ(misuse, check([](Parts &k) {
              k.core.setFlag(MTE2, V);
              k.core.setFlag(MTE2, V);
              k.core.waitFlag(MTE2, V);
            }));
  ASSERT_EQ(last->findings().size(), 1U);
  EXPECT_THAT(finding().message, HasSubstr("set twice"));
}

TEST_F(Flags, ADoubleSetIsNotAlsoARace) {
  EXPECT_EQ(misuse, check([](Parts &k) {
              for (const Operand &tile : {k.a, k.b}) {
                k.core.move(k.tile(k.x), tile);
                k.core.setFlag(MTE2, V);
              }
              k.core.waitFlag(MTE2, V);
              k.core.elementwise(Function::Add, {k.a, k.b}, k.c);
            }));
}

TEST_F(Flags, IdsBelongToAPairOfPipes) {
  EXPECT_EQ(clean, check([](Parts &k) {
              k.core.setFlag(MTE2, V);
              k.core.sync(MTE2, MTE3);
              k.core.sync(MTE2, V, 7);
              k.core.waitFlag(MTE2, V);
            }));
}

TEST_F(Flags, LeftRaised) {
  EXPECT_EQ(misuse, check([](Parts &k) { k.core.setFlag(V, MTE2, 3); }, 60));
  EXPECT_THAT(finding().fix, HasSubstr("wait_flag[<PIPE_V>, <PIPE_MTE2>, <EVENT_ID3>]"));
  EXPECT_EQ(finding().occurrences, 60U);
}

TEST_F(Flags, IdsOutOfRange) {
  for (int64_t id : {-1, 8})
    EXPECT_EQ(misuse, check([&](Parts &k) { k.core.sync(MTE2, V, id); }));
  EXPECT_EQ(misuse, check([](Parts &k) {
              k.core.crossSet(V, 17, SyncScope::AllBlocks);
              k.core.crossWait(V, 1, SyncScope::AllBlocks);
            }));
  EXPECT_THAT(finding().message, HasSubstr("acts as flag 1"));
}

TEST_F(Flags, PipesThatTakeNone) {
  EXPECT_EQ(misuse, check([](Parts &k) { k.core.sync(V, V); }));
  EXPECT_EQ(misuse, check([](Parts &k) { k.core.sync(M, FIX); }));
  EXPECT_EQ(misuse, check([](Parts &k) { k.core.barrier(S); }));
  EXPECT_EQ(misuse, check([](Parts &k) { k.program.cube().sync(FIX, S); }));
}

/// The cube core sets `count` times, and waits for an answer after every `period`.
std::function<void(ProgramBuilder &)> stream(int64_t periods, int64_t period, bool answered) {
  return [=](ProgramBuilder &program) {
    RoutineBuilder &vector = program.vector(2);
    RoutineBuilder &cube = program.cube();
    cube.loop(0, periods, [&](const Operand &) {
      cube.loop(0, period, [&](const Operand &) { cube.crossSet(FIX, 0); });
      if (answered)
        cube.crossWait(FIX, 1);
    });
    vector.loop(0, periods, [&](const Operand &) {
      vector.loop(0, period, [&](const Operand &) { vector.crossWait(MTE2, 0); });
      if (answered)
        vector.crossSet(MTE2, 1);
    });
  };
}

TEST_F(Flags, ACrossCoreCounterHoldsFifteen) {
  for (const Target *target : {&ascend910(), &ascend950()}) {
    EXPECT_EQ(clean, check([](Parts &k) { stream(1, 15, false)(k.program); }, 1, *target));
    EXPECT_EQ(misuse, check([](Parts &k) { stream(1, 16, false)(k.program); }, 1, *target));
    EXPECT_EQ(clean, check([](Parts &k) { stream(100, 15, true)(k.program); }, 1, *target));
    EXPECT_EQ(misuse, check([](Parts &k) { stream(100, 16, true)(k.program); }, 1, *target));
  }
}

TEST_F(Flags, OverflowDoesNotDependOnTheReceiverBeingQuick) {
  EXPECT_EQ(misuse, check([](Parts &k) {
              RoutineBuilder &cube = k.program.cube();
              cube.loop(0, 16, [&](const Operand &) {
                cube.loop(0, 100'000, [](const Operand &) {});
                cube.crossSet(FIX, 0);
              });
              k.core.loop(0, 16, [&](const Operand &) { k.core.crossWait(MTE2, 0); });
            }));
}

TEST_F(Flags, ACrossCoreSetThatNoWaitTakes) {
  EXPECT_EQ(misuse, check([](Parts &k) { k.program.cube().crossSet(FIX, 2); }));
  EXPECT_THAT(finding().message, HasSubstr("cross-core flag 2 still holds 1 set"));
}

TEST_F(Deadlocks, AWaitOnAnotherId) {
  EXPECT_EQ(deadlock, check([](Parts &k) {
              k.core.loop(0, 4, [&](const Operand &) {
                k.core.setFlag(MTE2, V, 0);
                k.core.waitFlag(MTE2, V, 1);
              });
            }));
  EXPECT_EQ(finding().message,
            "deadlock: pipe V waits for flag MTE2->V event 1, which nothing sets");
  EXPECT_EQ(finding().notes.at(1).message, "this set has another id");
}

TEST_F(Deadlocks, AnUnprimedLoopIsFoundAtOnce) {
  EXPECT_EQ(deadlock, check([](Parts &k) {
              k.core.loop(0, int64_t{1} << 40, [&](const Operand &) {
                k.core.waitFlag(V, MTE2);
                k.core.sync(MTE2, V);
                k.core.setFlag(V, MTE2);
              });
            }));
  EXPECT_THAT(finding().fix, HasSubstr("before the loop at line"));
}

TEST_F(Deadlocks, ASkippedSet) {
  EXPECT_EQ(deadlock, check(
                          [](Parts &k) {
                            k.core.when(k.core.blockIndex(), [&] { k.core.setFlag(V, S); });
                            k.core.waitFlag(V, S);
                          },
                          3));
  EXPECT_THAT(finding().message, HasSubstr("set fewer times"));
  EXPECT_THAT(finding().notes[0].message, HasSubstr("block 0"));
}

TEST_F(Deadlocks, ABarrierBetweenAWaitAndItsSet) {
  EXPECT_EQ(deadlock, check([](Parts &k) {
              k.core.waitFlag(MTE2, V);
              k.drain();
              k.core.setFlag(MTE2, V);
            }));
  EXPECT_THAT(finding().fix, HasSubstr("move the set"));
}

TEST_F(Deadlocks, TheCubeNeedsBothVectorCores) {
  EXPECT_EQ(deadlock, check([](Parts &k) {
              k.program.vector(2);
              k.core.when(k.core.subBlockIndex(), [&] { k.core.crossSet(MTE3, 4); });
              k.program.cube().crossWait(MTE2, 4);
            }));
  EXPECT_THAT(finding().message,
              HasSubstr("vector core 0 of block 0 has ended without setting it"));
}

TEST_F(Deadlocks, CoresThatWaitForEachOther) {
  EXPECT_EQ(deadlock, check([](Parts &k) {
              k.program.cube().crossWait(MTE2, 0);
              k.program.cube().crossSet(FIX, 1);
              k.core.crossWait(MTE2, 1);
              k.core.crossSet(MTE3, 0);
            }));
  EXPECT_THAT(finding().message, HasSubstr("is waiting too"));
  EXPECT_THAT(last->text(), HasSubstr("waits here for cross-core flag 1"));
}

TEST_F(Deadlocks, AnAllBlockFlagNeedsEveryBlockOnTheChip) {
  auto build = [](Parts &k) {
    k.core.crossSet(V, 14, SyncScope::AllBlocks);
    k.core.crossWait(V, 14, SyncScope::AllBlocks);
  };
  EXPECT_EQ(clean, check(build, 48));
  EXPECT_EQ(deadlock, check(build, 49));
  EXPECT_EQ(finding().fix, "launch at most 48 blocks");
}

TEST_F(Deadlocks, ABlockThatSkipsItsLock) {
  EXPECT_EQ(deadlock, check(
                          [](Parts &k) {
                            Operand lock = k.core.view(k.y, 0, {}, {});
                            lock.type = DType::I64;
                            Operand block = k.core.blockIndex();
                            k.core.when(block, [&] { k.core.emit(Opcode::Lock, {block}, {lock}); });
                          },
                          2));
  EXPECT_THAT(finding().message, HasSubstr("stays at ticket 0"));
}

TEST_F(Deadlocks, AQueueThatFillsOnlyInTheTimingModelIsRemarkedOn) {
  options = {};
  for (int64_t queued : {2, 1000}) {
    EXPECT_EQ(clean, check([&](Parts &k) {
                k.core.waitFlag(MTE2, V);
                k.core.loop(0, queued, [&](const Operand &) { k.core.barrier(V); });
                k.core.setFlag(MTE2, V);
              }));
    EXPECT_EQ(last->result.report.remarks.size(), queued == 2 ? 0U : 1U);
  }
}

TEST_F(Deadlocks, AreFoundWithTheCheckerOffAndTimingOn) {
  options = {.values = false, .check = false};
  EXPECT_EQ(deadlock, check([](Parts &k) { k.core.waitFlag(MTE2, V); }, 100));
}

} // namespace
} // namespace foothill
