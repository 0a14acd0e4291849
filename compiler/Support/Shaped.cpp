#include "compiler/Support/Shaped.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace foothill {
namespace {

/// Each axis that stays takes the unit axes before it, and the last also those after it.
SmallVector<ReassociationIndices> groupAroundKeptAxes(ArrayRef<bool> isUnit) {
  SmallVector<ReassociationIndices> groups(llvm::count(isUnit, false));
  size_t group = 0;
  for (size_t axis = 0; axis < isUnit.size() && !groups.empty(); ++axis) {
    groups[std::min(group, groups.size() - 1)].push_back(static_cast<int64_t>(axis));
    group += !isUnit[axis];
  }
  return groups;
}

} // namespace

SmallVector<unsigned> loopsIn(AffineMap map) {
  SmallVector<unsigned> loops;
  for (AffineExpr result : map.getResults())
    if (auto loop = dyn_cast<AffineDimExpr>(result))
      loops.push_back(loop.getPosition());
  return loops;
}

OpFoldResult sizeOf(OpBuilder &builder, Value shaped, unsigned axis) {
  while (auto producer = shaped.getDefiningOp<DestinationStyleOpInterface>()) {
    if (!cast<ShapedType>(shaped.getType()).isDynamicDim(axis))
      break;
    shaped = producer.getTiedOpOperand(cast<OpResult>(shaped))->get();
  }
  if (int64_t size = cast<ShapedType>(shaped.getType()).getDimSize(axis);
      !ShapedType::isDynamic(size))
    return builder.getIndexAttr(size);
  if (auto empty = shaped.getDefiningOp<tensor::EmptyOp>())
    return empty.getDynamicSize(axis);
  if (auto expand = shaped.getDefiningOp<memref::ExpandShapeOp>())
    return expand.getOutputShape()[expand.getType().getDynamicDimIndex(axis)];
  return linalg::createOrFoldDimOp(builder, shaped.getLoc(), shaped, axis);
}

SmallVector<OpFoldResult> sizesOf(OpBuilder &builder, Value shaped) {
  return llvm::map_to_vector(llvm::seq<unsigned>(cast<ShapedType>(shaped.getType()).getRank()),
                             [&](unsigned axis) { return sizeOf(builder, shaped, axis); });
}

SmallVector<OpFoldResult> loopExtents(OpBuilder &builder, linalg::GenericOp generic) {
  SmallVector<OpFoldResult> extents(generic.getNumLoops());
  for (bool onlyStatic : {true, false})
    for (OpOperand &operand : llvm::reverse(generic->getOpOperands()))
      for (auto [axis, result] :
           llvm::enumerate(generic.getMatchingIndexingMap(&operand).getResults())) {
        auto loop = dyn_cast<AffineDimExpr>(result);
        if (loop && !extents[loop.getPosition()] &&
            !(onlyStatic && ShapedType::isDynamic(generic.getShape(&operand)[axis])))
          extents[loop.getPosition()] = sizeOf(builder, operand.get(), axis);
      }
  return extents;
}

Value createTemporary(OpBuilder &builder, Operation *user, ArrayRef<OpFoldResult> sizes,
                      Type element) {
  if (user->getNumResults() != 0)
    return builder.create<tensor::EmptyOp>(user->getLoc(), sizes, element);
  return builder.create<memref::AllocOp>(user->getLoc(), sizes, element,
                                         hivm::spaceAttr(builder.getContext(), Space::UB));
}

Value writtenBy(DestinationStyleOpInterface op) {
  return op->getNumResults() != 0 ? op->getResult(0) : op.getDpsInits().front();
}

bool hasOnlyUBOperands(Operation *op) {
  return llvm::all_of(op->getOperandTypes(), [](Type type) {
    return !isa<ShapedType>(type) || hivm::spaceOf(type) == Space::UB;
  });
}

Value scalarBehind(linalg::GenericOp generic, Value inBody) {
  if (inBody.getParentBlock() != generic.getBody())
    return inBody;
  auto argument = dyn_cast<BlockArgument>(inBody);
  Value operand = argument ? generic.getMatchingOpOperand(argument)->get() : Value();
  return operand && !isa<ShapedType>(operand.getType()) ? operand : Value();
}

std::optional<Arange> matchArange(linalg::GenericOp generic) {
  Block &body = *generic.getBody();
  auto cast = body.back().getOperand(0).getDefiningOp<arith::IndexCastOp>();
  if (!cast || generic.getNumReductionLoops() != 0 ||
      !llvm::all_of(body, [](Operation &op) { return isMemoryEffectFree(&op); }))
    return std::nullopt;
  Value counter = cast.getIn(), offset;
  if (auto sum = counter.getDefiningOp<arith::AddIOp>()) {
    bool isOffsetFirst = !sum.getLhs().getDefiningOp<linalg::IndexOp>();
    counter = sum->getOperand(isOffsetFirst);
    offset = scalarBehind(generic, sum->getOperand(!isOffsetFirst));
    if (!offset)
      return std::nullopt;
  }
  auto index = counter.getDefiningOp<linalg::IndexOp>();
  return index ? std::optional(Arange{static_cast<unsigned>(index.getDim()), offset})
               : std::nullopt;
}

Value insertUnitAxes(OpBuilder &builder, Location loc, Value shaped, ArrayRef<bool> isNew) {
  if (!llvm::is_contained(isNew, true))
    return shaped;
  auto type = cast<ShapedType>(shaped.getType());
  SmallVector<int64_t> shape;
  SmallVector<OpFoldResult> sizes;
  unsigned axis = 0;
  for (bool isUnit : isNew) {
    shape.push_back(isUnit ? 1 : type.getDimSize(axis));
    sizes.push_back(isUnit ? builder.getIndexAttr(1) : sizeOf(builder, shaped, axis++));
  }
  SmallVector<ReassociationIndices> groups = groupAroundKeptAxes(isNew);
  if (isa<TensorType>(type))
    return builder.create<tensor::ExpandShapeOp>(loc, type.clone(shape), shaped, groups, sizes);
  return builder.create<memref::ExpandShapeOp>(loc, shape, shaped, groups, sizes);
}

Value dropUnitAxes(OpBuilder &builder, Location loc, Value shaped, ArrayRef<bool> isDropped) {
  if (!llvm::is_contained(isDropped, true))
    return shaped;
  auto type = dyn_cast<MemRefType>(shaped.getType());
  if (!type)
    return builder.create<tensor::CollapseShapeOp>(loc, shaped, groupAroundKeptAxes(isDropped));

  // Unlike a collapse, a subview does not care what the stride of a unit axis is.
  auto [strides, offset] = getStridesAndOffset(type);
  SmallVector<OpFoldResult> sizes = sizesOf(builder, shaped);
  SmallVector<int64_t> keptShape, keptStrides;
  for (auto [axis, dropped] : llvm::enumerate(isDropped)) {
    if (dropped) {
      sizes[axis] = builder.getIndexAttr(1);
    } else {
      keptShape.push_back(type.getDimSize(axis));
      keptStrides.push_back(strides[axis]);
    }
  }
  auto layout = StridedLayoutAttr::get(builder.getContext(), offset, keptStrides);
  SmallVector<OpFoldResult> zeros(sizes.size(), builder.getIndexAttr(0));
  SmallVector<OpFoldResult> ones(sizes.size(), builder.getIndexAttr(1));
  return builder.create<memref::SubViewOp>(
      loc, MemRefType::get(keptShape, type.getElementType(), layout, type.getMemorySpace()), shaped,
      zeros, sizes, ones);
}

} // namespace foothill
