// The families of ops that -triton-to-linalg rewrites.
#pragma once

#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Conversion/TritonToLinalg/Indexing.h"
#include "compiler/Dialect/Triton/Triton.h"

namespace foothill::triton {

using arrays::Builder;
using arrays::Extents;
using arrays::Values;

/// A box of a tile, and the memory that its elements point at.
struct Piece {
  Extents offsets, extents;
  mlir::Value memory;
};

/// Cuts an access into as few pieces as it can, and leaves out what is masked off.
class Pieces {
public:
  /// With `distinct`, no two elements of a piece are known to share an address.
  Pieces(mlir::Value pointers, mlir::Value mask, bool distinct, Dependences &dependences);

  bool isOnePiece() const { return (irregular | piecewise) == 0; }
  bool areSingleElements() const;
  /// Why there are many, if that makes the access slow.
  std::optional<std::string> slowness() const;
  /// Builds the test of whether the mask leaves any element out; null if only loops could tell.
  mlir::Value leavesSomeOut(Builder &b);
  /// Builds the loops over the pieces, and calls `body` once, inside them.
  void forEach(Builder &b, llvm::function_ref<void(const Piece &)> body);

private:
  /// A factor of the mask. If it is a `bound`, it compares two affine tiles.
  struct Term {
    mlir::Value value;
    mlir::arith::CmpIOp bound;
  };

  void addTerms(mlir::Value mask);
  void settleTerms();
  Axes longAxes() const;
  void loopOver(Builder &b, Evaluator &evaluator, Position &at, Extents &lengths, Axes remaining,
                llvm::function_ref<void()> body);
  Piece pieceAt(Builder &b, Evaluator &evaluator, const Position &at, const Extents &lengths,
                mlir::Value &isWanted);

  Dependences &dependences;
  mlir::Value buffer, offsets;
  llvm::ArrayRef<int64_t> shape;
  llvm::SmallVector<Term> terms;
  Axes irregular = 0, piecewise = 0;
  bool isMaskToBlame = false;
};

mlir::LogicalResult lowerAccess(mlir::Operation *op);
/// These give the values that replace the op's results.
Values lowerReduce(Builder &b, mlir::tt::ReduceOp op);
Values lowerScan(Builder &b, mlir::tt::ScanOp op);
mlir::FailureOr<mlir::Value> lowerExtern(Builder &b, mlir::tt::ExternOp op);

inline Extents extentsOf(Builder &b, mlir::Type type) {
  return mlir::getAsIndexOpFoldResult(b.getContext(), mlir::tt::shapeOf(type));
}

/// `body` of each element, or of the scalars themselves.
mlir::Value mapElements(Builder &b, mlir::ValueRange inputs, mlir::Type result,
                        llvm::function_ref<mlir::Value(mlir::ValueRange)> body);

} // namespace foothill::triton
