// A matrix product on all cube cores.
#pragma once

#include "compiler/Transforms/Schedule/Tiling.h"

namespace foothill::schedule {

/// c = a b. Each view has the dimensions batch, row and column, and one of the last two is dense.
struct Product {
  GmView a, b, c;
  mlir::Type accumulator;
  std::optional<GmView> bias; ///< One row.
  bool relu = false;
  bool hf32 = false;
  /// What the vector cores make of each tile of c, which then goes nowhere else.
  /// Its axes are 0 to 2, and its first step loads the tile.
  std::optional<TiledKernel> epilogue;
  mlir::Type stored; ///< The tile's type as it is handed over.

  GmView::Index batch() const { return a.dims[0].size; }
  GmView::Index m() const { return a.dims[1].size; }
  GmView::Index k() const { return a.dims[2].size; }
  GmView::Index n() const { return b.dims[2].size; }
};

/// Whether the columns of a factor are dense, and not its rows.
inline bool isTransposed(const GmView &factor) {
  return !mlir::isConstantIntValue(factor.dims[2].stride, 1);
}

struct CubeTiling {
  int64_t m = 0, n = 0, k = 0;
  /// The rows of tiles that are walked column by column, so that their part of `a` stays in L2.
  int64_t band = 1;
  /// How many cores share the depth. Each writes a partial product: c has that many times the
  /// batch.
  unsigned splits = 1;
  unsigned factorSlots = 2; ///< The tiles of each factor in L1.
  bool twoAccumulators = false;
  /// Whether unit flags let a fixpipe overlap the products before and after it.
  bool unitFlags = false;
  /// The tiles that may wait in UB for the epilogue. With none, they wait in the workspace.
  int64_t ubSlots = 0;
  Tiling epilogue;
};

/// The part of an epilogue that one vector core runs on rows of one tile.
TiledKernel epilogueOfTile(IndexMath &b, const TiledKernel &epilogue,
                           llvm::ArrayRef<GmView::Index> origin,
                           llvm::ArrayRef<GmView::Index> sizes);

void launchCubeKernel(IndexMath &b, llvm::StringRef name, const Product &product,
                      const CubeTiling &tiling, const Target &target);

} // namespace foothill::schedule
