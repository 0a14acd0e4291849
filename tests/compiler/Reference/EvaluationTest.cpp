// How the reference runs kernels, and what it does with programs that it cannot run.
#include "tests/compiler/Reference/Checked.h"

#include <gmock/gmock.h>

namespace foothill::test {
namespace {

using Integers = std::vector<int32_t>;
using testing::HasSubstr;

Checked checkBuffer(const std::string &text, const Integers &before, const Integers &after,
                    std::array<int64_t, 3> grid = {1, 1, 1}) {
  return check(text, {{array(before)}, {array(after)}, {}, grid});
}

TEST(Evaluation, AWriteThatTheSimulatorMissedFails) {
  Integers before = {1, 2};
  Checked checked = check(R"(func.func @f(%x: memref<2xi32>) {
    %seven = arith.constant 7 : i32
    linalg.fill ins(%seven : i32) outs(%x : memref<2xi32>)
    return })",
                          {array(before)}, {});
  EXPECT_THAT(checked.worst, HasSubstr("arg0[0] is 1, but the reference gives 7"));
  EXPECT_EQ(before, (Integers{1, 2}));
}

TEST(Evaluation, AResultOfAnotherShapeFails) {
  Integers x = {1, 2, 3}, y = {1, 2};
  EXPECT_THAT(
      check("func.func @f(%x: tensor<?xi32>) -> tensor<?xi32> { return %x : tensor<?xi32> }",
            {array(x)}, {array(y)})
          .worst,
      HasSubstr("another shape"));
}

TEST(Evaluation, EachProgramOfAGridRuns) {
  std::string kernel = R"(
    func.func @f(%lock: memref<?xi8>, %work: memref<?xi8>, %out: memref<?xi32>, %nx: i32, %ny: i32,
                 %nz: i32, %x: i32, %y: i32, %z: i32)
        attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64} {
      %row = arith.muli %y, %nx : i32
      %place = arith.addi %row, %x : i32
      %index = arith.index_cast %place : i32 to index
      memref.store %x, %out[%index] : memref<?xi32>
      return
    })";
  EXPECT_TRUE(checkBuffer(kernel, Integers(6, 9), {0, 1, 2, 0, 1, 2}, {3, 2, 1}).ok);
  EXPECT_FALSE(checkBuffer(kernel, Integers(6, 9), {0, 1, 2, 9, 9, 9}, {3, 2, 1}).ok);
}

TEST(Evaluation, BuffersAtOneAddressAreOneMemory) {
  Checked checked = checkBuffer(R"(
    !gm = memref<4xi32, #hivm.address_space<gm>>
    !ub = memref<4xi32, #hivm.address_space<ub>>
    func.func @f(%x: !gm) {
      %at0 = arith.constant 0 : i64
      %at8 = arith.constant 8 : i64
      %low = hivm.hir.pointer_cast(%at0) : !ub
      %high = hivm.hir.pointer_cast(%at8) : !ub
      hivm.hir.load ins(%x : !gm) outs(%low : !ub)
      hivm.hir.load ins(%x : !gm) outs(%high : !ub)
      hivm.hir.store ins(%low : !ub) outs(%x : !gm)
      return
    })",
                                {1, 2, 3, 4}, {1, 2, 1, 2});
  EXPECT_TRUE(checked.ok) << checked.worst << checked.refusal;
  EXPECT_EQ(checked.reference, "program-order");
}

/// The cube core doubles what each vector core has first counted up.
std::string mixedPair(int awaitedFlag) {
  return R"(
    func.func @f_mix_aic(%x: memref<1xi32>) {
      hivm.hir.sync_block_wait[<CUBE>, <PIPE_MTE3>, <PIPE_S>] flag = )" +
         std::to_string(awaitedFlag) + R"(
      linalg.add ins(%x, %x : memref<1xi32>, memref<1xi32>) outs(%x : memref<1xi32>)
      return
    }
    func.func @f_mix_aiv(%x: memref<1xi32>) {
      %first = arith.constant 0 : index
      %one = arith.constant 1 : i32
      %old = memref.load %x[%first] : memref<1xi32>
      %new = arith.addi %old, %one : i32
      memref.store %new, %x[%first] : memref<1xi32>
      hivm.hir.sync_block_set[<VECTOR>, <PIPE_MTE3>, <PIPE_S>] flag = 3
      return
    })";
}

TEST(Evaluation, TheHalvesOfAMixedKernelWaitForEachOther) {
  Checked checked = checkBuffer(mixedPair(3), {5}, {14});
  EXPECT_TRUE(checked.ok) << checked.worst << checked.refusal;
  EXPECT_THAT(checkBuffer(mixedPair(4), {5}, {14}).refusal, HasSubstr("wait for each other"));
}

TEST(Evaluation, DivisionAndShiftsAreDefinedForAllOperands) {
  Integers x = {7, INT32_MIN, -8}, y = {0, -1, 40};
  auto applying = [&](const std::string &op, const Integers &result) {
    return check("!t = tensor<3xi32> func.func @f(%x: !t, %y: !t) -> !t { %z = arith." + op +
                     " %x, %y : !t return %z : !t }",
                 {array(x), array(y)}, {array(result)})
        .ok;
  };
  EXPECT_TRUE(applying("divsi", {-1, INT32_MIN, 0}));
  EXPECT_TRUE(applying("remsi", {7, 0, -8}));
  EXPECT_TRUE(applying("shli", {7, 0, 0}));
  EXPECT_TRUE(applying("shrsi", {7, -1, -1}));
}

TEST(Evaluation, WhatCannotBeRunIsRefused) {
  auto refusalOf = [](const std::string &body, const std::string &rest = "") {
    return checkBuffer("func.func @f(%x: memref<1xi32>) {" + body + " return }" + rest, {0}, {0})
        .refusal;
  };
  EXPECT_THAT(refusalOf(R"(%far = arith.constant 0x100000000000000 : index
                           %one = arith.constant 1 : i32
                           memref.store %one, %x[%far] : memref<1xi32>)"),
              HasSubstr("could not evaluate the input"));
  EXPECT_THAT(refusalOf(R"(%huge = memref.alloc() : memref<99999999x99999999xi8>
                           %one = arith.constant 1 : i8
                           linalg.fill ins(%one : i8) outs(%huge : memref<99999999x99999999xi8>))"),
              HasSubstr("out of memory"));
  EXPECT_THAT(refusalOf("call @f(%x) : (memref<1xi32>) -> ()"), HasSubstr("recursion"));
  EXPECT_THAT(refusalOf("call @g() : () -> ()", "func.func private @g()"),
              HasSubstr("has no body"));
}

} // namespace
} // namespace foothill::test
