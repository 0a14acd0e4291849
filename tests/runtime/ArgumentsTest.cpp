#include "runtime/Arguments.h"

#include "runtime/Random.h"
#include "simulator/functional/Functional.h"
#include "tests/simulator/functional/EachSimd.h"

#include <cmath>
#include <gmock/gmock.h>
#include <numeric>
#include <set>

namespace foothill {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const Program program{.name = "f",
                      .parameters = {{"%x", DType::F16, true, false, {dynamicExtent, 8}},
                                     {"%y", DType::F16, true, false, {dynamicExtent, 8}},
                                     {"%p", DType::I32, true, true, {dynamicExtent}},
                                     {"%n", DType::I8},
                                     {"%s", DType::F16}}};

Tensor bind(size_t index, const std::string &spec) {
  return bindArguments(program, {{index, spec}}, {}).values[index];
}

bool sameBytes(const Tensor &a, const Tensor &b) {
  return std::equal(a.data(), a.data() + a.bytes(), b.data());
}

TEST(Arguments, GiveDynamicExtentsADefaultOrThoseOfATwin) {
  BoundArguments bound = bindArguments(program, {}, {});
  EXPECT_THAT(bound.values[0].shape, ElementsAre(32, 8));
  EXPECT_THAT(bound.defaultSized, ElementsAre(0, 1, 2));
  bound = bindArguments(program, {{1, "zeros:5x8"}, {2, "random:2x3"}}, {});
  EXPECT_THAT(bound.values[0].shape, ElementsAre(5, 8));
  EXPECT_THAT(bound.values[2].shape, ElementsAre(2, 3));
  EXPECT_THAT(bound.defaultSized, ElementsAre());
}

TEST(Arguments, TakeNumbersThatFit) {
  EXPECT_EQ(bind(3, "-128").bitsAt(0), -128);
  EXPECT_EQ(bind(3, "0xff").bitsAt(0), -1);
  EXPECT_EQ(bind(4, "+1e1").bitsAt(0), fromDouble(DType::F16, 10));
  EXPECT_EQ(bind(4, "-inf").bitsAt(0), 0xfc00);
  EXPECT_EQ(bind(0, "1.5").bitsAt(255), 0x3e00);
  for (const char *spec : {"256", "-129", "1.5", "1,5", "", "0x"})
    EXPECT_THAT([&] { bind(3, spec); },
                ThrowsMessage<InputError>(HasSubstr("is not a number of type i8")))
        << spec;
  EXPECT_THROW(bind(4, "1e6"), InputError);
}

TEST(Arguments, RefuseWrongShapes) {
  EXPECT_THAT([] { bind(0, "zeros:4x9"); },
              ThrowsMessage<InputError>(HasSubstr("argument 0 (%x: ?x8xf16) cannot be 4x9xf16")));
  for (const char *spec : {"random:8", "random:4x", "random:-1x8", "zeros:99999999999999x8"})
    EXPECT_THROW(bind(0, spec), InputError) << spec;
}

TEST(Arguments, AreNamedByIndexOrName) {
  EXPECT_EQ(splitAssignment(program, "3=a=b"), (std::pair<size_t, std::string>{3, "a=b"}));
  EXPECT_EQ(splitAssignment(program, "y=1").first, 1);
  EXPECT_THAT([] { splitAssignment(program, "5=1"); },
              ThrowsMessage<InputError>(HasSubstr("argument 4 (%s: f16)")));
}

TEST(Arguments, SweepValuesAndExtents) {
  EXPECT_EQ(sweptSpec(program, 3, "", "7"), "7");
  EXPECT_EQ(sweptSpec(program, 0, "zeros:1x8", "7"), "zeros:7x8");
  EXPECT_EQ(sweptSpec(program, 2, "", "2x3"), "random:2x3");
  EXPECT_THROW(sweptSpec(program, 0, "x.npy", "7"), InputError);
}

TEST(Arguments, StayUntouchedIfNoValueIsNeeded) {
  BoundArguments bound = bindArguments(program, {}, {.fillRandom = false});
  EXPECT_TRUE(sameBytes(bound.values[0], Tensor::zeros(DType::F16, {32, 8})));
  EXPECT_EQ(bound.values[3].bitsAt(0), bind(3, "random").bitsAt(0));
}

TEST(Arguments, AreRefusedIfTheHostCannotHoldThem) {
  EXPECT_THAT([] { bindArguments(program, {}, {.hostBytes = 1 << 20}); },
              ThrowsMessage<InputError>(HasSubstr("take 4 MiB, and this host can spare 1 MiB")));
  EXPECT_NO_THROW(bindArguments(program, {}, {.fillRandom = false, .hostBytes = 1 << 20}));
}

TEST(Arguments, LeaveRoomForWhatTheProgramAllocates) {
  Program allocating = program;
  allocating.routines = {
      {.registers = {8 << 20}, .code = {{.opcode = Opcode::Allocate, .inputs = {{}}}}}};
  EXPECT_THAT([&] { bindArguments(allocating, {}, {.hostBytes = 10 << 20}); },
              ThrowsMessage<InputError>(HasSubstr("take 12 MiB")));
}

TEST(Arguments, TakeBuffersThatWereMadeAheadOnlyIfTheyFit) {
  const Tensor fitting = Tensor::zeros(DType::F16, {32, 8}), other = Tensor::zeros(DType::F16, {8});
  BoundArguments bound = bindArguments(program, {}, {.ready = {{0, fitting}, {1, other}}});
  EXPECT_EQ(bound.values[0].data(), fitting.data());
  EXPECT_TRUE(sameBytes(bound.values[1], bind(1, "random")));
}

TEST(Random, DependsOnSeedAndStreamButNotOnTheHost) {
  auto filled = [](uint64_t seed, uint64_t stream, unsigned threads) {
    Tensor tensor = Tensor::zeros(DType::BF16, {3'200'001});
    fillRandom(tensor, seed, stream, threads);
    return tensor;
  };
  Tensor base = filled(1, 0, 1);
  forEachSimd([&] { EXPECT_TRUE(sameBytes(base, filled(1, 0, 3))); });
  EXPECT_FALSE(sameBytes(base, filled(2, 0, 1)));
  EXPECT_FALSE(sameBytes(base, filled(1, 1, 1)));
}

TEST(Random, HasNoCorrelationBetweenNeighboursOrRows) {
  constexpr int64_t count = 1 << 18, longestLag = 4096;
  for (DType type : {DType::F32, DType::F16}) {
    Tensor tensor = Tensor::zeros(type, {count + longestLag});
    fillRandom(tensor, 0, 0);
    std::vector<double> values(count + longestLag);
    for (size_t index = 0; index < values.size(); ++index)
      values[index] = toDouble(type, tensor.bitsAt(index));
    // Each product has a standard deviation of 1/3.
    for (int64_t lag = 1; lag <= longestLag; lag *= 2)
      EXPECT_NEAR(std::inner_product(&values[0], &values[count], &values[lag], 0.0), 0,
                  4 * std::sqrt(count) / 3)
          << nameOf(type) << ' ' << lag;
  }
}

TEST(Random, CoversTheRangeOfEachType) {
  for (size_t index = 1; index < enumCount<DType>; ++index) {
    Tensor tensor = Tensor::zeros(static_cast<DType>(index), {4001});
    fillRandom(tensor, 0, 0);
    std::set<double> seen;
    for (int64_t i = 0; i < 4001; ++i)
      seen.insert(toDouble(tensor.type, tensor.bitsAt(i)));
    EXPECT_NEAR(*seen.begin(), isFloat(tensor.type) ? -0.995 : 0, 0.0051) << nameOf(tensor.type);
    EXPECT_NEAR(*seen.rbegin(), isFloat(tensor.type) ? 0.995 : 7, 0.0051) << nameOf(tensor.type);
  }
}

} // namespace
} // namespace foothill
