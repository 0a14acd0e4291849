#pragma once

#include "compiler/Transforms/Schedule/IndexMath.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace foothill::schedule {

/// Builds a DEVICE function and, at the builder's place in a host function, its launch. `body` may
/// use host values freely: they become arguments.
mlir::func::FuncOp buildLaunch(IndexMath &b, llvm::StringRef name, IndexMath::Index blocks,
                               llvm::function_ref<void()> body);

/// Turns the values that a function uses from outside into new arguments, and returns them.
/// Constants are copied instead.
llvm::SmallVector<mlir::Value> captureArguments(mlir::func::FuncOp function);

/// The index that an op such as `hivm.hir.get_block_idx` gives.
template <typename Op>
mlir::Value identify(IndexMath &b) {
  return b.create<mlir::arith::IndexCastOp>(b.getIndexType(), b.create<Op>(b.getI64Type()));
}

/// Promises the synchronisation solver that no two iterations share any part of a GM tile.
mlir::Value markDisjoint(mlir::Value tile);

/// Builds `body` for this block's share of some items, which is right on any number of blocks.
void forEachOfBlock(IndexMath &b, IndexMath::Index items,
                    llvm::function_ref<void(IndexMath::Index)> body);

} // namespace foothill::schedule
