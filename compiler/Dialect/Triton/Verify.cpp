// The rules for types and shapes. Unlike Triton's, they allow extents that are not powers of two.
#include "compiler/Dialect/Triton/Triton.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::tt {

ArrayRef<int64_t> shapeOf(Type type) {
  auto tile = dyn_cast<RankedTensorType>(type);
  return tile ? tile.getShape() : ArrayRef<int64_t>();
}

Type withElement(Type type, Type element) {
  auto tile = dyn_cast<RankedTensorType>(type);
  return tile ? tile.clone(element) : element;
}

RankedTensorType blockOf(Type type) {
  if (auto descriptor = dyn_cast<DescriptorType>(type)) {
    // A descriptor remembers the sign of its integers, and values do not.
    RankedTensorType block = descriptor.getBlock();
    auto integer = dyn_cast<IntegerType>(block.getElementType());
    return integer ? block.clone(IntegerType::get(type.getContext(), integer.getWidth())) : block;
  }
  auto pointer = dyn_cast<PointerType>(type);
  return pointer ? dyn_cast<RankedTensorType>(pointer.getPointee()) : nullptr;
}

Type valueFor(Type pointers) {
  if (RankedTensorType block = blockOf(pointers))
    return block;
  auto pointer = dyn_cast<PointerType>(getElementTypeOrSelf(pointers));
  return pointer ? withElement(pointers, getElementTypeOrSelf(pointer.getPointee())) : pointers;
}

Type maskFor(Type type) {
  return withElement(valueFor(type), IntegerType::get(type.getContext(), 1));
}

Type baseFor(Type blockPointer) {
  RankedTensorType block = blockOf(blockPointer);
  return block ? PointerType::get(block.getContext(), block.getElementType(), 1) : blockPointer;
}

LogicalResult PointerType::verify(function_ref<InFlightDiagnostic()> emitError, Type pointee, int) {
  auto block = llvm::dyn_cast<RankedTensorType>(pointee);
  if (block ? block.hasStaticShape() && block.getRank() != 0 &&
                  block.getElementType().isSignlessIntOrFloat()
            : pointee.isSignlessIntOrFloat())
    return success();
  return emitError() << "pointers to " << pointee << " are not supported";
}

static LogicalResult requireShape(Operation *op, bool holds) {
  return holds ? success() : op->emitOpError("has shapes that do not agree");
}

static SmallVector<int64_t> without(ArrayRef<int64_t> shape, size_t axis) {
  SmallVector<int64_t> rest(shape);
  rest.erase(rest.begin() + axis);
  return rest;
}

LogicalResult RangeOp::verify() {
  int64_t length = getEndAttr().getInt() - getStartAttr().getInt();
  return requireShape(*this, length > 0 && shapeOf(getType()) == ArrayRef(length));
}

LogicalResult ExpandDimsOp::verify() {
  ArrayRef<int64_t> to = shapeOf(getType());
  return requireShape(*this, getAxis() < to.size() && to[getAxis()] == 1 &&
                                 shapeOf(getSrc().getType()).equals(without(to, getAxis())));
}

LogicalResult BroadcastOp::verify() {
  auto fits = [](int64_t from, int64_t to) { return from == 1 || from == to; };
  return requireShape(*this, llvm::equal(shapeOf(getSrc().getType()), shapeOf(getType()), fits));
}

LogicalResult TransOp::verify() {
  SmallVector<int64_t> order(getOrder());
  ArrayRef<int64_t> from = shapeOf(getSrc().getType());
  auto axes = llvm::to_vector(llvm::seq<int64_t>(from.size()));
  return requireShape(*this, std::ranges::is_permutation(order, axes) &&
                                 shapeOf(getType()).equals(applyPermutation(from, order)));
}

LogicalResult ReshapeOp::verify() {
  return requireShape(*this, getSrc().getType().getNumElements() == getType().getNumElements());
}

LogicalResult CatOp::verify() {
  SmallVector<int64_t> shape(shapeOf(getSrc().getType()));
  if (!shape.empty() && !ShapedType::isDynamic(shape.front()))
    shape.front() *= 2;
  return requireShape(*this, !shape.empty() && shapeOf(getType()).equals(shape));
}

static bool isPairOf(Type pair, Type half) {
  ArrayRef<int64_t> shape = shapeOf(pair);
  return !shape.empty() && shape.back() == 2 && shape.drop_back() == shapeOf(half);
}

LogicalResult JoinOp::verify() {
  return requireShape(*this, isPairOf(getType(), getSrc().getType()));
}

LogicalResult SplitOp::verify() {
  return requireShape(*this, isPairOf(getSrc().getType(), getResult().getType()));
}

static LogicalResult verifyCombining(Operation *op, unsigned axis, bool keepsAxis) {
  if (op->getNumOperands() == 0 || op->getNumOperands() != op->getNumResults() ||
      axis >= shapeOf(op->getOperand(0).getType()).size())
    return op->emitOpError("needs a result for each operand, and an axis that they have");
  SmallVector<Type> elements;
  for (auto [input, output] : llvm::zip(op->getOperandTypes(), op->getResultTypes())) {
    Type element = elements.emplace_back(getElementTypeOrSelf(input));
    SmallVector<int64_t> rest = without(shapeOf(input), axis);
    if (output != (keepsAxis      ? input
                   : rest.empty() ? element
                                  : RankedTensorType::get(rest, element)))
      return requireShape(op, false);
  }
  Block &body = op->getRegion(0).front();
  SmallVector<Type> twice = elements;
  twice.append(elements);
  if (!llvm::equal(body.getArgumentTypes(), twice) ||
      !llvm::equal(body.back().getOperandTypes(), elements))
    return op->emitOpError("needs a region that combines two sets of elements into one");
  return success();
}

LogicalResult ReduceOp::verifyRegions() { return verifyCombining(*this, getAxis(), false); }
LogicalResult ScanOp::verifyRegions() { return verifyCombining(*this, getAxis(), true); }

static LogicalResult verifyBlock(Operation *op, Type type, size_t axes, Type value = {}) {
  RankedTensorType block = blockOf(type);
  return requireShape(op, block && block.hasStaticShape() && axes != 0 &&
                              block.getRank() == int64_t(axes) && (!value || value == block));
}

LogicalResult BlockPointerOp::verify() { return verifyBlock(*this, getType(), getShape().size()); }
LogicalResult AdvanceOp::verify() { return verifyBlock(*this, getType(), getOffsets().size()); }

LogicalResult DescriptorOp::verify() {
  if (baseFor(getType()) != getBase().getType())
    return emitOpError("needs a pointer to the block's elements");
  return verifyBlock(*this, getType(), getShape().size());
}

LogicalResult DescriptorLoadOp::verify() {
  return verifyBlock(*this, getDesc().getType(), getOffsets().size(), getType());
}

LogicalResult DescriptorStoreOp::verify() {
  return verifyBlock(*this, getDesc().getType(), getOffsets().size(), getValue().getType());
}

} // namespace mlir::tt
