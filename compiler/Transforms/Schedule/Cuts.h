// The ways to run one fused kernel as several.
#pragma once

#include "compiler/Transforms/Schedule/Kernel.h"

namespace foothill::schedule {

/// Shares each reduction among `splits` cores. Each round of reductions becomes a kernel that
/// stores partial results and one that combines them in a fixed order. Nothing if a combiner is
/// unknown.
std::optional<std::vector<TiledKernel>> splitReductions(IndexMath &b, const TiledKernel &kernel,
                                                        unsigned splits);

/// Two kernels, cut near the middle where the fewest bytes cross. Nothing if it is too small to
/// cut.
std::optional<std::vector<TiledKernel>> cutInTwo(IndexMath &b, const TiledKernel &kernel);

} // namespace foothill::schedule
