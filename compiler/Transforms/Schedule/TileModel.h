#pragma once

#include "compiler/Transforms/Schedule/Tiling.h"

namespace foothill::schedule {

/// Formulas for the memory and the time that a tiling of a kernel takes. They only rank candidates
/// for the simulator, so they are rough.
class TileModel {
public:
  using Sizes = llvm::SmallVector<int64_t>;

  TileModel(const TiledKernel &kernel, const Target &target);

  int64_t extent(unsigned axis) const { return extents[axis]; }
  /// Tile sizes along an axis should be multiples of this, which keeps DMA aligned.
  int64_t granule(unsigned axis) const { return granules[axis]; }
  int64_t count(const Sizes &sizes, AxisSet axes) const;
  AxisSet wholeAxes(const Sizes &sizes) const;

  int64_t footprint(const Sizes &sizes) const;
  /// The bytes of UB in use at the fullest point, given the bytes of a tile in some order of axes.
  int64_t footprint(AxisSet whole, bool pipelined,
                    llvm::function_ref<int64_t(const Tile &, unsigned innermost)> bytesOf) const;
  double cycles(const Sizes &sizes) const;

private:
  struct Work {
    double load = 0, store = 0, vector = 0, bytes = 0;
  };
  Work workOf(const Step &step, const Sizes &sizes) const;

  const TiledKernel &kernel;
  const Target &target;
  Sizes extents, granules;
  llvm::SmallVector<unsigned> lastUse;
  /// For each step, the passes over a tiled reduction axis that compute it.
  llvm::SmallVector<unsigned> passes;
};

} // namespace foothill::schedule
