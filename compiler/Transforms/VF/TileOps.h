// The ops on whole tiles that have a form in registers.
#pragma once

#include "compiler/Transforms/VF/Code.h"
#include "models/Target.h"

namespace foothill::vfir {

/// The loops that an op becomes.
enum class Loops : uint8_t {
  Flat,    ///< As few as the strides allow.
  Rows,    ///< One for each axis, with the lanes along the innermost.
  Columns, ///< The same, but going down the rows of each column of registers.
  Elements ///< One for each axis, and an element at a time, as the results of rows come.
};
FOOTHILL_ENUM_NAMES(Loops, "flat", "rows", "columns", "elements")

struct Version {
  Loops loops = Loops::Flat;
  bool isTree = false; ///< Whether a sum of rows is added in pairs, or row by row.
  int64_t lanes = 0;
  bool inverts = false; ///< Whether a division multiplies by its divisor's reciprocal.

  bool operator==(const Version &) const = default;
};

struct TileOp {
  struct Operand {
    mlir::OpFoldResult scalar; ///< Or else it is a view.
    View view;
    llvm::SmallVector<bool, 4> hasAxis;
  };

  mlir::Operation *op;
  Function function;
  bool isUnsigned;
  bool reduces;
  llvm::SmallVector<Extent, 4> extents; ///< Of the axes that are longer than 1.
  std::vector<Operand> operands;        ///< The sources, and then the destination.
  /// Whether it divides by sums of its run. A reciprocal's rounding then only adds to their error.
  bool mayInvert = false;

  const Operand &destination() const { return operands.back(); }
  /// Whether it folds rows into one, lane by lane.
  bool reducesRows() const { return reduces && destination().hasAxis.back(); }
  /// Whether it does, and the order matters to the result.
  bool sumsRows() const;
  /// Whether it divides f32 by a broadcast.
  bool hasSharedDivisor() const;
  bool hasBits() const;
  int64_t mostLanes() const;
  /// The same op with adjacent axes joined where every operand allows it.
  TileOp flattened() const;

  /// The one that the op's attributes name, or else that which is best for the op alone.
  Version version() const;
  void setVersion(Version version) const;
};

/// Nothing if the op has no form in registers. Then, if it is for the vector pipe, `reason` says
/// why.
std::optional<TileOp> readTileOp(mlir::Operation *op, ViewReader &views, const Target &target,
                                 llvm::StringRef *reason = nullptr);

/// Whether the op neither touches memory nor orders anything, so that tile ops may pass it.
bool isTransparent(mlir::Operation *op);

/// Tile ops that become one function.
struct Run {
  /// Keeps the time to compile in proportion to the ops, at the cost of a rare launch.
  static constexpr size_t mostOps = 256;

  std::vector<TileOp> ops;
  Limits limits;

  /// The ops must have a form in registers. Buffers that only they and `ignored` use are private.
  static Run read(llvm::ArrayRef<mlir::Operation *> ops, BufferFlow &flow, const Target &target,
                  llvm::ArrayRef<mlir::Operation *> ignored = {});
  Frame makeFrame() const { return {ops.front().op->getLoc(), limits}; }
};

/// The tile ops with a form in registers that follow one another in the blocks of a kernel, cut
/// where a longer run would wait for the cube core or crowd UB. In a compact run, no op waits for a
/// reduction.
std::vector<llvm::SmallVector<mlir::Operation *>> findRuns(mlir::func::FuncOp kernel,
                                                           BufferFlow &flow, const Target &target,
                                                           bool areCompact = false);

/// Appends the op's loops.
void lower(const TileOp &op, Version version, Frame &frame, Code &code);

} // namespace foothill::vfir
