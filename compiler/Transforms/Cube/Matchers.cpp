#include "compiler/Transforms/Cube/Matchers.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HIVM/HIVM.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;

namespace foothill::cube {
namespace {

/// A structured op that computes each element of one output by itself.
class Map {
public:
  explicit Map(Operation *candidate) : op(dyn_cast_if_present<linalg::LinalgOp>(candidate)) {
    if (op && (op.getNumDpsInits() != 1 || op.getNumReductionLoops() != 0 ||
               !op.getIndexingMapsArray().back().isPermutation()))
      op = nullptr;
  }

  Value element() { return op ? op.getBlock()->getTerminator()->getOperand(0) : nullptr; }

  template <typename Op>
  Op computedBy() {
    return op ? element().getDefiningOp<Op>() : nullptr;
  }

  /// The input that a value of the body is an element of, or null.
  OpOperand *inputOf(Value scalar) {
    auto argument = dyn_cast_if_present<BlockArgument>(scalar);
    if (!argument || argument.getOwner() != op.getBlock())
      return nullptr;
    OpOperand *operand = op.getMatchingOpOperand(argument);
    return op.isDpsInput(operand) ? operand : nullptr;
  }

  /// The input, if its axes follow these axes of the output, which is a matrix.
  Value inputAlong(Value scalar, ArrayRef<AffineExpr> axes) {
    OpOperand *input = inputOf(scalar);
    if (!input || op.getNumLoops() != 2)
      return nullptr;
    AffineMap map = op.getMatchingIndexingMap(input).compose(
        inversePermutation(op.getIndexingMapsArray().back()));
    return map.getResults() == axes ? input->get() : nullptr;
  }

  Value matrix(Value scalar) { return inputAlong(scalar, {axis(0), axis(1)}); }
  Value transposed(Value scalar) { return inputAlong(scalar, {axis(1), axis(0)}); }

  Value row(Value scalar) {
    if (Value vector = inputAlong(scalar, axis(1)))
      return vector;
    Value flat = inputAlong(scalar, {getAffineConstantExpr(0, op->getContext()), axis(1)});
    return flat && cast<ShapedType>(flat.getType()).getDimSize(0) == 1 ? flat : nullptr;
  }

  bool isZero(Value scalar) {
    if (OpOperand *input = inputOf(scalar))
      return isZeroFill(input->get().getDefiningOp()) || isZero(input->get());
    return matchPattern(scalar, m_Zero()) || matchPattern(scalar, m_PosZeroFloat());
  }

  explicit operator bool() const { return op; }

private:
  AffineExpr axis(unsigned position) { return getAffineDimExpr(position, op->getContext()); }

  linalg::LinalgOp op;
};

constexpr int64_t unbounded = std::numeric_limits<int64_t>::max();

/// ValueBounds gives no upper bound for a maximum, and knows nothing of arith's minimum.
int64_t boundOf(OpFoldResult size) {
  if (std::optional<int64_t> constant = getConstantIntValue(size))
    return *constant;
  auto value = cast<Value>(size);
  Operation *op = value.getDefiningOp();
  SmallVector<int64_t> terms;
  if (isa_and_present<arith::MinSIOp, arith::MaxSIOp, arith::IndexCastOp>(op))
    for (Value operand : op->getOperands())
      terms.push_back(boundOf(operand));
  if (isa_and_present<affine::AffineMinOp, affine::AffineMaxOp>(op)) {
    AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
    for (AffineExpr term : map.getResults()) {
      auto constant = dyn_cast<AffineConstantExpr>(term);
      auto symbol = dyn_cast<AffineSymbolExpr>(term);
      terms.push_back(constant ? constant.getValue()
                      : symbol ? boundOf(op->getOperand(map.getNumDims() + symbol.getPosition()))
                               : unbounded);
    }
  }
  int64_t bound = terms.empty()                                  ? unbounded
                  : isa<arith::MaxSIOp, affine::AffineMaxOp>(op) ? *llvm::max_element(terms)
                                                                 : *llvm::min_element(terms);
  if (bound != unbounded || !value.getType().isIndex())
    return bound;
  return ValueBoundsConstraintSet::computeConstantBound(presburger::BoundType::UB, value, nullptr,
                                                        /*closedUB=*/true)
      .value_or(unbounded);
}

int64_t boundOf(Value tensor, int64_t axis) {
  auto type = cast<ShapedType>(tensor.getType());
  if (!type.isDynamicDim(axis))
    return type.getDimSize(axis);
  if (auto empty = tensor.getDefiningOp<tensor::EmptyOp>())
    return boundOf(empty.getDynamicSize(axis));
  if (auto writer = tensor.getDefiningOp<DestinationStyleOpInterface>())
    return boundOf(writer.getTiedOpOperand(cast<OpResult>(tensor))->get(), axis);
  if (auto slice = tensor.getDefiningOp<tensor::ExtractSliceOp>();
      slice && slice.getSourceType().getRank() == type.getRank())
    return std::min(boundOf(slice.getSource(), axis), boundOf(slice.getMixedSizes()[axis]));
  return ValueBoundsConstraintSet::computeConstantBound(presburger::BoundType::UB, {tensor, axis},
                                                        nullptr, /*closedUB=*/true)
      .value_or(unbounded);
}

} // namespace

bool isZeroFill(Operation *op) {
  if (auto broadcast = dyn_cast_if_present<hivm::VBrcOp>(op))
    return matchPattern(broadcast.getSrc(), m_Zero()) ||
           matchPattern(broadcast.getSrc(), m_PosZeroFloat());
  Map map(op);
  return map && map.isZero(map.element());
}

Value transposedSource(Value matrix) {
  Map map(matrix.getDefiningOp());
  return map ? map.transposed(map.element()) : nullptr;
}

Value repeatedRow(Value matrix) {
  Map map(matrix.getDefiningOp());
  return map ? map.row(map.element()) : nullptr;
}

Value addedRow(Operation *op, Value matrix) {
  Map map(op);
  Operation *sum = map.computedBy<arith::AddFOp>();
  if (!sum)
    sum = map.computedBy<arith::AddIOp>();
  for (unsigned side = 0; sum && side < 2; ++side) {
    if (map.matrix(sum->getOperand(side)) != matrix)
      continue;
    Value other = sum->getOperand(1 - side);
    return map.matrix(other) ? repeatedRow(map.matrix(other)) : map.row(other);
  }
  return nullptr;
}

bool isRelu(Operation *op) {
  Map map(op);
  Operation *maximum = map.computedBy<arith::MaximumFOp>();
  if (!maximum)
    maximum = map.computedBy<arith::MaxSIOp>();
  auto clamps = [&](Value scalar, Value floor) {
    return map.matrix(scalar) && !map.isZero(scalar) && map.isZero(floor);
  };
  return maximum && (clamps(maximum->getOperand(0), maximum->getOperand(1)) ||
                     clamps(maximum->getOperand(1), maximum->getOperand(0)));
}

bool isNarrowing(Operation *op) {
  Map map(op);
  Value source;
  if (auto stock = map.computedBy<arith::TruncFOp>(); stock && !stock.getRoundingmode())
    source = stock.getIn();
  if (auto own = map.computedBy<ConvertOp>(); own && own.getRounding() == Rounding::NearestEven)
    source = own.getSource();
  return source && source.getType().isF32() && map.matrix(source) &&
         isa<Float16Type, BFloat16Type>(map.element().getType());
}

Value storedTo(Operation *op, Value tensor) {
  auto store = dyn_cast<hivm::StoreOp>(op);
  bool copies = isa<bufferization::MaterializeInDestinationOp>(op) || (store && !store.isAtomic());
  if (!copies || op->getOperand(0) != tensor || !isa<MemRefType>(op->getOperand(1).getType()))
    return nullptr;
  return op->getOperand(1);
}

FailureOr<SmallVector<int64_t>> boundingShape(Value tensor) {
  SmallVector<int64_t> shape;
  for (int64_t axis = 0; axis < cast<ShapedType>(tensor.getType()).getRank(); ++axis)
    shape.push_back(boundOf(tensor, axis));
  if (llvm::is_contained(shape, unbounded))
    return emitError(tensor.getLoc(), "the cube unit needs a bound on the size of this ")
           << tensor.getType();
  return shape;
}

} // namespace foothill::cube
