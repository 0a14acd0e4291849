// The ways to run one fused kernel as several.
#pragma once

#include "compiler/Transforms/Schedule/Tiling.h"

namespace foothill::schedule {

/// Shares each reduction among `splits` cores. Each round of reductions becomes a kernel that
/// stores partial results and one that combines them in a fixed order. Nothing if a combiner is
/// unknown.
std::optional<std::vector<TiledKernel>> splitReductions(IndexMath &b, const TiledKernel &kernel,
                                                        unsigned splits);

/// Two kernels, cut near the middle where the fewest bytes cross. Nothing if it is too small to
/// cut.
std::optional<std::vector<TiledKernel>> cutInTwo(IndexMath &b, const TiledKernel &kernel);

/// For an elementwise kernel on a matrix whose rows start off blocks in GM: one that takes together
/// the rows that start alike, and so can load most of each from a block boundary. A second kernel
/// may take the last few rows. Nothing for any other kernel.
std::optional<std::vector<TiledKernel>> alignRows(IndexMath &b, const TiledKernel &kernel,
                                                  const Target &target);

} // namespace foothill::schedule
