#include "compiler/Dialect/HFusion/HFusion.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::hfusion;

static ArrayRef<int64_t> shapeOf(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

static LogicalResult verifyShape(Operation *op, Value value, ArrayRef<int64_t> expected) {
  if (succeeded(verifyCompatibleShape(shapeOf(value), expected)))
    return success();
  return op->emitOpError("has ") << value.getType() << " where the other operands call for "
                                 << RankedTensorType::get(expected, getElementTypeOrSelf(value));
}

static LogicalResult verifyAxes(Operation *op, Value value, ArrayRef<int64_t> axes) {
  for (int64_t axis : axes)
    if (axis < 0 || axis >= std::ssize(shapeOf(value)))
      return op->emitOpError("names axis ") << axis << ", which " << value.getType() << " lacks";
  return success();
}

static LogicalResult verifyCounts(DestinationStyleOpInterface op, int64_t inputs, int64_t inits) {
  if (op.getNumDpsInputs() == inputs && op.getNumDpsInits() == inits)
    return success();
  return op->emitOpError("takes ") << inputs << " inputs and " << inits << " outputs";
}

/// Inputs are scalars, have rank 0, or have the output's shape.
static LogicalResult verifyElementwise(DestinationStyleOpInterface op, int64_t inputs) {
  if (failed(verifyCounts(op, inputs, 1)))
    return failure();
  for (Value operand : op->getOperands()) {
    if (!getElementTypeOrSelf(operand).isIntOrIndexOrFloat())
      return op->emitOpError("works on numbers, not on ") << operand.getType();
    auto type = dyn_cast<ShapedType>(operand.getType());
    if (type && !type.hasRank())
      return op->emitOpError("needs ranked operands");
    if (type && type.getRank() > 0 &&
        failed(verifyShape(op, operand, shapeOf(op.getDpsInits()[0]))))
      return failure();
  }
  return success();
}

LogicalResult LoadOp::verify() { return verifyElementwise(*this, 1); }
LogicalResult StoreOp::verify() { return verifyElementwise(*this, 1); }
LogicalResult ElemwiseUnaryOp::verify() { return verifyElementwise(*this, 1); }
LogicalResult ElemwiseBinaryOp::verify() { return verifyElementwise(*this, 2); }
LogicalResult ElemwiseTernaryOp::verify() { return verifyElementwise(*this, 3); }
LogicalResult CompareOp::verify() { return verifyElementwise(*this, 2); }
LogicalResult SelectOp::verify() { return verifyElementwise(*this, 3); }
LogicalResult CastOp::verify() { return verifyElementwise(*this, 1); }
LogicalResult GroupMatmulOp::verify() { return verifyCounts(*this, 3, 1); }

LogicalResult BitcastOp::verify() {
  if (failed(verifyElementwise(*this, 1)))
    return failure();
  Type from = getElementTypeOrSelf(getInputs()[0]);
  Type to = getElementTypeOrSelf(getOutputs()[0]);
  if (from.isIndex() || to.isIndex() || from.getIntOrFloatBitWidth() != to.getIntOrFloatBitWidth())
    return emitOpError("needs types of one width, not ") << from << " and " << to;
  return success();
}

LogicalResult ReduceWithIndexOp::verify() {
  if (getInputs().empty() || getInputs().size() > 2 || getInits().size() != 2)
    return emitOpError("takes one or two inputs and two outputs");
  ArrayRef<int64_t> shape = shapeOf(getInputs()[0]);
  if (failed(verifyAxes(*this, getInputs()[0], getDimensions())))
    return failure();
  SmallVector<int64_t> kept;
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (!llvm::is_contained(getDimensions(), static_cast<int64_t>(axis)))
      kept.push_back(extent);
  return success(succeeded(verifyShape(*this, getInputs().back(), shape)) &&
                 succeeded(verifyShape(*this, getInits()[0], kept)) &&
                 succeeded(verifyShape(*this, getInits()[1], kept)));
}

LogicalResult ArangeOp::verify() {
  if (getStrides().size() != shapeOf(getInit()).size())
    return emitOpError("takes one stride for each axis");
  return success();
}

LogicalResult GatherOp::verify() {
  if (failed(verifyAxes(*this, getSrc(), getAxisAttr().getInt())))
    return failure();
  if (!getElementTypeOrSelf(getIndex()).isIntOrIndex())
    return emitOpError("needs integer indices");
  return verifyShape(*this, getInit(), shapeOf(getIndex()));
}

LogicalResult GatherMaskOp::verify() {
  if (getInit().size() != 2)
    return emitOpError("takes two outputs: the elements and their count");
  return verifyShape(*this, getMask(), shapeOf(getSrc()));
}

template <typename ConvOp>
static LogicalResult verifyConvolution(ConvOp op, size_t axes) {
  size_t rank = shapeOf(op.getInput()).size();
  if ((rank != axes + 1 && rank != axes + 2) || shapeOf(op.getInit()).size() != rank ||
      shapeOf(op.getWeight()).size() != axes + 2)
    return op.emitOpError("has operands whose ranks do not fit ") << axes << " spatial axes";
  if (op.getGroupsAttr().getInt() < 1)
    return op.emitOpError("needs at least one group");
  for (Attribute setting : std::initializer_list<Attribute>{op.getStrideAttr(), op.getPaddingAttr(),
                                                            op.getDilationAttr()}) {
    auto list = dyn_cast<ArrayAttr>(setting);
    if (list ? list.size() != axes || !llvm::all_of(list, llvm::IsaPred<IntegerAttr>)
             : !isa<IntegerAttr, DenseI64ArrayAttr>(setting))
      return op.emitOpError("needs one integer, or one for each axis, in place of ") << setting;
  }
  return op.getBias() ? verifyShape(op, op.getBias(), shapeOf(op.getWeight())[0]) : success();
}

LogicalResult Conv1DOp::verify() { return verifyConvolution(*this, 1); }
LogicalResult Conv2DOp::verify() { return verifyConvolution(*this, 2); }
LogicalResult Conv3DOp::verify() { return verifyConvolution(*this, 3); }

LogicalResult MatMulMxOp::verify() {
  // The scales may be flat.
  for (Value matrix : std::array<Value, 3>{getInputA(), getInputB(), getAcc()})
    if (shapeOf(matrix).size() != 2)
      return emitOpError("works on matrices");
  return success();
}

/// `whole` has the shape of each of `parts`, but for a last axis that is `factor` times as long.
static LogicalResult verifyChannels(Operation *op, Value whole, ValueRange parts, int64_t factor) {
  if (parts.empty() || shapeOf(whole).empty())
    return op->emitOpError("needs operands with at least one axis");
  SmallVector<int64_t> shape(shapeOf(whole));
  if (!ShapedType::isDynamic(shape.back())) {
    if (shape.back() % factor != 0)
      return op->emitOpError("needs a last axis that is a multiple of ") << factor;
    shape.back() /= factor;
  }
  return success(
      llvm::all_of(parts, [&](Value part) { return succeeded(verifyShape(op, part, shape)); }));
}

LogicalResult InterleaveOp::verify() {
  return verifyChannels(*this, getOutput(), getInput(), std::ssize(getInput()));
}

LogicalResult DeinterleaveOp::verify() {
  int64_t channel = getChannelIndexAttr().getInt();
  if (channel < -1 || channel > 1 || getOutput().size() != (channel == -1 ? 2 : 1))
    return emitOpError("gives one result for channel 0 or 1, and two for all");
  return verifyChannels(*this, getInput(), getOutput(), 2);
}

LogicalResult FlipOp::verify() { return verifyAxes(*this, getInput(), getFlipAxisAttr().getInt()); }
LogicalResult CumsumOp::verify() { return verifyAxes(*this, getInput(), getCumDims()); }
LogicalResult CumprodOp::verify() { return verifyAxes(*this, getInput(), getCumDims()); }
LogicalResult CummaxOp::verify() { return verifyAxes(*this, getInput(), getCumDims()); }
LogicalResult CumminOp::verify() { return verifyAxes(*this, getInput(), getCumDims()); }

LogicalResult SortOp::verify() {
  int64_t axis = getSortAxisAttr().getInt();
  if (axis != -1 && failed(verifyAxes(*this, getSrc(), axis)))
    return failure();
  return success(llvm::all_of(getResults(), [&](Value result) {
    return succeeded(verifyShape(*this, result, shapeOf(getSrc())));
  }));
}

LogicalResult HistogramOp::verify() {
  if (getNumBinsAttr().getInt() < 1)
    return emitOpError("needs at least one bin");
  if (getMask() && failed(verifyShape(*this, getMask(), shapeOf(getInput()))))
    return failure();
  return verifyShape(*this, getOutput(), getNumBinsAttr().getInt());
}

static LogicalResult verifyIndexedAccess(Operation *op, Value indices, ArrayRef<Value> others) {
  return success(llvm::all_of(others, [&](Value other) {
    return !other || succeeded(verifyShape(op, other, shapeOf(indices)));
  }));
}

LogicalResult GatherLoadOp::verify() {
  if (getNumOperands() == 5)
    return emitOpError("takes a mask and a fallback value together, or neither");
  return verifyIndexedAccess(*this, getIndices(), {getDst(), getMask(), getOther()});
}

LogicalResult ScatterStoreOp::verify() {
  return verifyIndexedAccess(*this, getIndices(), {getData(), getMask()});
}
