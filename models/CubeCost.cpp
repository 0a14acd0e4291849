#include "models/Cost.h"
#include "models/CostParameters.h"

#include <algorithm>

namespace foothill {
namespace {

/// With fewer fractals than this in L0C, a multiply must wait for the result of the last one.
constexpr int64_t pipelinedFractals = 10;

int64_t roundUp(int64_t value, int64_t unit) { return divideUp(value, unit) * unit; }

int64_t fractalDepth(DType type) { return blockBytes / byteWidth(type); }

double depthPerCycle(const CostParameters &costs, DType type, bool hf32) {
  if (byteWidth(type) == 1)
    return costs.cubeDepth8;
  if (byteWidth(type) == 2)
    return costs.cubeDepth16;
  return hf32 ? costs.cubeDepthHf32 : costs.cubeDepth32;
}

} // namespace

int64_t mmadPartDepth(const Target &target, DType type, int64_t m, int64_t n) {
  auto fits = [&](Space space, int64_t extent) -> int64_t {
    return target.memory(space).bytes / 2 / byteWidth(type) / roundUp(extent, fractalRows);
  };
  int64_t unit = std::max(fractalRows, fractalDepth(type));
  return std::max(unit, std::min(fits(Space::L0A, m), fits(Space::L0B, n)) / unit * unit);
}

Cost mmadLoadCost(const Target &target, DType type, int64_t m, int64_t k, int64_t n) {
  const CostParameters &costs = *target.costs;
  double rowBytes = roundUp(k, fractalDepth(type)) * byteWidth(type);
  double work = rowBytes * (roundUp(m, fractalRows) / costs.l1ToL0ARate +
                            roundUp(n, fractalRows) / costs.l1ToL0BRate);
  return {work + 2 * costs.cubeIssueCycles, costs.onChipLatency, work};
}

Cost mmadCost(const Target &target, DType type, bool hf32, int64_t m, int64_t k, int64_t n) {
  const CostParameters &costs = *target.costs;
  int64_t fractals = divideUp(m, fractalRows) * divideUp(n, fractalRows);
  double work = fractals * roundUp(k, fractalDepth(type)) / depthPerCycle(costs, type, hf32);
  if (fractals < pipelinedFractals)
    return {work + costs.cubeIssueCycles + costs.cubeLatency, 0, work};
  return {work + costs.cubeIssueCycles, costs.cubeLatency, work};
}

} // namespace foothill
