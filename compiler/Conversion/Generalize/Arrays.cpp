#include "compiler/Conversion/Generalize/Arrays.h"

#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Support/IR.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace foothill::arrays {

Value constant(Builder &b, Type type, double value) {
  if (isa<FloatType>(type))
    return b.create<arith::ConstantOp>(b.getFloatAttr(type, value));
  return b.create<arith::ConstantOp>(b.getIntegerAttr(type, static_cast<int64_t>(value)));
}

Value asIndex(Builder &b, OpFoldResult extent) {
  return getValueOrCreateCastToIndexLike(b, b.getLoc(), b.getIndexType(),
                                         getValueOrCreateConstantIndexOp(b, b.getLoc(), extent));
}

int64_t rankOf(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type ? type.getRank() : 0;
}

Extents extentsOf(Builder &b, Value array) {
  return isa<MemRefType>(array.getType()) ? memref::getMixedSizes(b, b.getLoc(), array)
                                          : tensor::getMixedSizes(b, b.getLoc(), array);
}

OpFoldResult compute(Builder &b, AffineExpr formula, ArrayRef<OpFoldResult> symbols) {
  return affine::makeComposedFoldedAffineApply(b, b.getLoc(),
                                               AffineMap::get(0, symbols.size(), formula), symbols);
}

Value emptyTensor(Builder &b, const Extents &extents, Type element) {
  return b.create<tensor::EmptyOp>(extents, element);
}

Value fill(Builder &b, Value destination, Value scalar) {
  return mapInto(b, scalar, destination, [](ValueRange elements) { return Values{elements[0]}; });
}

Value zeros(Builder &b, const Extents &extents, Type element) {
  return fill(b, emptyTensor(b, extents, element), constant(b, signlessOf(element), 0));
}

bool isUndefined(Value tensor) {
  Operation *source = tensor.getDefiningOp();
  if (isa_and_present<tensor::ExpandShapeOp, tensor::CollapseShapeOp, tensor::ReshapeOp,
                      tensor::ExtractSliceOp, tensor::CastOp>(source))
    return isUndefined(source->getOperand(0));
  if (auto allocation = dyn_cast_if_present<bufferization::AllocTensorOp>(source))
    return !allocation.getCopy();
  return isa_and_present<tensor::EmptyOp>(source);
}

AffineMap broadcastMap(Value operand, ArrayRef<int64_t> shape) {
  MLIRContext *context = operand.getContext();
  SmallVector<AffineExpr> axes;
  for (int64_t axis = 0; axis < rankOf(operand); ++axis) {
    bool repeats = cast<ShapedType>(operand.getType()).getDimSize(axis) == 1 && shape[axis] != 1;
    axes.push_back(repeats ? getAffineConstantExpr(0, context) : getAffineDimExpr(axis, context));
  }
  return AffineMap::get(shape.size(), 0, axes, context);
}

/// Between an integer type with a sign and the one without.
static Value retype(Builder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  return b.create<ConvertOp>(type, value, Rounding::TowardZero, /*wrap=*/true);
}

linalg::GenericOp makeGeneric(Builder &b, ValueRange inputs, ValueRange outputs,
                              ArrayRef<AffineMap> maps, Body body) {
  Values arrays;
  SmallVector<AffineMap> arrayMaps;
  for (auto [input, map] : llvm::zip(inputs, maps))
    if (isa<ShapedType>(input.getType())) {
      arrays.push_back(input);
      arrayMaps.push_back(map);
    }
  llvm::append_range(arrayMaps, maps.drop_front(inputs.size()));

  AffineMap outputMap = maps[inputs.size()];
  SmallVector<utils::IteratorType> iterators;
  for (unsigned loop = 0; loop < outputMap.getNumDims(); ++loop)
    iterators.push_back(outputMap.isFunctionOfDim(loop) ? utils::IteratorType::parallel
                                                        : utils::IteratorType::reduction);
  TypeRange resultTypes = isa<TensorType>(outputs[0].getType()) ? TypeRange(outputs) : TypeRange();
  auto generic = b.create<linalg::GenericOp>(resultTypes, arrays, outputs, arrayMaps, iterators);

  OpBuilder::InsertionGuard guard(b);
  Block *block = b.createBlock(&generic.getRegion());
  Values elements;
  for (Value operand : llvm::concat<Value>(Values(inputs), Values(outputs))) {
    if (auto type = dyn_cast<ShapedType>(operand.getType()))
      operand = block->addArgument(type.getElementType(), b.getLoc());
    elements.push_back(retype(b, operand, signlessOf(operand.getType())));
  }
  Values results = body(elements);
  if (results.size() != outputs.size() || llvm::is_contained(results, nullptr)) {
    if (auto *listener = dyn_cast_if_present<RewriterBase::Listener>(b.getListener()))
      generic->walk([&](Operation *op) { listener->notifyOperationErased(op); });
    generic.erase();
    return nullptr;
  }
  for (auto [result, output] : llvm::zip(results, outputs))
    result = retype(b, result, getElementTypeOrSelf(output));
  b.create<linalg::YieldOp>(results);
  // A body that does not read an output must not seem to.
  for (Value element : ArrayRef(elements).take_back(outputs.size()))
    if (element.getDefiningOp() && element.use_empty())
      IRRewriter(b).eraseOp(element.getDefiningOp());
  return generic;
}

Value mapInto(Builder &b, ValueRange inputs, Value output, Body body) {
  SmallVector<AffineMap> maps;
  for (Value input : inputs)
    maps.push_back(broadcastMap(input, cast<ShapedType>(output.getType()).getShape()));
  maps.push_back(b.getMultiDimIdentityMap(rankOf(output)));
  linalg::GenericOp generic = makeGeneric(b, inputs, output, maps, body);
  if (!generic)
    return nullptr;
  return generic->getNumResults() ? generic.getResult(0) : output;
}

Value generate(Builder &b, const Extents &extents, Type element,
               function_ref<Value(Values)> valueAt) {
  return mapInto(b, {}, emptyTensor(b, extents, element), [&](ValueRange) {
    Values position;
    for (size_t axis = 0; axis < extents.size(); ++axis)
      position.push_back(b.create<linalg::IndexOp>(axis));
    return Values{valueAt(position)};
  });
}

static bool hasExtents(Value array, const Extents &extents) {
  ArrayRef<int64_t> shape = cast<ShapedType>(array.getType()).getShape();
  return llvm::equal(shape, extents, [](int64_t size, OpFoldResult extent) {
    return getConstantIntValue(extent) == size;
  });
}

Value corner(Builder &b, Value array, const Extents &extents) {
  if (hasExtents(array, extents))
    return array;
  Extents offsets(extents.size(), b.getIndexAttr(0)), strides(extents.size(), b.getIndexAttr(1));
  if (isa<MemRefType>(array.getType()))
    return b.create<memref::SubViewOp>(array, offsets, extents, strides);
  return b.create<tensor::ExtractSliceOp>(array, offsets, extents, strides);
}

Value withPart(Builder &b, Value tensor, Value part, const Extents &offsets) {
  Extents extents = extentsOf(b, part);
  if (hasExtents(tensor, extents))
    return part;
  return b.create<tensor::InsertSliceOp>(part, tensor, offsets, extents,
                                         Extents(extents.size(), b.getIndexAttr(1)));
}

Value withCorner(Builder &b, Value tensor, Value part) {
  return withPart(b, tensor, part, Extents(rankOf(part), b.getIndexAttr(0)));
}

Value resize(Builder &b, Value tensor, const Extents &extents) {
  Extents kept;
  for (auto [has, wants] : llvm::zip(extentsOf(b, tensor), extents))
    kept.push_back(affine::makeComposedFoldedAffineMin(b, b.getLoc(), b.getMultiDimIdentityMap(2),
                                                       {has, wants}));
  Value part = corner(b, tensor, kept);
  if (hasExtents(part, extents))
    return part;
  return withCorner(b, zeros(b, extents, getElementTypeOrSelf(tensor)), part);
}

Value pad(Builder &b, Value tensor, const Extents &low, const Extents &high, Value scalar) {
  Extents sizes = extentsOf(b, tensor), padded;
  AffineExpr before, size, after;
  bindSymbols(b.getContext(), before, size, after);
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    padded.push_back(compute(b, before + size + after, {low[axis], sizes[axis], high[axis]}));
  if (hasExtents(tensor, padded))
    return tensor;
  Value filled = fill(b, emptyTensor(b, padded, getElementTypeOrSelf(tensor)), scalar);
  return withPart(b, filled, tensor, low);
}

Value transpose(Builder &b, Value tensor, ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return tensor;
  Value init = emptyTensor(b, applyPermutation(extentsOf(b, tensor), permutation),
                           getElementTypeOrSelf(tensor));
  return b.create<linalg::TransposeOp>(tensor, init, permutation)->getResult(0);
}

Value reshape(Builder &b, Value tensor, const Extents &extents) {
  if (hasExtents(tensor, extents))
    return tensor;
  auto allOf = [](int64_t rank) {
    return rank ? SmallVector<ReassociationIndices>{llvm::to_vector<2>(llvm::seq(rank))}
                : SmallVector<ReassociationIndices>{};
  };
  auto expand = [&](Value flat, const Extents &sizes) -> Value {
    SmallVector<int64_t> shape;
    Extents folded;
    for (OpFoldResult size : sizes) {
      shape.push_back(getConstantIntValue(size).value_or(ShapedType::kDynamic));
      folded.push_back(ShapedType::isDynamic(shape.back()) ? size : b.getIndexAttr(shape.back()));
    }
    auto type = RankedTensorType::get(shape, getElementTypeOrSelf(flat));
    if (rankOf(flat) == 1) {
      int64_t count = type.hasStaticShape() ? type.getNumElements() : ShapedType::kDynamic;
      flat = b.createOrFold<tensor::CastOp>(type.clone(ArrayRef(count)), flat);
    }
    if (rankOf(flat) == type.getRank())
      return flat;
    auto groups = allOf(rankOf(flat) ? type.getRank() : 0);
    return b.create<tensor::ExpandShapeOp>(type, flat, groups, folded);
  };
  auto from = cast<RankedTensorType>(tensor.getType());
  std::optional<SmallVector<int64_t>> shape = getConstantIntValues(extents);
  if (shape && from.hasStaticShape()) {
    RankedTensorType to = from.clone(*shape);
    if (auto groups = getReassociationIndicesForReshape(from, to)) {
      if (to.getRank() > from.getRank())
        return b.create<tensor::ExpandShapeOp>(to, tensor, *groups);
      return b.create<tensor::CollapseShapeOp>(to, tensor, *groups);
    }
  }
  if (extents.empty())
    return b.create<tensor::CollapseShapeOp>(tensor, allOf(0));
  if (rankOf(tensor) > 1)
    tensor = b.create<tensor::CollapseShapeOp>(tensor, allOf(rankOf(tensor)));
  return expand(tensor, extents);
}

Value asTensor(Builder &b, Value value) {
  if (!isa<MemRefType>(value.getType()))
    return value;
  return b.create<bufferization::ToTensorOp>(value, /*restrict=*/true);
}

void store(Builder &b, Value tensor, Value memref) {
  tensor =
      b.createOrFold<tensor::CastOp>(memref::getTensorTypeFromMemRefType(memref.getType()), tensor);
  b.create<bufferization::MaterializeInDestinationOp>(Type(), tensor, memref, /*restrict=*/false,
                                                      /*writable=*/true);
}

} // namespace foothill::arrays
