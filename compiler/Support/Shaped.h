// What passes ask about generics, and about values that may be tensors or buffers.
#pragma once

#include "compiler/Dialect/HIVM/Dialect.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace foothill {

using mlir::hivm::tensorTypesOf;

inline Space spaceOf(mlir::Value value) { return mlir::hivm::spaceOf(value.getType()); }
inline bool isProduct(mlir::Operation *op) {
  return llvm::isa<mlir::linalg::ContractionOpInterface>(op);
}

/// The loops that a projected permutation reads, in the order of its results.
llvm::SmallVector<unsigned> loopsIn(mlir::AffineMap map);

/// Looks through the ops that pass on a shape, so that it keeps none of them alive.
mlir::OpFoldResult sizeOf(mlir::OpBuilder &builder, mlir::Value shaped, unsigned axis);
llvm::SmallVector<mlir::OpFoldResult> sizesOf(mlir::OpBuilder &builder, mlir::Value shaped);

/// For a generic whose maps are projected permutations.
llvm::SmallVector<mlir::OpFoldResult> loopExtents(mlir::OpBuilder &builder,
                                                  mlir::linalg::GenericOp generic);

/// An empty tensor if `user` has tensor results, and otherwise a buffer in UB.
mlir::Value createTemporary(mlir::OpBuilder &builder, mlir::Operation *user,
                            llvm::ArrayRef<mlir::OpFoldResult> sizes, mlir::Type element);

/// What holds the first output of an op after it ran.
mlir::Value writtenBy(mlir::DestinationStyleOpInterface op);

bool hasOnlyUBOperands(mlir::Operation *op);

/// The value outside a generic that a value in its body always equals, or null.
mlir::Value scalarBehind(mlir::linalg::GenericOp generic, mlir::Value inBody);

/// A body that yields a loop's index, maybe plus an offset, as an integer.
struct Arange {
  unsigned loop;
  mlir::Value offset;
};
std::optional<Arange> matchArange(mlir::linalg::GenericOp generic);

/// A view of a tensor or buffer with an axis for each entry of `isNew`, which has extent 1 where
/// that is set.
mlir::Value insertUnitAxes(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value shaped,
                           llvm::ArrayRef<bool> isNew);
mlir::Value dropUnitAxes(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value shaped,
                         llvm::ArrayRef<bool> isDropped);

} // namespace foothill
