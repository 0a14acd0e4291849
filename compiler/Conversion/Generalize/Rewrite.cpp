#include "compiler/Conversion/Generalize/Rewrites.h"

using namespace mlir;

namespace foothill::arrays {

/// Whether the known extents of the operands give each loop one length.
static bool shapesAgree(ValueRange operands, ArrayRef<AffineMap> maps) {
  SmallVector<int64_t> loops(maps[0].getNumDims(), ShapedType::kDynamic);
  for (auto [operand, map] : llvm::zip(operands, maps)) {
    if (map.getNumResults() != rankOf(operand))
      return false;
    for (auto [axis, expression] : llvm::enumerate(map.getResults())) {
      auto loop = dyn_cast<AffineDimExpr>(expression);
      int64_t extent = cast<ShapedType>(operand.getType()).getDimSize(axis);
      if (!loop || ShapedType::isDynamic(extent))
        continue;
      int64_t known = std::exchange(loops[loop.getPosition()], extent);
      if (!ShapedType::isDynamic(known) && known != extent)
        return false;
    }
  }
  return true;
}

LogicalResult Rewrite::withGeneric(ValueRange inputs, ValueRange outputs, Body body,
                                   ArrayRef<AffineMap> givenMaps) {
  Values operands = inputs;
  llvm::append_range(operands, outputs);
  SmallVector<AffineMap> maps(givenMaps);
  ArrayRef<int64_t> shape = cast<ShapedType>(outputs[0].getType()).getShape();
  for (Value operand : ArrayRef(operands).drop_front(maps.size())) {
    if (rankOf(operand) != 0 && rankOf(operand) != static_cast<int64_t>(shape.size()))
      return op->emitOpError("has operands of different ranks");
    maps.push_back(broadcastMap(operand, shape));
  }
  if (!shapesAgree(operands, maps))
    return op->emitOpError("has operands whose shapes do not agree");

  bool onTensors = llvm::any_of(ValueRange(operands).getTypes(), llvm::IsaPred<TensorType>);
  if (onTensors)
    for (Value &operand : operands)
      operand = asTensor(b, operand);
  auto generic = makeGeneric(b, ArrayRef(operands).take_front(inputs.size()),
                             ArrayRef(operands).drop_front(inputs.size()), maps, body);
  if (!generic)
    return op->emitOpError("is not supported on these element types");
  if (!onTensors && op->getNumResults())
    return withTensors({}, llvm::map_to_vector(outputs, [&](Value v) { return asTensor(b, v); }));
  return withTensors(outputs, generic.getResults());
}

LogicalResult Rewrite::withTensors(ValueRange outputs, ValueRange tensors) {
  auto likeOf = [&](Type type) {
    auto shaped = cast<ShapedType>(type);
    return RankedTensorType::get(shaped.getShape(), shaped.getElementType());
  };
  Values results;
  for (auto [index, tensor] : llvm::enumerate(tensors)) {
    bool isStored = index < outputs.size() && isa<MemRefType>(outputs[index].getType());
    if (!isStored && index >= op->getNumResults())
      continue;
    Type type = likeOf(isStored ? outputs[index].getType() : op->getResult(index).getType());
    if (!tensor::CastOp::areCastCompatible(tensor.getType(), type))
      return op->emitOpError("gives ") << tensor.getType() << ", not " << type;
    Value fitted = b.createOrFold<tensor::CastOp>(type, tensor);
    if (isStored)
      store(b, fitted, outputs[index]);
    if (index < op->getNumResults())
      results.push_back(fitted);
  }
  if (results.size() != op->getNumResults())
    return op->emitOpError("has more results than outputs");
  rewriter.replaceOp(op, results);
  return success();
}

} // namespace foothill::arrays
