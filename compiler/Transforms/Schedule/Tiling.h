// Chooses how much of each axis a vector core works on at a time.
#pragma once

#include "compiler/Transforms/Schedule/Kernel.h"
#include "models/Target.h"

namespace foothill::schedule {

struct Tiling {
  llvm::SmallVector<GmView::Index> sizes; ///< By axis.
  AxisSet whole = 0;                      ///< The axes that are known to be a single tile.
  /// If the sizes are only known at run time, the most elements that a padded tile has.
  int64_t capacity = 0;
  double estimate = 0;      ///< Cycles by formula.
  int64_t instructions = 0; ///< About how many the whole chip runs.
  int64_t rounds = 1;       ///< The tiles that each core takes in turn.
  bool cramped = false;     ///< Whether UB is too full for tiles of an efficient size.
};

/// How often a step runs.
enum class Scope { Block, Tile, ReductionTile };

/// The scope of each step, given the axes that are not tiled.
llvm::SmallVector<Scope> scopesOf(const TiledKernel &kernel, AxisSet whole);

/// The elements that the rows of a UB buffer are padded to a multiple of.
int64_t rowAlignment(mlir::Type element, const Target &target);

/// After how many rows those of a transfer start at the same place in a block again.
int64_t rowPeriod(const Transfer &transfer, const Target &target);

/// The elements to set aside for a tile whose sizes are only known at run time.
int64_t capacityOf(const TiledKernel &kernel, const Tile &tile, int64_t capacity,
                   const Target &target);

/// A few tilings that fit in `budget` bytes of UB and differ enough to be worth simulating, the
/// best by formula first. A dynamic extent counts as a long one.
llvm::SmallVector<Tiling> shortlistTilings(const TiledKernel &kernel, const Target &target,
                                           int64_t budget);

/// More of them, and closer together, for a search that has the time.
llvm::SmallVector<Tiling> longlistTilings(const TiledKernel &kernel, const Target &target,
                                          int64_t budget);

/// The largest Tiling::capacity that fits in `budget` bytes; 0 if the kernel needs fixed sizes.
int64_t runTimeCapacity(const TiledKernel &kernel, const Target &target, int64_t budget);

/// Builds the host code that sizes tiles from the extents at run time.
Tiling buildRunTimeTiling(IndexMath &b, const TiledKernel &kernel, const Target &target,
                          int64_t capacity);

} // namespace foothill::schedule
