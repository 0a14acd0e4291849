#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/Verify.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::hivm;
using namespace mlir::hivm::detail;

/// Operands may be larger than the extents that count, and may be matrices, fractals or flat, so
/// their shapes are checked when they are laid out.
static LogicalResult verifyFlags(Operation *op, ValueRange flags) {
  return flags.empty() ? success() : verifyCount(op, "sync_related_args", flags.size(), 7);
}

LogicalResult MmadL1Op::verify() { return verifyFlags(*this, getSyncRelatedArgs()); }
LogicalResult BatchMmadL1Op::verify() { return verifyFlags(*this, getSyncRelatedArgs()); }

LogicalResult MatmulOp::verify() {
  for (Value matrix : {getA(), getB(), getC()})
    if (shapeOf(matrix).size() != 2)
      return emitOpError("expects matrices, but has ") << matrix.getType();
  int64_t rows = shapeOf(getA())[getATranspose() ? 1 : 0];
  int64_t depth = shapeOf(getA())[getATranspose() ? 0 : 1];
  int64_t columns = shapeOf(getB())[getBTranspose() ? 0 : 1];
  SmallVector<int64_t> right = {depth, columns};
  if (getBTranspose())
    std::swap(right[0], right[1]);
  return success(succeeded(verifyShape(*this, "a second factor", getB(), right)) &&
                 succeeded(verifyShape(*this, "a destination", getC(), {rows, columns})));
}

#define GET_OP_CLASSES
#include "compiler/Dialect/HIVM/CubeOps.cpp.inc"

void HIVMDialect::addCubeOps() {
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/HIVM/CubeOps.cpp.inc"
      >();
}
