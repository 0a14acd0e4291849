// Finds the matrix products that can add into one accumulator.
#pragma once

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace foothill::cube {

/// The element types in which the cube unit works a product.
struct CubeTypes {
  mlir::Type factor;
  mlir::Type accumulator;
};

/// Nothing if the op is no product of two matrices on tensors, or if the cube unit would lose
/// precision or range.
std::optional<CubeTypes> cubeTypesOf(mlir::Operation *op);

/// Products of which each adds to the result of the last one that ran, and no one else sees a
/// partial sum.
struct Chain {
  /// By a product, or by the loop that holds the first.
  mlir::OpOperand *start = nullptr;
  mlir::Value end;
  llvm::SmallVector<mlir::linalg::LinalgOp> products;
};

/// The longest chain that holds this product, and none that comes before it in the text.
Chain chainFrom(mlir::linalg::LinalgOp product);

} // namespace foothill::cube
