#pragma once

#include "compiler/Transforms/Schedule/Tiling.h"

#include <map>
#include <set>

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
  /// Steps that cost the same.
  struct Batch {
    const Step *example;
    Scope scope;
    double count = 0, passes = 0;
  };
  /// What the formulas need of a kernel in which some axes are whole. Its size does not grow with
  /// the number of steps.
  struct Summary {
    llvm::SmallVector<Batch> batches;
    llvm::SmallVector<std::pair<Tile, unsigned>> shapes; ///< Of buffers, with their innermost axis.
    /// How many buffers of each shape are in use, at each point that may be the fullest.
    std::set<llvm::SmallVector<int64_t>> loads;
  };

  const Summary &summary(AxisSet whole, bool pipelined) const;
  void countBuffers(Summary &summary, llvm::ArrayRef<Scope> scopes, bool pipelined) const;
  double bitsOf(const Step &step) const;
  Work workOf(const Step &step, const Sizes &sizes) const;

  const TiledKernel &kernel;
  const Target &target;
  Sizes extents, granules;
  llvm::SmallVector<unsigned> lastUse;
  /// For each step, the passes over a tiled reduction axis that compute it.
  llvm::SmallVector<unsigned> passes;
  mutable std::map<std::pair<AxisSet, bool>, Summary> summaries;
};

} // namespace foothill::schedule
