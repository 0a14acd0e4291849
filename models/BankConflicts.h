#pragma once

#include "models/CostParameters.h"

#include <cstdint>
#include <span>

namespace foothill {

/// The blocks of UB that one operand touches in one repeat. Block b starts at byte 32 b.
struct BlockRun {
  int64_t first = 0;
  int64_t stride = 1;
  int64_t count = 8;
};

/// The cycles for which one repeat keeps the banks of UB busy: 1 if nothing conflicts.
unsigned bankCycles(const BankRules &rules, std::span<const BlockRun> reads, const BlockRun &write);

} // namespace foothill
