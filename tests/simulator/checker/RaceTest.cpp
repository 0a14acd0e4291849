#include "tests/simulator/checker/KernelTest.h"

namespace foothill {
namespace {

using Races = KernelTest;
using enum Pipe;

TEST_F(Races, ReadAfterWriteNamesBothPlacesAndTheFix) {
  const unsigned line = __LINE__ + 1;
  const Kinds found = check([](Parts &k) {
    k.core.move(k.tile(k.x), k.a);
    k.core.elementwise(Function::Exp, {k.core.slice(k.a, {8}, {8})}, k.core.slice(k.b, {0}, {8}));
  });
  EXPECT_EQ(race, found);
  EXPECT_EQ(finding().message, "read-after-write race on UB buffer %a: elementwise on V may read "
                               "bytes 32 to 63 before move on MTE2 has written them");
  ASSERT_EQ(finding().notes.size(), 2U);
  EXPECT_EQ(finding().notes[1].location.line, line + 1);
  EXPECT_EQ(finding().notes[0].location.line, line + 2);
  EXPECT_THAT(finding().fix, HasSubstr("set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]"));
}

TEST_F(Races, RepeatsMergeAndNameTheIteration) {
  EXPECT_EQ(race, check([](Parts &k) {
              k.core.loop(0, 5, [&](Operand i) {
                k.core.move(k.tile(k.x, i), k.a);
                k.core.sync(MTE2, MTE3);
                k.core.move(k.a, k.tile(k.y, i));
              });
            }));
  ASSERT_EQ(last->findings().size(), 1U);
  EXPECT_EQ(finding().occurrences, 4U);
  EXPECT_THAT(finding().message, HasSubstr("write-after-read"));
  EXPECT_THAT(finding().notes[0].message, HasSubstr("at index 1 of the loop"));
  EXPECT_THAT(finding().notes[1].message, HasSubstr("at index 0 of the loop"));
}

TEST_F(Races, OneMissingFlagIsOneFinding) {
  EXPECT_EQ(race, check([](Parts &k) {
              k.core.loop(0, 4, [&](Operand i) {
                k.core.move(k.tile(k.x, i), k.a);
                k.core.sync(MTE2, V);
                k.core.elementwise(Function::Exp, {k.a}, k.a);
                k.core.sync(V, MTE3);
                k.core.move(k.a, k.tile(k.y, i));
              });
            }));
  ASSERT_EQ(last->findings().size(), 1U) << last->text();
  EXPECT_THAT(finding().fix, HasSubstr("<PIPE_MTE3>, <PIPE_MTE2>"));
}

TEST_F(Races, TwoMissingFlagsAreTwoFindings) {
  check([](Parts &k) {
    k.core.elementwise(Function::Exp, {k.a}, k.b);
    k.core.move(k.a, k.tile(k.y));
    k.core.move(k.tile(k.x), k.a);
  });
  EXPECT_EQ(last->findings().size(), 2U) << last->text();
}

TEST_F(Races, TheFixAvoidsIdsInUse) {
  check([](Parts &k) {
    k.core.sync(MTE2, V, 0);
    k.core.move(k.tile(k.x), k.a);
    k.fill(k.a);
  });
  EXPECT_THAT(finding().fix, HasSubstr("<EVENT_ID1>"));
}

TEST_F(Races, FlagsChainAndCoverOnlyEarlierWork) {
  for (bool setFirst : {false, true})
    EXPECT_EQ(setFirst ? race : clean, check([&](Parts &k) {
                if (setFirst)
                  k.core.setFlag(MTE2, V);
                k.core.move(k.tile(k.x), k.a);
                if (!setFirst)
                  k.core.setFlag(MTE2, V);
                k.core.waitFlag(MTE2, V);
                k.core.sync(V, MTE3);
                k.core.move(k.a, k.tile(k.y));
              }));
}

TEST_F(Races, AWaitMayBeIssuedBeforeItsSet) {
  EXPECT_EQ(clean, check([](Parts &k) {
              k.core.waitFlag(MTE2, MTE3);
              k.core.move(k.a, k.tile(k.y));
              k.core.move(k.tile(k.x, 1), k.a);
              k.core.setFlag(MTE2, MTE3);
            }));
  EXPECT_EQ(y(3), 67);
}

TEST_F(Races, WithinAPipeByTheTargetsRules) {
  auto chain = [](const std::function<void(Parts &)> &between) {
    return [=](Parts &k) {
      k.fill(k.a);
      between(k);
      k.core.elementwise(Function::Exp, {k.a}, k.b);
    };
  };
  EXPECT_EQ(race, check(chain([](Parts &) {})));
  EXPECT_THAT(finding().fix, HasSubstr("pipe_barrier[<PIPE_V>]"));
  EXPECT_EQ(clean, check(chain([](Parts &) {}), 1, ascend950()));
  EXPECT_EQ(clean, check(chain([](Parts &k) { k.core.barrier(V); })));
  EXPECT_EQ(race, check(chain([](Parts &k) { k.core.barrier(MTE2); })));
  EXPECT_EQ(race, check(chain([](Parts &k) { k.core.sync(V, MTE2); })));
  EXPECT_EQ(clean, check(chain([](Parts &k) {
              k.core.sync(V, MTE2);
              k.core.sync(MTE2, V);
            })));
}

TEST_F(Races, InterleavedViewsDoNotMeet) {
  for (int64_t offset : {8, 15})
    EXPECT_EQ(offset == 8 ? clean : race, check([&](Parts &k) {
                k.core.move(k.core.view(k.x, 0, {3, 8}, {8, 1}),
                            k.core.view(k.a, 0, {3, 8}, {16, 1}));
                k.fill(k.core.view(k.a, offset, {3, 8}, {16, 1}));
              }));
}

TEST_F(Races, ALoopInPlaceOnAdjacentTilesNeedsNoBarrier) {
  for (int64_t length : {8, 9})
    EXPECT_EQ(length == 8 ? clean : race, check([&](Parts &k) {
                k.core.loop(0, 4, [&](Operand i) {
                  Operand part = k.core.slice(k.a, {k.core.scalar(Function::Mul, i, 8)}, {length});
                  k.core.elementwise(Function::Sub, {part, part}, part);
                });
              }));
}

TEST_F(Races, StoresOfSeveralPartsOverlapFromOneIterationToTheNext) {
  for (int64_t gap : {8, 16})
    EXPECT_EQ(gap == 16 ? clean : race, check([&](Parts &k) {
                k.fill(k.a);
                k.drain();
                k.core.loop(0, 2, [&](Operand i) {
                  Operand start = k.core.scalar(Function::Mul, i, 8);
                  Operand part = k.core.slice(k.a, {0}, {8});
                  k.core.emit(Opcode::Move, {part, part},
                              {k.core.slice(k.y, {k.core.scalar(Function::Add, start, gap)}, {8}),
                               k.core.slice(k.y, {start}, {8})});
                });
              }));
}

TEST_F(Races, ReusedAddressesNameBothBuffers) {
  EXPECT_EQ(race, check([](Parts &k) {
              k.core.move(k.tile(k.x), k.a);
              k.fill(k.core.local("%alias", Space::UB, DType::F32, 224, {8}));
            }));
  EXPECT_THAT(finding().notes[1].message, HasSubstr("as %a"));
}

TEST_F(Races, ScratchIsWritten) {
  EXPECT_EQ(race, check([](Parts &k) {
              k.core.move(k.tile(k.x), k.c);
              k.core.elementwise(Function::Exp, {k.a}, k.b).scratch = {k.c};
            }));
}

TEST_F(Races, IssueOrderDoesNotOrderAScalarWrite) {
  for (bool flagged : {false, true})
    EXPECT_EQ(flagged ? clean : race, check([&](Parts &k) {
                k.core.scalarStore(0, k.a, 0);
                if (flagged)
                  k.core.sync(S, V);
                k.core.elementwise(Function::Exp, {k.a}, k.b);
              }));
}

TEST_F(Races, AWaitOnTheScalarPipeHoldsEveryPipe) {
  EXPECT_EQ(clean, check([](Parts &k) {
              k.core.move(k.tile(k.x), k.a);
              k.core.sync(MTE2, S);
              k.core.move(k.a, k.tile(k.y));
            }));
}

TEST_F(Races, GmIsUnorderedBetweenThePipesOfOneCore) {
  for (bool flagged : {false, true})
    EXPECT_EQ(flagged ? clean : race, check([&](Parts &k) {
                k.fill(k.a);
                k.drain();
                k.core.move(k.a, k.tile(k.y));
                if (flagged)
                  k.core.sync(MTE3, MTE2);
                k.core.move(k.tile(k.y), k.b);
              }));
}

TEST_F(Races, BlocksAreUnorderedEvenOnOneCore) {
  const int64_t cores = ascend910().vectorCores;
  EXPECT_EQ(race, check(
                      [&](Parts &k) {
                        Operand place = k.core.scalar(Function::Rem, k.core.blockIndex(), cores);
                        k.fill(k.a);
                        k.drain();
                        k.core.move(k.core.slice(k.a, {0}, {1}), k.core.slice(k.y, {place}, {1}));
                        k.drain();
                      },
                      cores + 1));
  EXPECT_THAT(finding().message, HasSubstr("in block 48"));
}

TEST_F(Races, AtomicsRaceOnlyWithPlainAccesses) {
  for (bool alsoReads : {false, true})
    EXPECT_EQ(alsoReads ? race : clean, check(
                                            [&](Parts &k) {
                                              k.fill(k.a);
                                              k.drain();
                                              k.core.move(k.a, k.tile(k.y)).modes = {
                                                  .function = Function::Add, .atomic = true};
                                              k.drain();
                                              if (alsoReads)
                                                k.core.move(k.tile(k.y), k.b);
                                            },
                                            100));
  EXPECT_EQ(y(0), 100);
}

TEST_F(Races, ScalarWritesConflictByCacheLine) {
  for (int64_t step : {15, 16})
    EXPECT_EQ(step == 16 ? clean : race,
              check(
                  [&](Parts &k) {
                    k.core.scalarStore(0, k.y,
                                       k.core.scalar(Function::Mul, k.core.blockIndex(), step));
                  },
                  2));
}

TEST_F(Races, AnotherBlockMayReadTheRestOfAWrittenLine) {
  EXPECT_EQ(clean, check(
                       [](Parts &k) {
                         k.core.scalarLoad(k.y, 1);
                         k.core.when(k.core.blockIndex(), [&] { k.core.scalarStore(0, k.y, 0); });
                       },
                       2));
}

TEST_F(Races, AScalarWriteToGmNeedsAFlush) {
  for (bool flushed : {false, true})
    EXPECT_EQ(flushed ? clean : race, check([&](Parts &k) {
                k.core.scalarStore(0, k.y, 0);
                if (flushed)
                  k.core.emit(Opcode::FlushCache, {}, {});
                k.drain();
                k.core.move(k.tile(k.y), k.a);
              }));
}

TEST_F(Races, ACachedLineGoesStale) {
  auto build = [](bool cached, bool flushed) {
    return [=](Parts &k) {
      if (cached)
        k.core.scalarLoad(k.y, 15);
      k.fill(k.a);
      k.drain();
      k.core.move(k.core.slice(k.a, {0}, {8}), k.core.slice(k.y, {0}, {8}));
      k.drain();
      if (flushed)
        k.core.emit(Opcode::FlushCache, {}, {});
      k.core.scalarLoad(k.y, 0);
    };
  };
  EXPECT_EQ(clean, check(build(false, false)));
  EXPECT_EQ(clean, check(build(true, true)));
  EXPECT_EQ(race, check(build(true, false)));
  EXPECT_THAT(finding().message, HasSubstr("stale cache line"));
}

TEST_F(Races, AnAllBlockFlagPublishesOnlyItsPipe) {
  for (Pipe from : {MTE2, MTE3})
    EXPECT_EQ(from == MTE3 ? clean : race,
              check(
                  [&](Parts &k) {
                    Operand block = k.core.blockIndex();
                    k.fill(k.a);
                    k.drain();
                    k.core.move(k.a, k.tile(k.y, block));
                    k.core.crossSet(from, 14, SyncScope::AllBlocks);
                    k.core.crossWait(MTE2, 14, SyncScope::AllBlocks);
                    k.core.move(k.tile(k.y, k.core.scalar(Function::Sub, 7, block)), k.b);
                  },
                  8));
}

TEST_F(Races, AnAllBlockFlagAlsoOrdersACoresOwnMemory) {
  EXPECT_EQ(clean, check(
                       [](Parts &k) {
                         k.core.move(k.tile(k.x), k.a);
                         k.core.crossSet(MTE2, 14, SyncScope::AllBlocks);
                         k.core.crossWait(V, 14, SyncScope::AllBlocks);
                         k.fill(k.a);
                       },
                       2));
}

TEST_F(Races, ACrossWaitHoldsOnlyItsPipeOnThe950) {
  auto build = [](Parts &k) {
    k.program.vector(2);
    Operand own = k.core.subBlockIndex();
    k.fill(k.a);
    k.drain();
    k.core.move(k.a, k.tile(k.y, own));
    k.core.crossSet(MTE3, 0, SyncScope::SubBlocks);
    k.core.crossWait(V, 0, SyncScope::SubBlocks);
    k.core.move(k.tile(k.y, k.core.scalar(Function::Sub, 1, own)), k.b);
  };
  EXPECT_EQ(clean, check(build));
  EXPECT_EQ(race, check(build, 1, ascend950()));
}

TEST_F(Races, ATicketLockOrdersItsHolders) {
  for (bool readInside : {false, true})
    EXPECT_EQ(readInside ? clean : race,
              check(
                  [&](Parts &k) {
                    Operand lock = k.core.view(k.y, 64, {}, {});
                    lock.type = DType::I64;
                    Operand block = k.core.blockIndex();
                    if (!readInside)
                      k.core.move(k.tile(k.y), k.a);
                    k.core.emit(Opcode::Lock, {block}, {lock});
                    if (readInside)
                      k.core.move(k.tile(k.y), k.a);
                    k.core.sync(MTE2, V);
                    k.core.elementwise(Function::Add, {k.a, k.core.constantF32(1)}, k.a);
                    k.core.sync(V, MTE3);
                    k.core.move(k.a, k.tile(k.y));
                    k.core.emit(Opcode::Unlock, {k.core.scalar(Function::Add, block, 1)}, {lock});
                  },
                  5000));
  EXPECT_EQ(y(0), 5000);
}

/// Two products into one accumulator, each drained to GM.
Kinds checkCube(bool unitFlags, bool protectL1) {
  ProgramBuilder program;
  unsigned x = program.buffer("%x", DType::F16, {16, 16});
  unsigned y = program.buffer("%y", DType::F32, {32, 16});
  RoutineBuilder &core = program.cube();
  Operand a = core.local("%a", Space::L1, DType::F16, 0, {1, 1, 16, 16});
  Operand c = core.local("%c", Space::L0C, DType::F32, 0, {1, 1, 16, 16});
  core.loop(0, 2, [&](Operand i) {
    core.emit(Opcode::Nd2Nz, {core.argument(x)}, {a});
    core.sync(MTE2, MTE1);
    core.mmad(a, a, c, 1, 16, 16, 16).modes = {.unitFlag = unitFlags, .keepsUnitFlag = true};
    core.mmad(a, a, c, 0, 16, 16, 16).modes.unitFlag = unitFlags;
    if (protectL1)
      core.sync(MTE1, MTE2);
    Operand rows = core.slice(core.argument(y), {core.scalar(Function::Mul, i, 16), 0}, {16, 16});
    core.emit(Opcode::Fixpipe, {c}, {rows}, {.unitFlag = unitFlags});
  });
  return TestRun(program.finish()).run().errors();
}

TEST_F(Races, UnitFlagsOrderL0CButNotL1) {
  EXPECT_EQ(clean, checkCube(true, true));
  EXPECT_EQ(race, checkCube(false, true));
  EXPECT_EQ(race, checkCube(true, false));
}

} // namespace
} // namespace foothill
