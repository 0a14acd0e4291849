#include "tests/simulator/checker/KernelTest.h"

#include <random>

namespace foothill {
namespace {

class Undefined : public KernelTest {
protected:
  /// Stores the first `count` elements of a view to the output.
  static void store(Parts &k, const Operand &view, int64_t count) {
    k.drain();
    k.core.move(k.core.view(view, 0, {count}, {1}), k.core.slice(k.y, {0}, {count}));
  }

  /// Defines only the first 13 elements of %a.
  static void loadPart(Parts &k) {
    k.core.move(k.core.slice(k.x, {0}, {13}), k.core.slice(k.a, {0}, {13}));
    k.drain();
  }

  /// Expects that `build` defines exactly the first `count` elements of %b.
  void expectDefined(int64_t count, const std::function<void(Parts &)> &build) {
    for (int64_t extra : {0, 1})
      EXPECT_EQ(extra ? uninitialized : clean, check([&](Parts &k) {
                  loadPart(k);
                  build(k);
                  store(k, k.b, count + extra);
                }))
          << last->text();
  }
};

TEST_F(Undefined, PaddingIsHarmlessUntilStored) {
  expectDefined(13, [](Parts &k) { k.core.elementwise(Function::Exp, {k.a}, k.b); });
  EXPECT_THAT(finding().message, HasSubstr("bytes 52 to 55 of %y"));
  EXPECT_THAT(finding().notes.at(1).message, HasSubstr("bytes 52 to 255 of UB buffer %a"));
}

TEST_F(Undefined, AReductionTakesInItsWholeRow) {
  expectDefined(1, [](Parts &k) {
    k.core.emit(Opcode::Reduce, {k.core.view(k.a, 0, {8, 8}, {8, 1})},
                {k.core.view(k.b, 0, {8, 1}, {1, 1})}, {.function = Function::Add});
  });
}

TEST_F(Undefined, AScanSpoilsWhatFollowsAndASortItsLine) {
  expectDefined(
      13, [](Parts &k) { k.core.emit(Opcode::Scan, {k.a}, {k.b}, {.function = Function::Add}); });
  expectDefined(0, [](Parts &k) {
    k.core.emit(Opcode::Scan, {k.a}, {k.b}, {.function = Function::Add, .reverse = true});
  });
  expectDefined(8, [](Parts &k) {
    k.core.emit(Opcode::Sort, {k.core.view(k.a, 0, {8, 8}, {8, 1})},
                {k.core.view(k.b, 0, {8, 8}, {8, 1})}, {.axis = 1});
  });
}

TEST_F(Undefined, PackedMasksAreFollowedBitByBit) {
  expectDefined(13, [](Parts &k) {
    Operand mask = k.core.local("%mask", Space::UB, DType::I1, 1024, {64});
    k.core.elementwise(Function::Lt, {k.a, k.core.constantF32(5)}, mask);
    k.drain();
    k.core.elementwise(Function::Select, {mask, k.core.constantF32(1), k.core.constantF32(2)}, k.b);
  });
}

TEST_F(Undefined, ASelectOrAnAndMasksItOut) {
  for (bool throughAnd : {false, true})
    for (float limit : {13, 14})
      EXPECT_EQ(limit == 13 ? clean : uninitialized, check([&](Parts &k) {
                  Operand mask = k.core.local("%mask", Space::UB, DType::I1, 1024, {64});
                  Operand other = k.core.local("%other", Space::UB, DType::I1, 1056, {64});
                  k.core.move(k.tile(k.x), k.c);
                  loadPart(k);
                  k.core.elementwise(Function::Lt, {k.c, k.core.constantF32(limit)}, mask);
                  k.core.elementwise(Function::Lt, {k.a, k.c}, other);
                  k.drain();
                  if (throughAnd)
                    k.core.elementwise(Function::And, {other, mask}, mask);
                  k.drain();
                  k.core.elementwise(Function::Select, {mask, throughAnd ? k.c : k.a, k.c}, k.b);
                  store(k, k.b, 64);
                }));
}

TEST_F(Undefined, AGatherTakesOnlyWhatItPicks) {
  expectDefined(7, [](Parts &k) {
    Operand indices = k.core.local("%indices", Space::UB, DType::I32, 1024, {32});
    k.core.emit(Opcode::Arange, {k.core.constant(0), k.core.constant(2)}, {indices});
    k.drain();
    k.core.emit(Opcode::Gather, {k.a, indices}, {k.core.slice(k.b, {0}, {32})});
  });
}

TEST_F(Undefined, ScratchEndsUndefined) {
  expectDefined(0, [](Parts &k) {
    k.fill(k.b);
    k.drain();
    k.core.elementwise(Function::Exp, {k.c}, k.c).scratch = {k.b};
  });
}

TEST_F(Undefined, ThroughRegisters) {
  auto undefined = [](Parts &k) {
    return k.core.scalarLoad(k.core.local("%n", Space::UB, DType::I64, 1024, {4}), 0);
  };
  EXPECT_EQ(clean, check([&](Parts &k) { k.core.scalar(Function::Add, undefined(k), 1); }));
  EXPECT_EQ(uninitialized, check([&](Parts &k) {
              k.core.when(k.core.scalar(Function::Lt, undefined(k), 1), [] {});
            }));
  EXPECT_THAT(finding().message, HasSubstr("decides a branch"));
  EXPECT_EQ(uninitialized, check([&](Parts &k) {
              k.core.scalarLoad(k.x, k.core.scalar(Function::And, undefined(k), 7));
            }));
  EXPECT_THAT(finding().message, HasSubstr("decides an address"));
  expectDefined(0, [](Parts &k) { k.core.move(k.core.scalarLoad(k.a, 13), k.b); });
  EXPECT_EQ(uninitialized,
            check([](Parts &k) { k.core.scalarStore(k.core.scalarLoad(k.a, 0), k.y, 0); }));
}

TEST_F(Undefined, ABlockInheritsNothingFromTheLastOnItsCore) {
  EXPECT_EQ(uninitialized,
            check(
                [](Parts &k) {
                  Operand block = k.core.blockIndex();
                  k.core.when(k.core.scalar(Function::Lt, block, 48), [&] { k.fill(k.a); });
                  k.drain();
                  k.core.move(k.core.slice(k.a, {0}, {1}), k.core.slice(k.y, {block}, {1}));
                },
                49));
}

/// A 20 x 24 product, of which `loadedRows` rows of A exist and `storedRows` rows are stored.
Kinds checkProduct(int64_t loadedRows, int64_t storedRows, int64_t init) {
  ProgramBuilder program;
  unsigned x = program.buffer("%x", DType::F16, {32, 32});
  unsigned y = program.buffer("%y", DType::F32, {32, 32});
  RoutineBuilder &core = program.cube();
  Operand a = core.local("%a", Space::L1, DType::F16, 0, {2, 2, 16, 16});
  Operand b = core.local("%b", Space::L1, DType::F16, 2048, {2, 2, 16, 16});
  Operand c = core.local("%c", Space::L0C, DType::F32, 0, {2, 2, 16, 16});
  core.emit(Opcode::Nd2Nz, {core.slice(core.argument(x), {0, 0}, {loadedRows, 19})}, {a});
  core.emit(Opcode::Nd2Nz, {core.slice(core.argument(x), {0, 0}, {19, 24})}, {b});
  core.barrier(Pipe::All);
  core.mmad(a, b, c, init, 20, 19, 24);
  core.barrier(Pipe::All);
  core.emit(Opcode::Fixpipe, {c}, {core.slice(core.argument(y), {0, 0}, {storedRows, 24})});
  return TestRun(program.finish()).run().errors();
}

TEST_F(Undefined, AProductSpoilsRowByRow) {
  EXPECT_EQ(clean, checkProduct(20, 20, 1));
  EXPECT_EQ(clean, checkProduct(18, 18, 1));
  EXPECT_EQ(uninitialized, checkProduct(18, 19, 1));
  EXPECT_EQ(uninitialized, checkProduct(32, 21, 1));
  EXPECT_EQ(uninitialized, checkProduct(20, 20, 0));
}

/// Random copies, sums and reductions within 96 words of UB, some of which are then stored. With
/// `noisy`, the words that it leaves unwritten are first loaded from the first argument.
Program randomArithmetic(unsigned seed, bool noisy) {
  std::mt19937 random(seed);
  ProgramBuilder program;
  unsigned noise = program.buffer("%noise", DType::I32, {96});
  unsigned result = program.buffer("%result", DType::I32, {4, 4});
  RoutineBuilder &core = program.vector();
  Operand words = core.local("%words", Space::UB, DType::I32, 0, {96});
  auto pick = [&](int64_t bound) { return static_cast<int64_t>(random() % bound); };
  auto view = [&](int64_t rows, int64_t columns) {
    const int64_t step = 1 + pick(2);
    const int64_t pitch = columns * step + pick(4);
    return core.view(words, pick(96 - rows * pitch), {rows, columns}, {pitch, step});
  };
  if (noisy)
    core.move(core.argument(noise), words);
  core.move(core.constant(1, DType::I32), core.slice(words, {pick(16)}, {40 + pick(40)}));
  for (int step = 0; step < 6; ++step) {
    const int64_t rows = 1 + pick(4);
    const int64_t columns = 1 + pick(4);
    const int64_t kind = pick(3);
    Operand first = view(rows, columns);
    Operand second = view(pick(2) ? rows : 1, columns);
    Operand output = view(rows, kind == 2 ? 1 : columns);
    core.barrier(Pipe::All);
    if (kind == 0)
      core.move(second, output);
    else if (kind == 1)
      core.elementwise(Function::Add, {first, second}, output);
    else
      core.emit(Opcode::Reduce, {first}, {output}, {.function = Function::Add});
  }
  core.barrier(Pipe::All);
  core.move(view(4, 4), core.argument(result));
  return program.finish();
}

TEST_F(Undefined, IsReportedExactlyWhenTheResultDependsOnWhatMemoryHeld) {
  int reported = 0;
  for (unsigned seed = 0; seed < 500; ++seed) {
    TestRun quiet(randomArithmetic(seed, true));
    TestRun loud(randomArithmetic(seed, true));
    std::ranges::fill(loud.data<int32_t>(0), 1000);
    const bool depends = quiet.run().buffers[1] != loud.run().buffers[1];
    ASSERT_EQ(TestRun(randomArithmetic(seed, false)).run().errors(),
              depends ? uninitialized : clean)
        << "seed " << seed;
    reported += depends;
  }
  EXPECT_GT(reported, 100);
  EXPECT_LT(reported, 400);
}

} // namespace
} // namespace foothill
