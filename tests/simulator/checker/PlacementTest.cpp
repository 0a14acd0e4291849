#include "tests/simulator/checker/KernelTest.h"

namespace foothill {
namespace {

using Bounds = KernelTest;
using Alignment = KernelTest;

TEST_F(Bounds, EachBufferHasItsOwn) {
  EXPECT_EQ(outOfBounds, check([](Parts &k) { k.fill(k.core.view(k.a, 8, {57}, {1})); }));
  EXPECT_THAT(finding().message, HasSubstr("bytes 32 to 259 of UB buffer %a, which has only 256"));
  EXPECT_EQ(outOfBounds, check([](Parts &k) { k.fill(k.core.view(k.b, 0, {2}, {-1})); }));
  EXPECT_EQ(clean, check([](Parts &k) { k.fill(k.core.view(k.b, 56, {8}, {-8})); }));
}

TEST_F(Bounds, AMemoryHasTheTargetsSize) {
  auto build = [](Parts &k) {
    Operand last = k.core.local("%last", Space::UB, DType::F32, 192 * 1024 - 32, {16});
    k.fill(last);
    k.drain();
    k.fill(last);
  };
  EXPECT_EQ(outOfBounds, check(build));
  EXPECT_EQ(last->findings().size(), 1U);
  EXPECT_EQ(clean, check(build, 1, ascend950()));
}

TEST_F(Bounds, AnOverrunTouchesNothingEvenUnchecked) {
  options.check = false;
  EXPECT_EQ(outOfBounds, check([](Parts &k) {
              k.fill(k.a, 7);
              k.core.move(k.a, k.core.slice(k.y, {961}, {64}));
            }));
  EXPECT_EQ(y(961), 0);
}

TEST_F(Bounds, AbsurdViews) {
  constexpr int64_t huge = std::numeric_limits<int64_t>::max();
  for (auto [offset, size, stride] : std::vector<std::array<int64_t, 3>>{{huge, 2, 1},
                                                                         {0, huge, 1},
                                                                         {0, 3, huge},
                                                                         {0, 5, int64_t{1} << 62},
                                                                         {-huge, 1, 1},
                                                                         {0, -1, 1}}) {
    const std::array<int64_t, 3> view{offset, size, stride};
    EXPECT_EQ(outOfBounds,
              check([&](Parts &k) { k.fill(k.core.view(k.a, view[0], {view[1]}, {view[2]})); }));
  }
  EXPECT_EQ(outOfBounds, check([](Parts &k) {
              k.fill(k.core.local("%low", Space::UB, DType::F32, -32, {64}));
            }));
  EXPECT_EQ(outOfBounds, check([](Parts &k) {
              k.x.value = k.core.constant(12345).value;
              k.core.scalarLoad(k.x, 0);
            }));
}

TEST_F(Bounds, AnEmptyViewMayLieAnywhere) {
  EXPECT_EQ(clean, check([](Parts &k) {
              k.core.move(k.core.slice(k.x, {5000}, {0}), k.core.slice(k.a, {99}, {0}));
            }));
  EXPECT_TRUE(last->findings().empty());
}

TEST_F(Bounds, ExtentsThatDisagree) {
  EXPECT_EQ(outOfBounds, check([](Parts &k) { k.core.move(k.core.slice(k.x, {0}, {9}), k.a); }));
  EXPECT_THAT(finding().message, HasSubstr("its inputs are 9xf32 and its output is 64xf32"));
}

TEST_F(Alignment, ABaseIsAnErrorAndAViewAWarning) {
  EXPECT_EQ(Kinds{FindingKind::Misaligned}, check([](Parts &k) {
              k.fill(k.core.local("%odd", Space::UB, DType::F32, 1028, {8}));
            }));
  EXPECT_EQ(clean, check([](Parts &k) { k.fill(k.core.slice(k.a, {1}, {8})); }));
  EXPECT_EQ(finding().kind, FindingKind::Misaligned);
  EXPECT_EQ(finding().severity, Severity::Warning);
}

TEST_F(Alignment, ScalarsPaddingAndGmNeedNone) {
  check([](Parts &k) {
    k.core.scalarStore(0, k.b, 3);
    k.core.emit(Opcode::Move, {k.core.slice(k.x, {1}, {5}), k.core.constantF32(0)},
                {k.core.slice(k.a, {0}, {5}), k.core.slice(k.a, {5}, {3})});
  });
  EXPECT_EQ(last->text(), "");
}

} // namespace
} // namespace foothill
