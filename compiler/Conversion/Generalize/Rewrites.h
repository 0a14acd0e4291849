// The families of ops that the two passes rewrite.
#pragma once

#include "compiler/Conversion/Generalize/Scalars.h"

namespace foothill::arrays {

/// Builds in front of one op, and replaces it.
struct Rewrite {
  Rewrite(mlir::Operation *op, mlir::RewriterBase &rewriter)
      : op(op), rewriter(rewriter), b(op->getLoc(), op, rewriter.getListener()) {}

  /// By a linalg.generic. With no `maps`, operands pair up by broadcastMap.
  mlir::LogicalResult withGeneric(mlir::ValueRange inputs, mlir::ValueRange outputs, Body body,
                                  llvm::ArrayRef<mlir::AffineMap> maps = {});
  mlir::LogicalResult withTensors(mlir::ValueRange outputs, mlir::ValueRange tensors);

  mlir::Operation *op;
  mlir::RewriterBase &rewriter;
  Builder b;
};

/// Nothing if the op is not of the family.
using Outcome = std::optional<mlir::LogicalResult>;

Outcome generalizeStockOp(Rewrite &rewrite);
Outcome generalizeHFusionOp(Rewrite &rewrite);
Outcome generalizeHIVMOp(Rewrite &rewrite);
Outcome generalizeTransfer(Rewrite &rewrite);

/// Gives each output that is accumulated into but has no value its identity.
void fillAccumulators(Rewrite &rewrite, mlir::linalg::LinalgOp op);
/// Fails, and changes nothing, unless the reduction finds an extreme and its position.
mlir::LogicalResult raiseArgReduction(Rewrite &rewrite, mlir::linalg::ReduceOp op);

Outcome decomposeLayoutOp(Rewrite &rewrite);
Outcome decomposeProduct(Rewrite &rewrite);
/// The part of decomposeProduct for products from GM to GM.
Outcome decomposeWholeProduct(Rewrite &rewrite);
/// Turns the `post_vector_func` of each fused product below `root` into a call after it.
mlir::LogicalResult callEpilogues(mlir::Operation *root);
Outcome decomposeConvolution(Rewrite &rewrite);
/// Turns each vector below `root` into a tensor.
mlir::LogicalResult decomposeVectors(mlir::Operation *root);

/// What an atomic write of this kind leaves in memory, or null.
mlir::Value combineAtomically(Builder &b, llvm::StringRef kind, mlir::Value old, mlir::Value value,
                              bool isUnsigned);

/// The matrix that fractals [C/c0, R/r0, r0, c0] hold, padding included. Leading axes are a batch.
mlir::Value fromFractals(Builder &b, mlir::Value fractals);
mlir::Value toFractals(Builder &b, mlir::Value matrix, const Extents &extents);
mlir::Value transposeMatrix(Builder &b, mlir::Value matrix);
/// A factor, plain or in fractals, as a tensor of this rank. Null if it has another.
mlir::Value asMatrix(Builder &b, mlir::Value operand, int64_t rank, bool isTransposed);

/// `start` plus the product of two matrices, or of two batches of them.
mlir::Value multiply(Builder &b, mlir::Value left, mlir::Value right, mlir::Value start);
/// Whether a product of f32 tensors says `input_precision = "hf32"`, and so rounds its factors.
bool asksForHF32(mlir::Operation *product);
/// Gives the product that defines a value the precision of another.
void copyPrecision(mlir::Operation *from, mlir::Value to);
/// To nearest even, at 11 bits of fraction.
mlir::Value roundToHF32(Builder &b, mlir::Value tensor);
mlir::Type accumulatorFor(Builder &b, mlir::Value factor);
/// `function` of each element of `tensor` and the element of `row` for its place on `axis`.
mlir::Value combineAlong(Builder &b, llvm::StringRef function, mlir::Value tensor, mlir::Value row,
                         int64_t axis);

/// What a chain of views, all of one element type, starts from.
mlir::Value allocationBehind(mlir::Value view);
/// Fills a tensor, or the whole allocation behind a memref, if `condition` is null or holds.
mlir::Value fillBuffer(Builder &b, mlir::Value buffer, mlir::Value scalar, mlir::Value condition);

} // namespace foothill::arrays
