#include "compiler/Reference/Lowering.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/Bufferize.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"

using namespace mlir;
using namespace foothill::arrays;

namespace foothill::reference {

static void dropAddressSpaces(ModuleOp module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](MemRefType type) -> Type {
    return MemRefType(MemRefType::Builder(type).setMemorySpace({}));
  });
  replacer.addReplacement([](UnrankedMemRefType type) -> Type {
    return UnrankedMemRefType::get(type.getElementType(), Attribute());
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

/// MLIR 19 cannot lower the expansion of one axis into several of unknown extent.
static Value expandThroughBuffer(Builder &b, tensor::ExpandShapeOp op) {
  Type element = op.getResultType().getElementType();
  Value buffer = newBuffer(b, extentsOf(b, op.getSrc()), element);
  store(b, op.getSrc(), buffer);
  Extents sizes = getMixedValues(op.getStaticOutputShape(), op.getOutputShape(), b);
  Extents strides(sizes.size(), b.getIndexAttr(1));
  for (size_t axis = sizes.size() - 1; axis > 0; --axis)
    strides[axis - 1] = compute(b, b.getAffineSymbolExpr(0) * b.getAffineSymbolExpr(1),
                                {strides[axis], sizes[axis]});
  auto type = MemRefType::get(op.getResultType().getShape(), element);
  return asTensor(
      b, b.create<memref::ReinterpretCastOp>(type, buffer, b.getIndexAttr(0), sizes, strides));
}

/// LLVM allocates only dense buffers.
static Value allocateStrided(Builder &b, memref::AllocOp op) {
  Extents extents = getMixedValues(op.getType().getShape(), op.getDynamicSizes(), b);
  auto [strides, offset] = getStridesAndOffset(op.getType());
  AffineExpr x, y;
  bindSymbols(b.getContext(), x, y);
  Extents steps(extents.size());
  OpFoldResult start = b.getIndexAttr(ShapedType::isDynamic(offset) ? 0 : offset);
  OpFoldResult span = b.getIndexAttr(1), dense = span;
  for (size_t axis = extents.size(); axis-- > 0;) {
    steps[axis] = ShapedType::isDynamic(strides[axis]) ? dense : b.getIndexAttr(strides[axis]);
    dense = compute(b, x * y, {steps[axis], extents[axis]});
    span = compute(b, x + y, {span, dense});
  }
  Value storage = newBuffer(b, {compute(b, x + y, {start, span})}, op.getType().getElementType());
  return b.create<memref::ReinterpretCastOp>(op.getType(), storage, start, extents, steps);
}

/// What takes the place of an op that One-Shot Bufferize does not handle, or null.
static Value substituteFor(Builder &b, Operation *op) {
  if (auto empty = dyn_cast<tensor::EmptyOp>(op))
    return b.create<bufferization::AllocTensorOp>(empty.getType(), empty.getDynamicSizes());
  if (auto allocation = dyn_cast<memref::AllocOp>(op))
    if (!allocation.getType().getLayout().isIdentity() && isStrided(allocation.getType()))
      return allocateStrided(b, allocation);
  if (isa<memref::MemorySpaceCastOp>(op))
    return op->getOperand(0);
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op))
    if (expand.getResultType().getNumDynamicDims() > expand.getSrcType().getNumDynamicDims())
      return expandThroughBuffer(b, expand);
  return nullptr;
}

/// The last op of the allocation's block that can reach its memory. Null if that may outlive it.
static Operation *lastUseOf(memref::AllocOp allocation) {
  Block *block = allocation->getBlock();
  Operation *last = allocation;
  llvm::SetVector<Value> aliases;
  aliases.insert(allocation);
  for (size_t next = 0; next < aliases.size(); ++next)
    for (Operation *user : aliases[next].getUsers()) {
      Operation *top = block->findAncestorOpInBlock(*user);
      if (!top || top == block->getTerminator() ||
          isa<memref::ExtractAlignedPointerAsIndexOp, BranchOpInterface>(user))
        return nullptr;
      if (last->isBeforeInBlock(top))
        last = top;
      Operation *carrier = user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user;
      Values carried = carrier->getResults();
      for (Region &region : carrier->getRegions())
        llvm::append_range(carried, region.getArguments());
      for (Value value : carried)
        if (isa<BaseMemRefType>(value.getType()))
          aliases.insert(value);
    }
  return last;
}

static bool isContiguous(Value buffer) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  return type && type.getLayout().isIdentity() && type.hasStaticShape() &&
         type.getNumElements() > 0;
}

LogicalResult bufferize(ModuleOp module) {
  dropAddressSpaces(module);
  module.getBody()->walk([&](Operation *op) {
    Builder b(op->getLoc(), op);
    if (auto view = dyn_cast<bufferization::ToTensorOp>(op))
      view.setRestrict(true);
    if (Value substitute = substituteFor(b, op)) {
      op->getResult(0).replaceAllUsesWith(substitute);
      op->erase();
    }
  });

  bufferization::OneShotBufferizationOptions options;
  options.allowReturnAllocsFromLoops = true;
  options.bufferAlignment = 0;
  if (failed(bufferization::runOneShotBufferize(module, options)))
    return failure();

  module.walk([](memref::CopyOp copy) {
    // Only a contiguous copy is lowered without a library.
    if (isContiguous(copy.getSource()) && isContiguous(copy.getTarget()))
      return;
    Builder b(copy.getLoc(), copy);
    if (copy.getSource() != copy.getTarget())
      mapInto(b, copy.getSource(), copy.getTarget(), [](ValueRange in) { return Values{in[0]}; });
    copy.erase();
  });
  module.walk([](memref::AllocOp allocation) {
    allocation.setAlignment(std::nullopt);
    if (Operation *last = lastUseOf(allocation))
      Builder(allocation.getLoc(), last->getNextNode()).create<memref::DeallocOp>(allocation);
  });
  return success();
}

} // namespace foothill::reference
