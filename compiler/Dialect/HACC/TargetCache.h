#pragma once

#include "models/Target.h"

#include <map>
#include <mutex>
#include <optional>

namespace mlir::hacc {

/// The targets of one context. Passes may ask from several threads.
struct TargetCache {
  std::mutex mutex;
  std::optional<foothill::Target> installed;
  std::map<std::string, foothill::Target> byName;
};

} // namespace mlir::hacc
