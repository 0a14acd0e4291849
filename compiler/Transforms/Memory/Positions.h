#pragma once

#include "compiler/Transforms/Memory/Buffers.h"
#include "compiler/Transforms/Memory/Packing.h"

namespace foothill::memory {

/// The ops of a function, numbered in program order.
class Positions {
public:
  explicit Positions(mlir::func::FuncOp function) : function(function) { number(function); }

  /// From the op to the last one inside it.
  Span of(mlir::Operation *op) const { return spans.lookup(op); }

  /// When `user` needs what `scope` defines: throughout any loop that repeats only the user.
  Span ofUse(mlir::Operation *user, mlir::Operation *scope) const {
    Span span = of(user);
    for (mlir::Operation *op = user; op != function; op = op->getParentOp()) {
      // Unstructured branches may loop as well.
      if (!op->getParentRegion()->hasOneBlock())
        span = of(op->getParentOp());
      if (op != user && isLoop(op) && !op->isAncestor(scope))
        span = span.joined(of(op));
    }
    return span;
  }

private:
  void number(mlir::Operation *op) {
    int first = next++;
    for (mlir::Region &region : op->getRegions())
      for (mlir::Operation &inner : region.getOps())
        number(&inner);
    spans[op] = {first, next - 1};
  }

  mlir::Operation *function;
  llvm::DenseMap<mlir::Operation *, Span> spans;
  int next = 0;
};

} // namespace foothill::memory
