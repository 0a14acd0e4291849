#pragma once

#include "compiler/Transforms/Schedule/Tiling.h"

namespace foothill::schedule {

/// Builds the ops of single steps on UB buffers, for the tile that it has been moved to.
class StepBuilder {
public:
  using Index = GmView::Index;

  StepBuilder(IndexMath &b, const TiledKernel &kernel, const Tiling &tiling, const Target &target);

  /// The number of tiles along each of some axes.
  llvm::SmallVector<Index> tileCounts(AxisSet axes);
  /// Moves to the tile with this number, counting through some axes in row-major order.
  void moveTo(AxisSet axes, Index number);
  void setSplit(Index number) { split = number; }

  bool has(TileId tile) const { return bool(buffers[tile]); }
  void forget(TileId tile) { buffers[tile] = nullptr; }

  /// Builds a step. A store runs only on the first tile of those `looping` axes that it lacks.
  void build(const Step &step, AxisSet looping);
  /// Allocates a step's outputs and gives them their start values, ahead of `build`.
  void prepare(const Step &step);
  /// Allocates what a scan carries from one tile to the next.
  void prepareCarry(const Step &step);

private:
  Index headLength();
  mlir::Value allocate(mlir::Type element, llvm::ArrayRef<unsigned> order, AxisSet unitAxes = 0,
                       int64_t widening = 1);
  mlir::Value gmTile(const Transfer &transfer, int64_t widening = 1);
  mlir::Value flipped(mlir::Value buffer, const Transfer &transfer);
  void copy(mlir::Value from, llvm::ArrayRef<unsigned> fromOrder, mlir::Value to,
            llvm::ArrayRef<unsigned> toOrder);

  void load(const Step &step);
  bool loadWithNeighbours(const Step &step);
  void lookUp(const Step &step);
  void store(const Step &step, AxisSet looping);
  void generic(const Step &step);
  void library(const Step &step);
  void atEndOfScan(mlir::Value tile, bool isLast, llvm::function_ref<void(mlir::Value)> slices,
                   llvm::function_ref<void(mlir::ValueRange, mlir::ValueRange)> elements);
  void carriedScan(const Step &step);

  IndexMath &b;
  const TiledKernel &kernel;
  const Tiling &tiling;
  const Target &target;
  llvm::SmallVector<Index> offsets, sizes;
  Index split;
  llvm::SmallVector<mlir::Value> buffers;
  mlir::Value carry;
};

/// Whether an HIVM scan runs from the end of its axis.
bool scansBackwards(mlir::Operation *scan);

} // namespace foothill::schedule
