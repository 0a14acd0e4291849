#pragma once

#include "runtime/Random.h"
#include "tools/foothill/Source.h"

namespace foothill::cli {

/// Has the spare threads make random arguments while the first compiles, which it does alone.
/// That works for a function on tensors of fixed shapes, whose arguments the user leaves open.
class EarlyArguments {
public:
  EarlyArguments(const Options &options, const Source &source);

  /// Gives them once, by their index.
  std::map<size_t, Tensor> take();

private:
  std::optional<RandomFill> fill;
};

} // namespace foothill::cli
