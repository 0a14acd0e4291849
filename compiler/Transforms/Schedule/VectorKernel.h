#pragma once

#include "compiler/Transforms/Schedule/Tiling.h"

namespace foothill::schedule {

/// Builds a kernel's loops over tiles on all vector cores, and its launch.
void launchVectorKernel(IndexMath &b, llvm::StringRef name, const TiledKernel &kernel,
                        const Tiling &tiling, const Target &target);

/// Builds the loops over all of a kernel's tiles for the one core that runs them.
void buildVectorLoops(IndexMath &b, const TiledKernel &kernel, const Tiling &tiling,
                      const Target &target);

} // namespace foothill::schedule
