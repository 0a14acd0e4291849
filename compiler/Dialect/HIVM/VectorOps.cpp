#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/Verify.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::hivm;
using namespace mlir::hivm::detail;

void VBrcOp::build(OpBuilder &builder, OperationState &state, Value src, Value dst,
                   ArrayRef<int64_t> axes) {
  build(builder, state, tensorTypesOf(dst), src, dst, Value(), axes);
}

void VReduceOp::build(OpBuilder &builder, OperationState &state, Value src, ValueRange dst,
                      ReduceOperation kind, ArrayRef<int64_t> axes) {
  build(builder, state, tensorTypesOf(dst), src, dst, Value(), builder.getAttr<ReduceOpAttr>(kind),
        BoolAttr(), BoolAttr(), builder.getDenseI64ArrayAttr(axes), Value());
}

void VTransposeOp::build(OpBuilder &builder, OperationState &state, Value src, Value dst,
                         ArrayRef<int64_t> permutation) {
  build(builder, state, tensorTypesOf(dst), src, dst, Value(), permutation, false);
}

bool VReduceOp::isWithIndex() {
  return stringifyReduceOperation(getArith().getReduceOp()).contains("with_index");
}

bool VReduceOp::takesLast() {
  StringRef kind = stringifyReduceOperation(getArith().getReduceOp());
  return kind.ends_with("right") || (kind.ends_with("index") && !getTieBreakLeft());
}

/// `value` has the element type of `model`, and its shape but for any extent on `freeAxes`.
static LogicalResult verifyLike(Operation *op, StringRef role, Value value, Value model,
                                ArrayRef<int64_t> freeAxes = {}) {
  SmallVector<int64_t> expected(shapeOf(model));
  if (failed(verifyAxes(op, "it", freeAxes, expected.size())))
    return failure();
  for (int64_t axis : freeAxes)
    expected[axis] = ShapedType::kDynamic;
  return success(succeeded(verifyShape(op, role, value, expected)) &&
                 succeeded(verifyElementTypes(op, value, model)));
}

static LogicalResult verifyAllLike(Operation *op, StringRef role, ValueRange values, Value model,
                                   ArrayRef<int64_t> freeAxes = {}) {
  return success(llvm::all_of(values, [&](Value value) {
    return succeeded(verifyLike(op, role, value, model, freeAxes));
  }));
}

/// The extents of `parts` on an axis, and any `margins`, add up to that of `whole`.
static LogicalResult verifySum(Operation *op, ValueRange parts, Value whole, int64_t axis,
                               ArrayRef<int64_t> margins = {}) {
  SmallVector<int64_t> terms(margins);
  for (Value part : parts)
    terms.push_back(shapeOf(part)[axis]);
  if (ShapedType::isDynamicShape(terms))
    return success();
  int64_t sum = 0;
  for (int64_t term : terms)
    if (llvm::AddOverflow(sum, term, sum))
      return op->emitOpError("has extents whose sum overflows");
  SmallVector<int64_t> expected(shapeOf(whole));
  expected[axis] = sum;
  return verifyShape(op, "a whole", whole, expected);
}

static int64_t lastAxisOf(Value value) { return int64_t(shapeOf(value).size()) - 1; }

/// Negative axes count from the end.
static int64_t wrapAxis(int64_t axis, Value value) {
  return axis < 0 ? axis + lastAxisOf(value) + 1 : axis;
}

LogicalResult VBrcOp::verify() {
  if (failed(verifyElementTypes(*this, getSrc(), getDst())))
    return failure();
  if (!isa<MemRefType, RankedTensorType>(getSrc().getType()))
    return getSrc().getType().isIntOrIndexOrFloat() && getBroadcastDims().empty()
               ? success()
               : emitOpError("expects a tile, or a scalar without broadcast_dims");
  SmallVector<int64_t> expected(shapeOf(getDst()));
  if (failed(verifyAxes(*this, "broadcast_dims", getBroadcastDims(), expected.size())))
    return failure();
  for (int64_t axis : getBroadcastDims())
    expected[axis] = 1;
  return verifyShape(*this, "a source", getSrc(), expected);
}

LogicalResult VReduceOp::verify() {
  SmallVector<int64_t> expected(shapeOf(getSrc()));
  if (getReduceDims().empty())
    return emitOpError("needs an axis in reduce_dims");
  if (failed(verifyAxes(*this, "reduce_dims", getReduceDims(), expected.size())) ||
      failed(verifyCount(*this, "destinations", getDst().size(), isWithIndex() ? 2 : 1)) ||
      (getIndices() && failed(verifyShape(*this, "indices", getIndices(), expected))))
    return failure();
  for (int64_t axis : getReduceDims())
    expected[axis] = 1;
  for (Value destination : getDst())
    if (failed(verifyShape(*this, "a destination", destination, expected)))
      return failure();
  return verifyElementTypes(*this, getSrc(), getDst().front());
}

LogicalResult VTransposeOp::verify() {
  if (failed(verifyPermutation(*this, getPermutation(), shapeOf(getSrc()).size())) ||
      failed(verifyElementTypes(*this, getSrc(), getDst())))
    return failure();
  return verifyShape(*this, "a destination", getDst(),
                     applyPermutation(shapeOf(getSrc()), getPermutation()));
}

LogicalResult VArangeOp::verify() {
  return verifyCount(*this, "strides", getStrides().size(), shapeOf(getDst()).size());
}

LogicalResult VInterleaveOp::verify() {
  int64_t axis = lastAxisOf(getDst());
  if (failed(verifyCount(*this, "sources", getSrc().size(), getInterleaveChannelNums())) ||
      failed(verifyAllLike(*this, "a source", getSrc(), getDst(), axis)))
    return failure();
  return verifySum(*this, getSrc(), getDst(), axis);
}

LogicalResult VDeinterleaveOp::verify() {
  auto channels = int64_t(getChannelNum());
  if (channels < 1)
    return emitOpError("needs a positive channel_num");
  size_t kept = getIndexMode() == DeinterleaveMode::ALL_CHANNELS ? channels : 1;
  return success(
      succeeded(verifyCount(*this, "destinations", getDst().size(), kept)) &&
      succeeded(verifyAllLike(*this, "a destination", getDst(), getSrc(), lastAxisOf(getSrc()))));
}

LogicalResult VFlipOp::verify() {
  int64_t axis = wrapAxis(int64_t(getFlipAxis()), getSrc());
  return success(succeeded(verifyAxes(*this, "flip_axis", axis, shapeOf(getSrc()).size())) &&
                 succeeded(verifyLike(*this, "a destination", getDst(), getSrc())));
}

LogicalResult VMulextendedOp::verify() {
  if (failed(verifyCount(*this, "sources", getSrc().size(), 2)) ||
      failed(verifyCount(*this, "destinations", getDst().size(), 2)))
    return failure();
  return verifyAllLike(*this, "an operand", getOperands().take_front(4), getSrc().front());
}

LogicalResult VPadOp::verify() {
  size_t rank = shapeOf(getSrc()).size();
  auto verifyWidths = [&](ArrayRef<int64_t> widths, ValueRange computed) {
    return succeeded(verifyCount(*this, "widths on each side", widths.size(), rank)) &&
           succeeded(verifyCount(*this, "computed widths", computed.size(),
                                 llvm::count(widths, ShapedType::kDynamic)));
  };
  if (failed(verifyRank(*this, getSrc(), getDst())) ||
      failed(verifyElementTypes(*this, getSrc(), getDst())) ||
      failed(verifyElementTypes(*this, getPadValue(), getDst())) ||
      !verifyWidths(getStaticLow(), getLow()) || !verifyWidths(getStaticHigh(), getHigh()))
    return failure();
  for (auto [axis, low, high] : llvm::enumerate(getStaticLow(), getStaticHigh()))
    if (failed(verifySum(*this, getSrc(), getDst(), int64_t(axis), {low, high})))
      return failure();
  return success();
}

LogicalResult VConcatOp::verify() {
  auto axis = int64_t(getDim());
  if (getSrc().empty())
    return emitOpError("needs a source");
  // TileLang has written extents that do not add up. They are checked when the op runs.
  for (Value source : getSrc())
    if (failed(verifyRank(*this, source, getDst())) ||
        failed(verifyElementTypes(*this, source, getDst())))
      return failure();
  return verifyAxes(*this, "dim", axis, shapeOf(getDst()).size());
}

LogicalResult VGatherOp::verify() {
  int64_t axis = wrapAxis(int64_t(getGatherAxis().value_or(-1)), getSrc());
  if (!getElementTypeOrSelf(getIndices()).isInteger())
    return emitOpError("expects integer indices");
  return success(succeeded(verifyShape(*this, "indices", getIndices(), shapeOf(getDst()))) &&
                 succeeded(verifyLike(*this, "a destination", getDst(), getSrc(), axis)));
}

LogicalResult VGatherMaskOp::verify() {
  return success(succeeded(verifyCount(*this, "destinations", getDst().size(), 2)) &&
                 succeeded(verifyShape(*this, "a mask", getMask(), shapeOf(getSrc()))));
}

static LogicalResult verifyScan(Operation *op, Value source, Value destination,
                                ArrayRef<int64_t> axes) {
  if (axes.empty())
    return op->emitOpError("needs an axis in cum_dims");
  return success(succeeded(verifyAxes(op, "cum_dims", axes, shapeOf(source).size())) &&
                 succeeded(verifyShape(op, "a destination", destination, shapeOf(source))));
}

LogicalResult VSortOp::verify() {
  int64_t axis = wrapAxis(int64_t(getSortAxis()), getSrc());
  if (getDst().empty() || getDst().size() > 2)
    return emitOpError("expects a destination for the values, and perhaps one for positions");
  return success(succeeded(verifyAxes(*this, "sort_axis", axis, shapeOf(getSrc()).size())) &&
                 succeeded(verifyLike(*this, "a destination", getDst().front(), getSrc())) &&
                 succeeded(verifyShape(*this, "positions", getDst().back(), shapeOf(getSrc()))));
}

#define GET_OP_CLASSES
#include "compiler/Dialect/HIVM/VectorOps.cpp.inc"

void HIVMDialect::addVectorOps() {
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/HIVM/VectorOps.cpp.inc"
      >();
}
