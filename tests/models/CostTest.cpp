#include "models/Cost.h"

#include "models/CostParameters.h"

#include <deque>
#include <gtest/gtest.h>

namespace foothill {
namespace {

class CostTest : public testing::Test {
protected:
  Access ub(uint64_t address, std::vector<int64_t> sizes, std::vector<int64_t> strides = {1},
            DType type = DType::F32) {
    return {Space::UB, type, address, lists.emplace_back(std::move(sizes)),
            lists.emplace_back(std::move(strides))};
  }
  double cycles(Opcode opcode, Function function, const std::vector<Access> &inputs,
                Access output) {
    return vectorCost(target, opcode, function, 0, inputs, {&output, 1}).cycles;
  }
  double add(uint64_t a, uint64_t b, uint64_t out) {
    return cycles(Opcode::Elementwise, Function::Add, {ub(a, {4096}), ub(b, {4096})},
                  ub(out, {4096}));
  }
  double copy(Access from, Access to) { return cycles(Opcode::Move, Function::Copy, {from}, to); }

  Target target = loadTarget("Ascend910B1");
  std::deque<std::vector<int64_t>> lists;
};

TEST_F(CostTest, BanksConflictByAddress) {
  EXPECT_EQ(add(0, 0x10100, 0x20000), 64);
  EXPECT_EQ(add(0, 0x4000, 0x10000), 128);
  EXPECT_EQ(add(0, 0x10100, 0x4000), 64);
  EXPECT_EQ(add(0, 0x10100, 0x4020), 128);
  EXPECT_EQ(add(0, 0, 0), 64);
}

TEST_F(CostTest, BlockStridesConflictUnlessTheyAreOdd) {
  auto scatter = [&](int64_t blocks) {
    return copy(ub(0, {512, 8}, {8, 1}), ub(0x10000, {512, 8}, {8 * blocks, 1}));
  };
  EXPECT_EQ(scatter(16), 8 * 64);
  EXPECT_EQ(scatter(8), 4 * 64);
  EXPECT_EQ(scatter(17), 64);
}

TEST_F(CostTest, DenseAxesMergeAndPaddedRowsDoNot) {
  EXPECT_EQ(copy(ub(0, {64, 72}, {72, 1}), ub(0x10000, {64, 72}, {72, 1})), 72);
  EXPECT_EQ(copy(ub(0, {64, 72}, {80, 1}), ub(0x10000, {64, 72}, {72, 1})), 128);
  EXPECT_EQ(copy(ub(0, {0}), ub(0, {0})), 0);
}

TEST_F(CostTest, SlowFunctionsGoByElement) {
  for (DType type : {DType::F16, DType::F32}) {
    Access tile = ub(0, {4096}, {1}, type);
    EXPECT_EQ(cycles(Opcode::Elementwise, Function::Exp, {tile}, tile), 128);
  }
}

TEST_F(CostTest, WhatTheUnitCannotDoRunsOnTheScalarUnit) {
  double loop = 100 * target.costs->emulatedCycles;
  Access wide = ub(0, {100}, {1}, DType::I64);
  EXPECT_EQ(cycles(Opcode::Elementwise, Function::Add, {wide, wide}, wide), loop);
  EXPECT_EQ(copy(ub(4, {100}), ub(0x10000, {100})), loop);
  target = loadTarget("Ascend950PR_9589");
  EXPECT_EQ(copy(ub(4, {100}), ub(0x10000, {100})), 4);
}

TEST_F(CostTest, ReductionsDependOnTheAxis) {
  Access input = ub(0, {128, 64}, {64, 1});
  EXPECT_EQ(cycles(Opcode::Reduce, Function::Add, {input}, ub(0, {128, 1}, {1, 1})), 128 * 7);
  EXPECT_EQ(cycles(Opcode::Reduce, Function::Add, {input}, ub(0, {1, 64}, {64, 1})), 128 + 7 * 22);
}

TEST_F(CostTest, ATransposeBeatsAGather) {
  Access out = ub(0x10000, {64, 64}, {64, 1});
  EXPECT_EQ(copy(ub(0, {64, 64}, {1, 64}), out), 64 * target.costs->transposeCycles);
  EXPECT_EQ(copy(ub(0, {64, 64}, {128, 2}), out), 4096 / target.costs->gatherLanes);
}

TEST_F(CostTest, RequestsFollowAlignment) {
  EXPECT_EQ(requestCount(0, 2048, 1, 0, 512), 4);
  EXPECT_EQ(requestCount(32, 2048, 1, 0, 512), 5);
  EXPECT_EQ(requestCount(2, 2048, 1, 0, 512), 17);
  EXPECT_EQ(requestCount(0, 512, 4, 4096, 512), 4);
  EXPECT_EQ(requestCount(0, 512, 4, 4096 + 256, 512), 6);
}

TEST_F(CostTest, TheCubeWorksOnWholeFractals) {
  EXPECT_EQ(mmadPartDepth(target, DType::F16, 128, 256), 64);
  EXPECT_EQ(mmadCost(target, DType::F16, false, 17, 33, 5).work, 2 * 3);
  EXPECT_EQ(mmadCost(target, DType::I8, false, 128, 128, 128).work, 256);
  EXPECT_EQ(mmadCost(target, DType::F32, false, 128, 128, 128).work, 2048);
  EXPECT_EQ(mmadCost(target, DType::F32, true, 128, 128, 128).work, 1024);
}

} // namespace
} // namespace foothill
