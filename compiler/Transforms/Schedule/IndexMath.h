#pragma once

#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/OpDefinition.h"

namespace foothill::schedule {

/// Builds arithmetic on non-negative indices, and folds what is constant, so that static and
/// dynamic shapes take the same path.
class IndexMath : public mlir::ImplicitLocOpBuilder {
public:
  using Index = mlir::OpFoldResult;
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Index index(int64_t value) { return getIndexAttr(value); }
  mlir::Value value(Index index);

  Index add(Index a, Index b);
  Index sub(Index a, Index b);
  Index mul(Index a, Index b);
  Index div(Index a, Index b);
  Index rem(Index a, Index b);
  Index min(Index a, Index b);
  Index max(Index a, Index b);
  Index ceilDiv(Index a, Index b) { return div(add(a, sub(b, index(1))), b); }
  Index alignUp(Index a, int64_t unit) { return mul(ceilDiv(a, index(unit)), index(unit)); }
  Index product(llvm::ArrayRef<Index> factors);

  mlir::Value equal(Index a, Index b);
  /// The digits of a number whose places have these sizes, the first the most significant.
  llvm::SmallVector<Index> digits(Index number, llvm::ArrayRef<Index> sizes);

  /// Builds `body` in a loop, or alone if it runs exactly once.
  void loop(Index first, Index end, Index step, llvm::function_ref<void(Index)> body);
  /// Builds `body` under a condition. A null condition always holds.
  void when(mlir::Value condition, llvm::function_ref<void()> body);
};

} // namespace foothill::schedule
