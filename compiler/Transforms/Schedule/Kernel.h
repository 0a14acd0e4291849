// A fused kernel apart from the IR: what it loads, computes and stores, along which axes.
#pragma once

#include "compiler/Transforms/Fusion/Groups.h"
#include "compiler/Transforms/Schedule/GmView.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace foothill::schedule {

using TileId = unsigned;
inline constexpr TileId noTile = ~0u;

/// A value on chip. Its dimensions are its axes in ascending order.
struct Tile {
  mlir::Type element;
  AxisSet axes = 0;

  bool operator==(const Tile &) const = default;
};

/// A tensor in GM, as a kernel sees it.
struct Transfer {
  GmView view;
  llvm::SmallVector<unsigned> axisOfDim;
  AxisSet reversed = 0;
  /// For the partial results of a split reduction, the distance from one split's to the next's.
  GmView::Index splitStride;
  /// For a load of the rows that its step's one input names, the distance from one row to the next.
  GmView::Index rowStride;

  /// Whether its innermost axis runs through adjacent elements.
  bool isDense() const {
    return !view.dims.empty() && mlir::isConstantIntValue(view.dims.back().stride, 1);
  }

  /// Whether the tile has to be transposed on chip, as a DMA cannot move the innermost axis.
  bool isTransposed() const {
    return !axisOfDim.empty() && axisOfDim.back() != *llvm::max_element(axisOfDim);
  }
};

struct Step {
  enum class Kind {
    Load,
    Store,
    Generic, ///< The body of a linalg.generic.
    Scan,    ///< An HIVM scan along the kernel's reduced axis.
    Whole,   ///< Another HIVM op, which needs the kernel's whole axes at once.
  };

  Kind kind;
  mlir::Location loc;
  mlir::Operation *op = nullptr;
  llvm::SmallVector<TileId, 2> inputs; ///< noTile for a scalar operand of `op`.
  /// What each output holds at the start, if that is read: a tile, or else one value throughout.
  llvm::SmallVector<TileId, 1> inits;
  llvm::SmallVector<mlir::OpFoldResult, 1> fills;
  llvm::SmallVector<TileId, 1> outputs;
  AxisSet axes = 0;
  llvm::SmallVector<unsigned> axisOfLoop;
  bool reduces = false;
  Transfer transfer;

  /// The tiles that it reads.
  llvm::SmallVector<TileId> operands() const;
  /// The rounds of reductions that must be over before it can start, given TiledKernel::levels.
  unsigned round(llvm::ArrayRef<unsigned> levels) const {
    return outputs.empty() ? levels[inputs[0]] : levels[outputs[0]] - reduces;
  }
};

struct TiledKernel {
  /// By axis, outermost first. Axes that are not in `axes` have been merged away.
  llvm::SmallVector<GmView::Index> extents;
  AxisSet axes = 0;
  AxisSet reduced = 0; ///< Walked by one core, in order.
  AxisSet whole = 0;   ///< Never tiled.
  AxisSet pinned = 0;  ///< Never merged, since some op knows them by number.
  AxisSet single = 0;  ///< Tiled one element at a time.
  /// A load whose rows the tiles are lined up with. The first tile of a row then ends at the load's
  /// first block boundary in GM.
  std::optional<unsigned> alignedTo;
  /// How many cores share each reduction. Each stores a partial result.
  unsigned splits = 1;
  llvm::SmallVector<Tile> tiles;
  std::vector<Step> steps; ///< Each after those that it reads from.

  TileId addTile(mlir::Type element, AxisSet tileAxes);
  TileId load(mlir::Location loc, const Transfer &from);
  void store(mlir::Location loc, TileId tile, const Transfer &to);

  bool transposes() const {
    return llvm::any_of(steps, [](const Step &step) { return step.transfer.isTransposed(); });
  }
  bool isStatic() const;
  bool hasHeadTile(unsigned axis) const { return alignedTo && reduced == axisBit(axis); }
  /// For each tile, how many reductions must finish, one after another, before it can be computed.
  llvm::SmallVector<unsigned> levels() const;
  /// The steps that some tiles need, back to those that are `available`, in order.
  llvm::SmallVector<unsigned> cone(llvm::ArrayRef<TileId> wanted,
                                   llvm::function_ref<bool(TileId)> available) const;

  /// The same work on a box within its axes.
  TiledKernel restrictedTo(IndexMath &b, llvm::ArrayRef<GmView::Index> origin,
                           llvm::ArrayRef<GmView::Index> sizes) const;
  /// Gives the axes new numbers: order[new] = old.
  void renumber(llvm::ArrayRef<unsigned> order);
  /// Drops axes of extent 1 and joins those that every tile has side by side.
  void mergeAxes(IndexMath &b);
};

/// A kernel that copies a view, backwards along some dimensions.
TiledKernel copyKernel(IndexMath &b, const GmView &from, const GmView &to, AxisSet reversed = 0);

/// The op that combines two elements of a step that reduces with one op that has an identity.
mlir::Operation *combinerOf(const Step &step);

} // namespace foothill::schedule
