#include "models/CostParameters.h"
#include "models/Target.h"
#include "models/vf/Listing.h"

#include <gmock/gmock.h>

namespace foothill::vf {
namespace {

using std::string;
using std::to_string;
using testing::HasSubstr;

string op(const string &name, const string &dst, const string &a, const string &b = "vx") {
  return R"({"op":")" + name + R"(","type":"f32","dst":")" + dst + R"(","src":[")" + a + R"(",")" +
         b + R"("]},)";
}
string memory(const string &buffer, int step, int offset) {
  return R"("mem":{"buf":")" + buffer + R"(","offset":)" + to_string(offset) + R"(,"step":{"i":)" +
         to_string(step) + "}}},";
}
string load(const string &dst, const string &buffer = "a", int step = 256, int offset = 0) {
  return R"({"op":"vld","dst":")" + dst + R"(",)" + memory(buffer, step, offset);
}
string store(const string &src) {
  return R"({"op":"vst","src":[")" + src + R"("],)" + memory("out", 256, 0);
}
string list(const string &nodes) { return "[" + nodes.substr(0, nodes.size() - 1) + "]"; }
string loop(uint64_t trips, const string &body, int unroll = 1) {
  return R"({"loop":"i","trips":)" + to_string(trips) + R"(,"pragma_unroll":)" + to_string(unroll) +
         R"(,"body":)" + list(body) + "},";
}
string repeat(int copies, const string &body) {
  return R"({"repeat":)" + to_string(copies) + R"(,"body":)" + list(body) + "},";
}

class VfTest : public testing::Test {
protected:
  double cycles(const string &nodes, TimingOptions options = {}) {
    string text = R"({"cases":[{"id":"x","vf":)" + list(nodes) + "}]}";
    return countCycles(parameters, readListing(parameters, text, "f.json")[0].function, options);
  }
  double perTrip(const string &body, int unroll = 1) {
    return (cycles(loop(960, body, unroll)) - cycles(loop(480, body, unroll))) / 480;
  }
  string errorOf(const string &nodes) {
    try {
      cycles(nodes);
    } catch (const std::exception &error) {
      return error.what();
    }
    return "no error";
  }

  Parameters parameters = *loadTarget("Ascend950PR_9589").costs->vf;
};

TEST_F(VfTest, AStraightLineIsTheSumOfItsForwardingGaps) {
  string add = load("v0") + load("v1", "b") + op("vadd", "v2", "v0", "v1") + store("v2");
  EXPECT_EQ(cycles(add), 19 + 2 + 6 + 5 + 9 + 12);
  EXPECT_EQ(cycles(add, {.launches = 3}), 3 * cycles(add) - 2 * 19);
}

TEST_F(VfTest, ChainsAreBoundByLatencyAndTheRestByUnits) {
  EXPECT_NEAR(perTrip(op("vadd", "v0", "v0")), 3, 0.01);
  EXPECT_NEAR(perTrip(op("vexp", "v0", "v0")), 13, 0.01);
  EXPECT_NEAR(perTrip(repeat(4, op("vadd", "v0", "v1"))), 2, 0.01);
  EXPECT_NEAR(perTrip(op("vexp", "v0", "v1")), 2, 0.01);
  EXPECT_NEAR(perTrip(repeat(4, op("vintlv", "v0", "v1"))), 8, 0.01);
}

TEST_F(VfTest, LoadsFromOneBankGoSingly) {
  EXPECT_NEAR(perTrip(load("v0", "a", 512) + load("v1", "a", 512, 256)), 1, 0.01);
  EXPECT_NEAR(perTrip(load("v0", "a", 1024) + load("v1", "a", 1024, 512)), 2, 0.01);
}

TEST_F(VfTest, ALongChainStarvesTheWindowUntilItIsUnrolled) {
  string body = load("v0") + repeat(64, op("vadds", "v0", "v0")) + store("v0");
  EXPECT_GT(perTrip(body), 64);
  EXPECT_LT(perTrip(body, 8), 36);
}

TEST_F(VfTest, UnrollingKeepsACarriedChainAndTheLastTrips) {
  EXPECT_NEAR(cycles(loop(103, op("vexp", "v0", "v0"), 4)),
              cycles(loop(103, op("vexp", "v0", "v0"))), 0);
}

TEST_F(VfTest, ABarrierHoldsOnlyTheAccessesThatItNames) {
  auto with = [&](const string &kind) {
    string barrier = kind.empty() ? "" : R"({"op":"membar","kind":")" + kind + R"("},)";
    string chain = repeat(20, op("vexp", "v0", "v0"));
    return cycles(load("v0") + chain + store("v0") + barrier + load("v0") + chain + store("v0"));
  };
  EXPECT_EQ(with("VLD_VST"), with(""));
  EXPECT_GT(with("VST_VLD"), with("") + 20 * 12);
  EXPECT_EQ(with("VV_ALL"), with("VST_VLD"));
}

TEST_F(VfTest, ExtrapolationIsWithinOnePercentOfStepping) {
  string silu = load("v0") + op("vmuls", "v1", "v0") + op("vexp", "v1", "v1") +
                op("vadds", "v1", "v1") + op("vdiv", "v1", "v0", "v1") + store("v1");
  string chain =
      load("v0") + repeat(100, op("vmul", "v0", "v0") + op("vadd", "v0", "v0")) + store("v0");
  for (const string &function :
       {loop(20'000, silu), loop(20'000, silu, 3), loop(300, chain),
        loop(500, loop(9, silu) + op("vcadd", "v2", "v1")), loop(8, loop(2000, silu) + chain)}) {
    double stepped = cycles(function, {.extrapolate = false});
    EXPECT_NEAR(cycles(function), stepped, stepped / 100);
  }
  EXPECT_NEAR(cycles(loop(1'000'000'000'000, op("vadd", "v0", "v0"))), 3e12, 3e10);
}

TEST_F(VfTest, BadListingsAreExplained) {
  string add = op("vadd", "v0", "v1");
  EXPECT_THAT(errorOf("{,"), HasSubstr("f.json:1:28: error: this is not JSON"));
  EXPECT_THAT(errorOf(loop(2, op("vexpp", "v0", "v1"))),
              testing::AllOf(HasSubstr("cases[0].vf[0].body[0].op"), HasSubstr("mean 'vexp'?")));
  EXPECT_THAT(errorOf(R"({"loop":"i","trips":-1,"body":[]},)"), HasSubstr("trips must be a whole"));
  EXPECT_THAT(errorOf(R"({"op":"vadd","srcs":["v0"]},)"), HasSubstr("did you mean 'src'?"));
  EXPECT_EQ(cycles(R"({"repeat":2.0,"note":"","body":)" + list(add) + "},"), cycles(add + add));
  EXPECT_THAT(errorOf(op("vadd", "x", "v1")), HasSubstr("dst must name a vector"));
  EXPECT_THAT(errorOf(repeat(2000, repeat(2000, add))), HasSubstr("longer than"));
  EXPECT_THAT(errorOf(loop(2, loop(2, loop(2, loop(2, loop(2, add)))))), HasSubstr("fifth loop"));
  EXPECT_THAT(errorOf(loop(1'000'000'000, loop(1'000'000'000, add))), HasSubstr("too many cycles"));
  EXPECT_THAT(errorOf(loop(100, add, 100)), HasSubstr("physical registers"));
}

} // namespace
} // namespace foothill::vf
