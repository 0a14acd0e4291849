#include "compiler/Dialect/HIVM/Verify.h"

#include "mlir/IR/TypeUtilities.h"

namespace mlir::hivm::detail {

static std::string describe(ArrayRef<int64_t> shape) {
  auto extent = [](int64_t size) {
    return ShapedType::isDynamic(size) ? "?" : std::to_string(size);
  };
  return "[" + llvm::join(llvm::map_range(shape, extent), ", ") + "]";
}

LogicalResult verifyShape(Operation *op, StringRef role, Value value, ArrayRef<int64_t> expected) {
  if (succeeded(verifyCompatibleShape(shapeOf(value), expected)))
    return success();
  return op->emitOpError("expects ")
         << role << " of shape " << describe(expected) << ", but has " << describe(shapeOf(value));
}

LogicalResult verifyRank(Operation *op, Value first, Value second) {
  if (shapeOf(first).size() == shapeOf(second).size())
    return success();
  return op->emitOpError("expects operands of one rank, but has ")
         << first.getType() << " and " << second.getType();
}

LogicalResult verifyElementTypes(Operation *op, Value first, Value second) {
  if (getElementTypeOrSelf(first) == getElementTypeOrSelf(second))
    return success();
  return op->emitOpError("expects operands of one element type, but has ")
         << getElementTypeOrSelf(first) << " and " << getElementTypeOrSelf(second);
}

LogicalResult verifyAxes(Operation *op, StringRef name, ArrayRef<int64_t> axes, size_t rank) {
  for (int64_t axis : axes) {
    if (axis < 0 || size_t(axis) >= rank)
      return op->emitOpError() << name << " names axis " << axis << ", but the rank is " << rank;
    if (llvm::count(axes, axis) > 1)
      return op->emitOpError() << name << " names axis " << axis << " twice";
  }
  return success();
}

LogicalResult verifyPermutation(Operation *op, ArrayRef<int64_t> axes, size_t rank) {
  return success(succeeded(verifyCount(op, "axes in its permutation", axes.size(), rank)) &&
                 succeeded(verifyAxes(op, "permutation", axes, rank)));
}

LogicalResult verifyCount(Operation *op, StringRef role, size_t count, size_t expected) {
  if (count == expected)
    return success();
  return op->emitOpError("expects ") << expected << " " << role << ", but has " << count;
}

} // namespace mlir::hivm::detail
