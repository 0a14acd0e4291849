#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/Verify.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::hivm;
using namespace mlir::hivm::detail;

void hivm::detail::buildElementwise(OperationState &state, ValueRange sources, Value destination) {
  state.addOperands(sources);
  state.addOperands(destination);
  state.addTypes(tensorTypesOf(destination));
  Builder builder(state.getContext());
  state.addAttribute("operandSegmentSizes",
                     builder.getDenseI32ArrayAttr({int32_t(sources.size()), 1, 0}));
  SmallVector<int64_t> repeated;
  ArrayRef<int64_t> shape = shapeOf(destination);
  for (int64_t axis = 0; axis < int64_t(shape.size()); ++axis) {
    auto isUnit = [&](Type type) {
      auto shaped = dyn_cast<ShapedType>(type);
      return shaped && axis < shaped.getRank() && shaped.getDimSize(axis) == 1;
    };
    if (shape[axis] != 1 && llvm::any_of(sources.getTypes(), isUnit))
      repeated.push_back(axis);
  }
  if (!repeated.empty())
    state.addAttribute("broadcast", builder.getDenseI64ArrayAttr(repeated));
}

static LogicalResult verifySourceShape(ElementwiseOpInterface op, Value source) {
  if (source.getType().isIntOrIndexOrFloat())
    return success();
  if (!isa<MemRefType, RankedTensorType>(source.getType()))
    return op->emitOpError("cannot take a source of type ") << source.getType();
  Value destination = op.getDst().front();
  if (failed(verifyRank(op, source, destination)))
    return failure();
  SmallVector<int64_t> expected(shapeOf(destination));
  if (!op.getTranspose().empty())
    applyPermutationToVector(expected, invertPermutationVector(op.getTranspose()));
  for (int64_t axis : op.getBroadcast())
    if (shapeOf(source)[axis] == 1)
      expected[axis] = 1;
  return verifyShape(op, "a source", source, expected);
}

static LogicalResult verifySourceTypes(ElementwiseOpInterface op) {
  if (isa<VCastOp, VIsInfOp, VIsNanOp>(op))
    return success();
  bool selects = isa<VSelOp>(op);
  if (selects && !getElementTypeOrSelf(op.getSrc().front()).isInteger())
    return op->emitOpError("expects a condition of i1 or i8");
  bool compares = isa<VCmpOp>(op);
  if (compares && !getElementTypeOrSelf(op.getDst().front()).isInteger())
    return op->emitOpError("expects a destination of i1 or i8");
  Value model = compares ? op.getSrc().front() : op.getDst().front();
  return success(llvm::all_of(op.getSrc().drop_front(selects ? 1 : 0), [&](Value source) {
    return succeeded(verifyElementTypes(op, source, model));
  }));
}

static LogicalResult verifyElementwise(Operation *operation, size_t inputs) {
  auto op = cast<ElementwiseOpInterface>(operation);
  // A wide product may keep its lower half too, in a destination before that of the upper.
  bool keepsBoth = isa<VMulExtOp, VMulExtUiOp>(op) && op.getDst().size() == 2 &&
                   op.getDst()[0].getType() == op.getDst()[1].getType();
  if (failed(verifyCount(op, "sources", op.getSrc().size(), inputs)) ||
      failed(verifyCount(op, "destination", op.getDst().size(), keepsBoth ? 2 : 1)))
    return failure();
  size_t rank = shapeOf(op.getDst().front()).size();
  if (!op.getBroadcast().empty() && !op.getTranspose().empty())
    return op->emitOpError("cannot both broadcast and transpose");
  if (failed(verifyAxes(op, "broadcast", op.getBroadcast(), rank)) ||
      (!op.getTranspose().empty() && failed(verifyPermutation(op, op.getTranspose(), rank))))
    return failure();
  for (Value source : op.getSrc())
    if (failed(verifySourceShape(op, source)))
      return failure();
  return verifySourceTypes(op);
}

#define GET_OP_CLASSES
#include "compiler/Dialect/HIVM/ElementwiseOps.cpp.inc"

void HIVMDialect::addElementwiseOps() {
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/HIVM/ElementwiseOps.cpp.inc"
      >();
}
