#include "models/Target.h"

#include "models/CostParameters.h"
#include "models/Error.h"

#include <fstream>
#include <gmock/gmock.h>

namespace foothill {
namespace {

using testing::HasSubstr;

std::string writeFile(const std::string &text, const std::string &name = "chip.toml") {
  std::string path = testing::TempDir() + name;
  std::ofstream(path) << text;
  return path;
}

std::string errorOf(const std::string &nameOrPath) {
  try {
    loadTarget(nameOrPath);
  } catch (const InputError &error) {
    return error.what();
  }
  return "no error";
}

std::string errorOfOverride(const std::string &line) {
  return errorOf(writeFile("base = \"Ascend910B1\"\n" + line));
}

TEST(Target, EveryBuiltInLoadsAndSurvivesItsOwnDescription) {
  std::vector<std::string> names = builtInTargetNames();
  EXPECT_GT(names.size(), 60);
  for (const std::string &name : names) {
    EXPECT_EQ(loadTarget(name).name, name);
    std::string text = describeTarget(name);
    EXPECT_EQ(describeTarget(writeFile(text)), text);
  }
}

TEST(Target, RowsAndBasesFillIn) {
  Target b4 = loadTarget("ascend910b4");
  EXPECT_EQ(b4.name, "Ascend910B4");
  EXPECT_EQ(b4.vectorCores, 40);
  EXPECT_EQ(b4.l2Bytes, 96 << 20);
  EXPECT_EQ(b4.memory(Space::UB).bytes, 192 << 10);
  EXPECT_EQ(loadTarget("Ascend910_9589").cubeCores, 32);
  Target small = loadTarget("Ascend310B4");
  EXPECT_EQ(small.memory(Space::L1).bytes, 1 << 20);
  EXPECT_EQ(small.memory(Space::L0A).bytes, 64 << 10);
}

TEST(Target, GenerationsDifferInWhatTheyCanDo) {
  Target a2 = loadTarget("Ascend910B1"), a5 = loadTarget("Ascend950PR_9589");
  EXPECT_FALSE(a2.hasVectorOp(Opcode::Elementwise, Function::Add, DType::BF16));
  EXPECT_TRUE(a5.hasVectorOp(Opcode::Elementwise, Function::Add, DType::BF16));
  EXPECT_TRUE(a2.isEmulated(Opcode::Elementwise, Function::Add, DType::I64));
  EXPECT_FALSE(a2.hasPath(Space::L0C, Space::UB));
  EXPECT_TRUE(a5.hasPath(Space::L0C, Space::UB));
  EXPECT_FALSE(a2.hasFlag(CoreKind::Cube, Pipe::S, Pipe::MTE2));
  EXPECT_FALSE(a2.hasPipe(CoreKind::Cube, Pipe::V));
  EXPECT_TRUE(a2.hasConversion(DType::F32, DType::F16, Rounding::Odd));
  EXPECT_FALSE(a2.hasConversion(DType::F32, DType::BF16, Rounding::Odd));
  EXPECT_FALSE(a2.hasConversion(DType::F16, DType::BF16, Rounding::NearestEven));
  EXPECT_EQ(a2.cubeAccumulator(DType::I8), DType::I32);
  EXPECT_EQ(a2.cubeAccumulator(DType::F8E4M3), std::nullopt);
}

TEST(Target, AFileOverridesItsBase) {
  writeFile("base = \"Ascend910B1\"\nmemory_gb_per_s = 700\n", "slow.toml");
  Target target = loadTarget(writeFile("base = \"slow.toml\"\n[memory.UB]\nkib = 64\n"));
  EXPECT_EQ(target.name, "chip");
  EXPECT_EQ(target.costs->memoryGBps, 700);
  EXPECT_EQ(target.memory(Space::UB).bytes, 64 << 10);
  EXPECT_EQ(target.memory(Space::UB).alignment, 32);
}

TEST(Target, MistakesAreLocatedAndExplained) {
  EXPECT_THAT(errorOf("Acsend910B3"), HasSubstr("did you mean 'Ascend910B3'?"));
  EXPECT_THAT(errorOf("910B2"), HasSubstr("did you mean 'Ascend910B2'?"));
  EXPECT_THAT(errorOf("Ascend950"), HasSubstr("such as Ascend950"));
  EXPECT_THAT(errorOfOverride("bse = 1"), HasSubstr("did you mean 'base'?"));
  EXPECT_THAT(errorOf("absent.toml"), HasSubstr("cannot read"));
  EXPECT_THAT(errorOfOverride("clock_mzh = 1"),
              HasSubstr(":2:13: error: unknown key 'clock_mzh'; did you mean 'clock_mhz'?"));
  EXPECT_THAT(errorOfOverride("clock_mhz = \"fast\""), HasSubstr("must be a number"));
  EXPECT_THAT(errorOfOverride("name = \"\""), HasSubstr("'name' is empty"));
  EXPECT_THAT(errorOfOverride("clock_mhz = 1.5"), HasSubstr("whole number"));
  EXPECT_THAT(errorOfOverride("l2_gb_per_s = nan"), HasSubstr("must be between"));
  EXPECT_THAT(errorOfOverride("cube_cores = 5"), HasSubstr(":2:14: error: 'cube_cores'"));
  EXPECT_THAT(errorOfOverride("memory.UB.alignment = 24"), HasSubstr("power of two"));
  EXPECT_THAT(errorOfOverride("native.sort = \"fp16\""), HasSubstr("unknown name 'fp16'"));
  EXPECT_THAT(errorOfOverride("paths.L0A = \"GM\""), HasSubstr("no pipe joins"));
  EXPECT_THAT(errorOfOverride("format = 2"), HasSubstr("format 1"));
  EXPECT_THAT(errorOfOverride("format = '1'"), HasSubstr("must be a number"));
  EXPECT_THAT(errorOfOverride("[oops"), HasSubstr("chip.toml:2"));
  EXPECT_THAT(errorOf(writeFile("base = \"chip.toml\"")), HasSubstr("cycle"));
  EXPECT_THAT(errorOf(writeFile("")), HasSubstr("'clock_mhz' is missing"));
}

} // namespace
} // namespace foothill
