#pragma once

#include <memory>

namespace foothill {

namespace vf {
struct Parameters;
} // namespace vf

/// UB is interleaved over groups of banks in blocks of 32 bytes.
struct BankRules {
  unsigned groups = 1;
  unsigned readsPerGroup = 1;    ///< In one cycle.
  unsigned accessesPerGroup = 1; ///< Reads and writes together.
  /// The run of addresses that lies in one bank of each group; 0 if the banks alternate.
  unsigned spanBytes = 0;
};

/// How fast a chip is. models/CostParameters.def explains each field.
struct CostParameters {
#define COST(field, key, least, most) double field = 0;
#include "models/CostParameters.def"
  BankRules banks;
  std::shared_ptr<const vf::Parameters> vf; ///< Null unless the target is register-based.
  unsigned queueDepth = 1;                  ///< The instructions that may wait at a pipe.
  unsigned requestBytes = 1;                ///< The most that one request to GM carries.
  unsigned l2Ways = 1;
  unsigned l2FillBytes = 1; ///< What L2 fetches for a miss.
};

} // namespace foothill
