// The time that the pipeline model takes on one vector function, with no cache.
#include "models/CostParameters.h"
#include "models/Target.h"
#include "models/vf/Listing.h"

#include <benchmark/benchmark.h>

namespace foothill::vf {
namespace {

std::string op(const std::string &name, const std::string &result, const std::string &sources) {
  return R"({"op": ")" + name + R"(", "type": "f32", "src": [)" + sources + "]" +
         (result.empty() ? "" : R"(, "dst": ")" + result + '"') + "},";
}

std::string loop(int64_t trips, const std::string &body) {
  return R"({"loop": "i", "trips": )" + std::to_string(trips) + R"(, "body": [)" +
         body.substr(0, body.size() - 1) + "]},";
}

std::string sum(int64_t trips) {
  return loop(trips, op("vld", "v0", "") + op("vld", "v1", "") + op("vadd", "v0", R"("v0", "v1")") +
                         op("vst", "", R"("v0")"));
}

std::string silu(int64_t trips) {
  return loop(trips, op("vld", "v0", "") + op("vmuls", "v1", R"("v0")") +
                         op("vexp", "v1", R"("v1")") + op("vadds", "v1", R"("v1")") +
                         op("vdiv", "v1", R"("v0", "v1")") + op("vst", "", R"("v1")"));
}

std::string rowSums(int64_t trips) {
  const std::string fold =
      op("vld", "v0", "") + op("vexp", "v0", R"("v0")") + op("vadd", "v1", R"("v0", "v1")");
  return loop(trips, op("vbr", "v1", "") + loop(8, fold) + op("vcadd", "v1", R"("v1")") +
                         op("vst", "", R"("v1")"));
}

/// The counter `error` is the extrapolation's, against stepping every trip.
void vfTiming(benchmark::State &state, std::string (*write)(int64_t)) {
  const Target target = loadTarget("Ascend950PR_9589");
  const Parameters &parameters = *target.costs->vf;
  std::string text = write(state.range());
  text.back() = ']';
  const Block function =
      readListing(parameters, R"({"cases": [{"id": "", "vf": [)" + text + "}]}", "")[0].function;
  double cycles = 0;
  for ([[maybe_unused]] auto iteration : state)
    cycles = countCycles(parameters, function);
  state.counters["error"] =
      std::abs(cycles / countCycles(parameters, function, {.extrapolate = false}) - 1);
}
BENCHMARK_CAPTURE(vfTiming, sum, sum)->Arg(3000)->Arg(30'000);
BENCHMARK_CAPTURE(vfTiming, silu, silu)->Arg(1000)->Arg(10'000);
BENCHMARK_CAPTURE(vfTiming, row_sums, rowSums)->Arg(300)->Arg(3000);

} // namespace
} // namespace foothill::vf
