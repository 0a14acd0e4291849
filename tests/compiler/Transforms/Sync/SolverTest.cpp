#include "compiler/Transforms/Sync/Problem.h"

#include <algorithm>
#include <gtest/gtest.h>

namespace foothill::sync {
namespace {

using enum Pipe;

class Solver : public testing::Test {
protected:
  Solver() {
    problem.sequences.emplace_back();
    for (auto &ids : problem.rules.ids)
      ids.fill(0xf);
  }

  /// The footprints of a new buffer, one for each slot.
  std::vector<int> buffer(int rotor = none) {
    std::vector<Footprint> &footprints = problem.geometry.footprints;
    std::vector<int> slots;
    for (int slot = 0; slot < problem.geometry.slotsOf(rotor); ++slot) {
      int64_t address = footprints.size();
      slots.push_back(footprints.size());
      footprints.push_back({2, {address, address}, here().loop, rotor, slot, {}});
    }
    return slots;
  }

  int rotor(int slots) {
    problem.geometry.symbols.push_back({{0, slots - 1}, here().loop, true});
    return problem.geometry.symbols.size() - 1;
  }

  void work(Pipe pipe, const std::vector<int> &reads, const std::vector<int> &writes,
            bool secondCore = false) {
    Step step;
    for (bool written : {false, true})
      for (int footprint : written ? writes : reads)
        step.accesses.push_back({footprint, laneOf(pipe, secondCore), written});
    here().steps.push_back(step);
  }

  void given(SyncKind kind, Pipe from, Pipe to) {
    here().steps.push_back({{}, {}, Given{kind, laneOf(from), laneOf(to), {}}});
  }

  void open(bool isLoop) {
    int loop = here().loop, body = problem.sequences.size();
    if (isLoop) {
      problem.geometry.loops.push_back({loop, none});
      loop = problem.geometry.loops.size() - 1;
    }
    here().steps.push_back({{}, {body}, {}});
    problem.sequences.push_back({{}, loop});
    stack.push_back(body);
  }

  void close() { stack.pop_back(); }

  /// The program with its new ops: "." is a step, "+V>S1" a set, "-V>S1" a wait, "|V" a barrier.
  std::string solve() {
    insertions = assignFlags(problem, findEdges(problem)).value();
    return print(0).substr(1);
  }

  Problem problem;

private:
  Sequence &here() { return problem.sequences[stack.back()]; }

  std::string print(Place place) const {
    std::string text;
    for (const Insertion &op : insertions) {
      if (op.place != place)
        continue;
      text += std::string(" ") + "+-|!"[static_cast<int>(op.kind)];
      if (op.kind != SyncKind::Fence)
        text += nameOf(pipeOf(op.from));
      if (!op.ids.empty())
        text += ">" + std::string(nameOf(pipeOf(op.to))) + ":";
      for (unsigned id : op.ids)
        text += std::to_string(id);
    }
    return text;
  }

  std::string print(int sequence) const {
    std::string text;
    int index = 0;
    for (const Step &step : problem.sequences[sequence].steps) {
      text += print({sequence, index, false});
      text += step.bodies.empty() ? " ." : " {" + print(step.bodies[0]) + " }";
      text += print({sequence, index++, true});
    }
    return text;
  }

  std::vector<int> stack{0};
  std::vector<Insertion> insertions;
};

TEST_F(Solver, AChainOfFlagsImpliesTheDirectOne) {
  auto a = buffer(), b = buffer();
  work(MTE2, {}, a);
  work(V, a, b);
  work(MTE3, {a[0], b[0]}, {});
  EXPECT_EQ(solve(), ". +MTE2>V:0 -MTE2>V:0 . +V>MTE3:0 -V>MTE3:0 .");
}

TEST_F(Solver, OnlyAPipeThatDoesNotOrderItselfGetsBarriers) {
  auto a = buffer();
  work(V, {}, a);
  work(V, a, {});
  work(V, a, {});
  EXPECT_EQ(solve(), ". |V . .");
  problem.rules.ordered[laneOf(V)] = only(laneOf(V));
  EXPECT_EQ(solve(), ". . .");
}

TEST_F(Solver, APairWithoutFlagsGetsAFence) {
  problem.rules.ids[laneOf(FIX)][laneOf(S)] = 0;
  auto a = buffer();
  work(FIX, {}, a);
  work(S, a, {});
  EXPECT_EQ(solve(), ". ! .");
}

TEST_F(Solver, RotatingFlagsRunThroughTheWholeNest) {
  open(true);
  open(true);
  auto a = buffer(rotor(2));
  work(MTE2, {}, a);
  work(V, a, {});
  EXPECT_EQ(solve(), "+V>MTE2:0 +V>MTE2:1 { { -V>MTE2:01 . +MTE2>V:01 -MTE2>V:01 . +V>MTE2:01 } } "
                     "-V>MTE2:0 -V>MTE2:1");
}

TEST_F(Solver, ABranchInALoopKeepsItsFlagsInside) {
  open(true);
  open(false);
  auto a = buffer();
  work(MTE2, {}, a);
  work(V, a, {});
  EXPECT_EQ(solve(), "+V>MTE2:0 { { -V>MTE2:0 . +MTE2>V:0 -MTE2>V:0 . +V>MTE2:0 } } -V>MTE2:0");
}

TEST_F(Solver, AGivenFlagCountsUnlessABranchCanSkipIt) {
  auto a = buffer(), b = buffer();
  work(MTE2, {}, a);
  given(SyncKind::Set, MTE2, V);
  given(SyncKind::Wait, MTE2, V);
  work(V, a, {});
  work(MTE2, {}, b);
  open(false);
  given(SyncKind::Set, MTE2, V);
  given(SyncKind::Wait, MTE2, V);
  work(V, b, {});
  close();
  EXPECT_EQ(solve(), ". . . . . { . . . }");
  work(V, b, {});
  EXPECT_EQ(solve(), ". . . . . +MTE2>V:0 { . . . } -MTE2>V:0 .");
}

TEST_F(Solver, AChainMayBeginInABranch) {
  auto a = buffer();
  open(false);
  work(V, {}, a);
  given(SyncKind::Set, V, MTE2);
  given(SyncKind::Wait, V, MTE2);
  close();
  work(MTE2, {}, a);
  work(MTE3, a, {});
  EXPECT_EQ(solve(), "{ . . . } . +MTE2>MTE3:0 -MTE2>MTE3:0 .");
}

TEST_F(Solver, WithoutIdsALaterSetStandsInForSeveral) {
  problem.rules.ids[laneOf(MTE2)][laneOf(V)] = 0x3;
  std::vector buffers{buffer(), buffer(), buffer()};
  for (auto &each : buffers)
    work(MTE2, {}, each);
  for (auto &each : buffers)
    work(V, each, {});
  EXPECT_EQ(solve(), ". +MTE2>V:0 . . -MTE2>V:0 . +MTE2>V:1 -MTE2>V:1 . .");
}

TEST_F(Solver, LoopsOfOneNestShareIdsRatherThanStopRotating) {
  open(true);
  for (int i = 0; i < 3; ++i) {
    open(true);
    auto a = buffer(rotor(2));
    work(MTE2, {}, a);
    work(V, a, {});
    close();
  }
  std::string text = solve();
  EXPECT_TRUE(text.starts_with("{ +V>MTE2:0 +V>MTE2:1 { -V>MTE2:01 .")) << text;
  EXPECT_TRUE(text.ends_with(". +V>MTE2:12 } -V>MTE2:1 -V>MTE2:2 }")) << text;
}

TEST_F(Solver, CarriedEdgesQueueOnOneCounter) {
  problem.rules.counterLimit = 15;
  problem.rules.sharedIds = 0x3;
  open(true);
  auto a = buffer(), b = buffer();
  work(FIX, {}, a);
  work(FIX, {}, b);
  work(MTE2, a, {}, true);
  work(MTE2, b, {}, true);
  problem.rules.ordered[laneOf(FIX)] = only(laneOf(FIX));
  EXPECT_EQ(solve(), "+MTE2>FIX:1 +MTE2>FIX:1 { -MTE2>FIX:1 . -MTE2>FIX:1 . +FIX>MTE2:0 "
                     "-FIX>MTE2:0 . +MTE2>FIX:1 . +MTE2>FIX:1 } -MTE2>FIX:1 -MTE2>FIX:1");
}

TEST_F(Solver, AProducerThatNothingHoldsBackGetsCredits) {
  problem.rules.counterLimit = 15;
  problem.rules.sharedIds = 0x3;
  open(true);
  problem.geometry.loops[0].counter = rotor(100);
  auto tile = buffer();
  problem.geometry.footprints[0].charts = {{0, {{{0, {{0, 1}}}, {}}}}};
  work(FIX, {}, tile);
  work(MTE2, tile, {}, true);
  EXPECT_EQ(solve(), "+MTE2>FIX:1 +MTE2>FIX:1 +MTE2>FIX:1 +MTE2>FIX:1 "
                     "{ -MTE2>FIX:1 . +FIX>MTE2:0 -FIX>MTE2:0 . +MTE2>FIX:1 } "
                     "-MTE2>FIX:1 -MTE2>FIX:1 -MTE2>FIX:1 -MTE2>FIX:1");
  problem.rules.sharedIds = 0x1;
  EXPECT_FALSE(assignFlags(problem, findEdges(problem)));
}

} // namespace
} // namespace foothill::sync
