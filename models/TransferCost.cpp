#include "models/Cost.h"
#include "models/CostParameters.h"

#include <algorithm>
#include <bit>

namespace foothill {
namespace {

double portRate(const CostParameters &costs, Opcode opcode, Space from, Space to) {
  if (opcode == Opcode::Nd2Nz && from == Space::GM)
    return costs.nd2nzRate;
  if (from == Space::L0C)
    return costs.fixpipeRate;
  if (to == Space::GM)
    return costs.toGmRate;
  if (from == Space::GM || from == Space::Register)
    return to == Space::UB ? costs.gmToUbRate : costs.gmToL1Rate;
  if (to == Space::L0A)
    return costs.l1ToL0ARate;
  return to == Space::L0B ? costs.l1ToL0BRate : costs.ubL1Rate;
}

} // namespace

Cost transferCost(const Target &target, Space from, Space to, int64_t bytes, Opcode opcode) {
  const CostParameters &costs = *target.costs;
  double work = bytes / portRate(costs, opcode, from, to);
  if (from == Space::GM || to == Space::GM)
    return {std::max(work, costs.transferCycles), 0, work};
  return {work, costs.onChipLatency, work};
}

bool needsScalarCopy(const Target &target, const Access &gm, const Access &onChip) {
  if (onChip.space != Space::UB)
    return false;
  std::array operands{gm, onChip};
  LoopNest nest(operands);
  if (nest[0].strides[0] != 1 || nest[0].strides[1] != 1)
    return false;
  // The register-based cores can also pack rows back to back.
  return !nest.isAligned(1, target.registerBased ? nest.depth() : 1);
}

uint64_t requestCount(uint64_t address, uint64_t bytes, uint64_t rows, int64_t stride,
                      unsigned requestBytes) {
  auto ofRow = [&](uint64_t start) {
    unsigned shift = std::countr_zero(start % blockBytes == 0 ? requestBytes : sectorBytes);
    return ((start + bytes - 1) >> shift) - (start >> shift) + 1;
  };
  if (stride % std::max<uint64_t>(requestBytes, sectorBytes) == 0)
    return rows * ofRow(address);
  uint64_t requests = 0;
  for (uint64_t row = 0; row < rows; ++row)
    requests += ofRow(address + row * stride);
  return requests;
}

} // namespace foothill
