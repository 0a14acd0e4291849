#include "simulator/report/Files.h"
#include "simulator/report/Terminal.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <sstream>

namespace foothill {
namespace {

using testing::HasSubstr;

Report sample(const std::string &file) {
  Report report{.program = "add", .target = "Ascend910B1", .blocks = 48, .checked = true};
  report.findings = {{.message = "a race",
                      .notes = {{{file, 2, 3}, "read here"}, {{file, 1, 0}, "written here"}},
                      .fix = "insert a flag",
                      .occurrences = 1200}};
  report.timing = Timing{
      .cycles = 2000, .timeUs = 4, .gmReadBytes = 3 << 20, .boundUs = 3, .boundLimit = "memory"};
  report.timing->pipes[static_cast<size_t>(Pipe::V)] = {2000, 7, 2};
  report.verification = Verification{.ok = true, .maxAbsError = 0.5, .reference = "llvm"};
  return report;
}

TEST(Report, JsonHasTheSchema) {
  Report report = sample("k.mlir");
  report.prints = {"not UTF-8: \xFF"};
  std::stringstream text;
  writeJson(text, report);
  const nlohmann::json json = nlohmann::json::parse(text);
  EXPECT_EQ(json["schema"], 1);
  EXPECT_EQ(json["cycles"], 2000);
  EXPECT_EQ(json["pipes"]["V"]["instructions"], 7);
  EXPECT_EQ(json["gm"]["read_bytes"], 3 << 20);
  EXPECT_EQ(json["bound"]["limit"], "memory");
  EXPECT_EQ(json["verify"]["max_abs_error"], 0.5);
  EXPECT_EQ(json["findings"][0]["kind"], "race");
  EXPECT_EQ(json["findings"][0]["locations"][1]["line"], 1);
}

TEST(Report, SarifHasOneLocationAndTheRestRelated) {
  std::stringstream text;
  writeSarif(text, sample("my kernels/k.mlir").findings);
  const nlohmann::json run = nlohmann::json::parse(text)["runs"][0];
  const nlohmann::json &result = run["results"][0];
  EXPECT_EQ(run["tool"]["driver"]["rules"][result["ruleIndex"].get<size_t>()]["id"], "race");
  const nlohmann::json &place = result["locations"][0]["physicalLocation"];
  EXPECT_EQ(place["artifactLocation"]["uri"], "my%20kernels/k.mlir");
  EXPECT_EQ(place["region"]["startColumn"], 3);
  EXPECT_EQ(result["relatedLocations"][0]["message"]["text"], "written here");
}

TEST(Report, AFindingQuotesItsLines) {
  const std::string file = testing::TempDir() + "quoted.mlir";
  std::ofstream(file) << " load\n  vexp\n";
  std::ostringstream text;
  printFinding(text, sample(file).findings[0]);
  std::remove(file.c_str());
  EXPECT_EQ(text.str(), file +
                            ":2:3: error: a race [race]\n"
                            "    2 |   vexp\n"
                            "      |   ^\n"
                            "note: read here\n" +
                            file +
                            ":1: note: written here\n"
                            "    1 |  load\n"
                            "      |  ^\n"
                            "note: seen 1,200 times; this is the first\n"
                            "fix: insert a flag\n");
}

TEST(Report, TheSummaryHasColourOnlyOnRequest) {
  std::ostringstream plain;
  std::ostringstream colored;
  printSummary(plain, sample(""));
  printSummary(colored, sample(""), true);
  for (const char *part :
       {"1 error", "4.00 us simulated", " 50% busy", "3.0 MiB read", "75% of the time"})
    EXPECT_THAT(plain.str(), HasSubstr(part));
  EXPECT_THAT(plain.str(), testing::Not(HasSubstr("\033")));
  EXPECT_THAT(colored.str(), HasSubstr("\033[1;31m1 error"));
}

} // namespace
} // namespace foothill
