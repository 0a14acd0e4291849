// Checks that the verifiers of several ops share. A dynamic extent matches any other.
#pragma once

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

namespace mlir::hivm::detail {

inline ArrayRef<int64_t> shapeOf(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

LogicalResult verifyShape(Operation *op, StringRef role, Value value, ArrayRef<int64_t> expected);
LogicalResult verifyRank(Operation *op, Value first, Value second);
LogicalResult verifyElementTypes(Operation *op, Value first, Value second);
/// Each axis is within the rank, and named once.
LogicalResult verifyAxes(Operation *op, StringRef name, ArrayRef<int64_t> axes, size_t rank);
LogicalResult verifyPermutation(Operation *op, ArrayRef<int64_t> axes, size_t rank);
LogicalResult verifyCount(Operation *op, StringRef role, size_t count, size_t expected);

} // namespace mlir::hivm::detail
