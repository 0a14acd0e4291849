#pragma once

#include "compiler/Transforms/Sync/Footprint.h"

#include "mlir/IR/AffineExpr.h"
#include "mlir/IR/OpDefinition.h"

namespace foothill::sync {

/// The integers of a function as linear forms, and its loops, entered into a Geometry on demand.
/// Arithmetic of 32 bits or more is taken not to wrap.
class Integers {
public:
  explicit Integers(Geometry &geometry) : geometry(geometry) {}

  Linear of(mlir::OpFoldResult value);
  Bounds boundsOf(mlir::OpFoldResult value) { return geometry.boundsOf(of(value)); }
  /// A new symbol.
  Linear unknown(Bounds bounds, int loop, mlir::Value value = {});

  /// The innermost loop that is `op` or is around it.
  int loopOf(mlir::Operation *op);
  /// The innermost loop in which a value can change.
  int changesIn(mlir::Value value);

  /// The symbol for the slot that rotating buffers take in this body of a loop.
  int slotSymbol(mlir::Block *loopBody, int64_t slots);
  /// The symbol that is 1 if `condition` holds and else 0.
  int conditionSymbol(mlir::Value condition);
  /// The value of a symbol that `selects`. It is built if the IR lacks it.
  mlir::Value materialize(int symbol);

private:
  Linear compute(mlir::Value value);
  Linear compute(mlir::Operation *op);
  Linear compute(mlir::AffineExpr expression, mlir::ValueRange operands, unsigned dimensions,
                 int loop);
  Linear inductionOf(mlir::Operation *loop);
  Linear multiply(const Linear &a, const Linear &b, int loop);
  Linear divide(const Linear &dividend, const Linear &divisor, bool remainder, int loop,
                mlir::Value value);
  Linear extremum(llvm::ArrayRef<Linear> values, bool least, int loop);
  std::optional<Linear> slotOf(mlir::Operation *op);

  Geometry &geometry;
  llvm::DenseMap<mlir::Value, Linear> forms;
  llvm::DenseMap<mlir::Value, int> changes;
  llvm::DenseMap<mlir::Operation *, int> loops;
  llvm::DenseMap<int, mlir::Value> values;
  llvm::DenseMap<int, mlir::Block *> outermostBodies; ///< By their loops' counters.
  std::map<std::pair<mlir::Block *, int64_t>, int> slots;
  /// The symbols that are the quotient, and those that are the remainder, of each division.
  std::map<std::pair<Linear, Linear>, std::array<std::vector<int>, 2>> divisions;
};

} // namespace foothill::sync
