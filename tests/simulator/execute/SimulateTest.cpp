#include "simulator/execute/ScalarUnit.h"
#include "simulator/functional/Functional.h"
#include "simulator/report/Files.h"
#include "tests/simulator/checker/KernelTest.h"

#include <cmath>

namespace foothill {
namespace {

using enum Pipe;

class Execute : public KernelTest {
protected:
  std::string refusal(const std::function<void(Parts &)> &build, unsigned blocks = 1) {
    try {
      check(build, blocks);
    } catch (const InputError &error) {
      return error.what();
    }
    return "not refused";
  }

  /// y = 2 x in four tiles through one buffer, with one of its three flags left out.
  static std::function<void(Parts &)> doubling(int missing) {
    return [=](Parts &k) {
      k.core.loop(0, 4, [&](Operand i) {
        Operand tile =
            k.core.scalar(Function::Add, k.core.scalar(Function::Mul, k.core.blockIndex(), 4), i);
        k.core.move(k.tile(k.x, tile), k.a);
        if (missing != 0)
          k.core.sync(MTE2, V);
        k.core.elementwise(Function::Add, {k.a, k.a}, k.a);
        if (missing != 1)
          k.core.sync(V, MTE3);
        k.core.move(k.a, k.tile(k.y, tile));
        if (missing != 2)
          k.core.sync(MTE3, MTE2);
      });
    };
  }

  bool isDoubled(size_t count) {
    for (size_t index = 0; index < count; ++index)
      if (y(index) != 2.0F * index)
        return false;
    return true;
  }
};

TEST(Interpreter, AgreesWithTheFunctionalModel) {
  const int64_t values[] = {0,    1,          -1,        7,         -9,       127,
                            -128, 0x80000000, INT32_MIN, INT64_MAX, INT64_MIN};
  for (DType type : {DType::I8, DType::I32, DType::I64, DType::U32})
    for (size_t index = 0; index < enumCount<Function>; ++index) {
      const auto function = static_cast<Function>(index);
      Instruction instruction{.opcode = Opcode::Scalar, .modes = {.function = function}};
      for (Reg reg = 0; reg < inputCount(function); ++reg)
        instruction.inputs.push_back({.type = type, .value = reg});
      instruction.outputs = {{.type = isComparison(function) ? DType::I1 : type, .value = 3}};
      const Routine routine{
          .registers = {0, 0, 0, 0}, .parameters = {0, 1, 2}, .code = {instruction, {}}};
      const execute::DecodedRoutine code(routine, {});
      execute::ScalarUnit unit(code);
      for (uint64_t a : values)
        for (uint64_t b : values) {
          const uint64_t inputs[] = {a, b, 5};
          int64_t fuel = 10;
          unit.start(inputs);
          ASSERT_EQ(unit.run(fuel), &routine.code[1]);
          ASSERT_EQ(unit[3], evaluateScalar(instruction, inputs))
              << nameOf(function) << " " << nameOf(type) << " " << a << " " << b;
        }
    }
}

TEST_F(Execute, OnChipMemoryStartsPoisoned) {
  options.check = false;
  check([](Parts &k) { k.core.move(k.c, k.tile(k.y)); });
  EXPECT_TRUE(std::isnan(y(0)));
  EXPECT_EQ(last->result.writtenBuffers, std::vector{last->arguments[1]});
}

TEST_F(Execute, ALateScheduleTurnsEachRaceIntoAWrongValue) {
  options.check = false;
  for (int missing = 0; missing < 4; ++missing) {
    options.schedule = Schedule::InOrder;
    check(doubling(missing));
    EXPECT_TRUE(isDoubled(256));
    options.schedule = Schedule::Late;
    check(doubling(missing));
    EXPECT_EQ(isDoubled(256), missing == 3) << missing;
  }
}

TEST_F(Execute, ARandomScheduleFollowsItsSeed) {
  options.schedule = Schedule::Random;
  std::set<std::vector<std::byte>> results;
  for (options.seed = 0; options.seed < 10; ++options.seed) {
    check(doubling(2));
    const std::vector<std::byte> first = last->buffers[1];
    check(doubling(2));
    EXPECT_EQ(last->buffers[1], first);
    results.insert(first);
    EXPECT_EQ(clean, check(doubling(3), 4));
    EXPECT_TRUE(isDoubled(1024));
  }
  EXPECT_GT(results.size(), 1U);
}

TEST_F(Execute, ReportsDoNotDependOnTheThreads) {
  std::set<std::string> reports;
  for (unsigned threads : {1, 2, 7}) {
    // With values, a race between blocks would be one between the host's threads too.
    options = {.values = false, .threads = threads};
    EXPECT_EQ(race, check(
                        [](Parts &k) {
                          k.fill(k.a);
                          k.drain();
                          k.core.loop(0, 700, [&](Operand i) {
                            Operand at = k.core.scalar(Function::Add, i, k.core.blockIndex());
                            k.core.move(k.a, k.core.slice(k.y, {at}, {64}));
                            k.core.barrier(MTE3);
                          });
                        },
                        60));
    std::ostringstream json;
    writeJson(json, last->result.report);
    reports.insert(json.str());
  }
  EXPECT_EQ(reports.size(), 1U);
}

TEST_F(Execute, ValuesAndCyclesOverManyRoundsDoNotDependOnTheThreads) {
  std::set<uint64_t> cycles;
  for (unsigned threads : {1, 2, 7}) {
    options = {.threads = threads};
    auto count = [](Parts &k) {
      const Operand own = k.tile(k.y, k.core.blockIndex());
      k.fill(k.a, 0);
      k.fill(k.b);
      k.core.loop(0, 500, [&](const Operand &) {
        k.drain();
        k.core.elementwise(Function::Add, {k.a, k.b}, k.a);
        k.drain();
        k.core.move(k.a, own);
      });
    };
    EXPECT_EQ(clean, check(count, 16));
    EXPECT_EQ(std::ranges::count(last->data<float>(1), 500), 1024);
    cycles.insert(last->result.report.timing->cycles);
  }
  EXPECT_EQ(cycles.size(), 1U);
}

TEST_F(Execute, TimingIsTheSameWithValuesAndChecksOff) {
  options = {};
  check(doubling(3), 4);
  const uint64_t cycles = last->result.report.timing->cycles;
  options = {.values = false, .check = false};
  check(doubling(3), 4);
  EXPECT_EQ(last->result.report.timing->cycles, cycles);
  EXPECT_EQ(y(1), 0);
}

TEST_F(Execute, ValuesThatSteerAreComputedAnyway) {
  options = {.values = false, .check = false};
  check([](Parts &k) {
    Operand count = k.core.local("%count", Space::UB, DType::I64, 1024, {4});
    k.core.scalarStore(3, count, 0);
    k.core.loop(0, k.core.scalarLoad(count, 0), [&](const Operand &) { k.fill(k.a); });
  });
  EXPECT_EQ(last->result.report.timing->pipes[static_cast<size_t>(V)].instructions, 3U);
}

TEST_F(Execute, PrintsAndAssertions) {
  EXPECT_EQ(Kinds{FindingKind::Assertion},
            check(
                [](Parts &k) {
                  Operand block = k.core.blockIndex();
                  k.core.emit(Opcode::Print, {block, k.core.slice(k.x, {block}, {2})}, {}).text =
                      "x:";
                  k.core.emit(Opcode::Assert, {block}, {}).text = "not the first";
                },
                2));
  EXPECT_THAT(last->result.report.prints,
              testing::ElementsAre("[the vector core of block 0] x: 0 [0, 1]",
                                   "[the vector core of block 1] x: 1 [1, 2]"));
  EXPECT_EQ(finding().message, "assertion failed: not the first");
  EXPECT_EQ(finding().occurrences, 1U);
}

TEST_F(Execute, RefusesWhatTheTargetLacksAtItsLine) {
  EXPECT_THAT(refusal([](Parts &k) {
                k.a.type = DType::F64;
                k.core.elementwise(Function::Exp, {k.a}, k.a);
              }),
              testing::ContainsRegex(
                  "SimulateTest.cpp:[0-9]+: error: .* no vector elementwise exp on f64"));
  EXPECT_THAT(refusal([](Parts &k) { k.core.move(k.tile(k.x), k.tile(k.y)); }),
              HasSubstr("from GM to GM"));
  EXPECT_THAT(refusal([](Parts &k) {
                k.core.move(k.tile(k.x), k.core.local("%l", Space::L1, DType::F32, 0, {64}));
              }),
              HasSubstr("no L1 on the vector core"));
  EXPECT_THAT(refusal([](Parts &) {}, 1 << 30), HasSubstr("cannot launch"));
}

TEST_F(Execute, RefusesAnEndlessLoop) {
  for (bool timing : {false, true}) {
    options.timing = timing;
    EXPECT_THAT(refusal([](Parts &k) {
                  Operand counter = k.core.newRegister();
                  const uint32_t top = k.core.routine.code.size();
                  k.core.emit(Opcode::Scalar, {counter, k.core.constant(1)}, {counter},
                              {.function = Function::Add});
                  k.core.barrier(V);
                  k.core.emit(Opcode::Jump, {}, {}).target = top;
                }),
                HasSubstr("never ends"));
  }
  options.maxInstructions = 1'000'000;
  EXPECT_THAT(refusal([](Parts &k) { k.core.loop(0, INT64_MAX, [](const Operand &) {}); }),
              HasSubstr("after 1,000,000 instructions"));
}

TEST_F(Execute, WarnsOfRedundantSyncWithItsCost) {
  options = {.warnRedundantSync = true};
  check(doubling(3));
  EXPECT_EQ(last->text(), "");

  auto build = [](bool withBarrier) {
    return [=](Parts &k) {
      k.core.move(k.tile(k.x), k.a);
      if (withBarrier)
        k.core.barrier(All);
      k.core.move(k.tile(k.x, 1), k.b);
      k.core.sync(MTE2, MTE3);
      k.core.move(k.b, k.tile(k.y)).modes = {.function = Function::Add, .atomic = true};
      k.core.barrier(All);
    };
  };
  check(build(false));
  EXPECT_EQ(last->text(), "");
  const uint64_t without = last->result.report.timing->cycles;
  EXPECT_EQ(clean, check(build(true)));
  const uint64_t cost = last->result.report.timing->cycles - without;
  ASSERT_EQ(last->findings().size(), 1U);
  EXPECT_THAT(finding().message, HasSubstr("barrier on ALL"));
  EXPECT_THAT(finding().message, HasSubstr("costs " + std::to_string(cost) + " simulated cycles"));
  EXPECT_EQ(y(0), 64) << "the reruns must not add to memory again";
}

TEST_F(Execute, OfTwoFlagsThatCoverForEachOtherOnlyOneIsRedundant) {
  options.warnRedundantSync = true;
  check([](Parts &k) {
    Operand trips = k.core.local("%trips", Space::UB, DType::I64, 1024, {4});
    k.core.scalarStore(1, trips, 0);
    k.core.loop(0, k.core.scalarLoad(trips, 0), [&](const Operand &) {
      k.core.move(k.tile(k.x), k.a);
      k.core.sync(MTE2, MTE3, 0);
      k.core.sync(MTE2, MTE3, 1);
      k.core.move(k.a, k.tile(k.y));
    });
  });
  ASSERT_EQ(last->findings().size(), 1U);
  EXPECT_EQ(finding().kind, FindingKind::RedundantSync);
  EXPECT_EQ(finding().notes.size(), 2U);
}

} // namespace
} // namespace foothill
