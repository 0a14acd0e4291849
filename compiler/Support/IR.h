// Small questions about any IR, and small changes to it.
#pragma once

#include "mlir/IR/AffineExpr.h"
#include "mlir/IR/Operation.h"

namespace foothill {

/// In post-order, so that they can be replaced one by one.
template <typename Op>
llvm::SmallVector<Op> opsIn(mlir::Operation *root) {
  llvm::SmallVector<Op> ops;
  root->walk([&](Op op) { ops.push_back(op); });
  return ops;
}

bool contains(mlir::Operation *scope, llvm::function_ref<bool(mlir::Operation *)> isWanted);

/// Erases an op. If it has results, `written` stands for them.
void replace(mlir::Operation *op, mlir::ValueRange written);
void eraseDeadOps(mlir::Block &block);

/// The buffer that `value` is a view of, through any number of views.
mlir::Value stripViews(mlir::Value value);

/// Arith takes no integer with a sign. Other types stay as they are.
mlir::Type signlessOf(mlir::Type type);

/// The coefficient of each loop in an index, then its constant; nothing if it is not linear.
std::optional<llvm::SmallVector<int64_t>> linearForm(mlir::AffineExpr index, unsigned loops);

/// As in "add.mlir:3: ", or nothing.
std::string describeLocation(mlir::Location loc);

} // namespace foothill
