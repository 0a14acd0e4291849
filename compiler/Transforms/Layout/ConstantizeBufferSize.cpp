#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Support/Shaped.h"
#include "compiler/Transforms/Layout/Passes.h"
#include "compiler/Transforms/Layout/Retype.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_CONSTANTIZEBUFFERSIZE
#include "compiler/Transforms/Layout/Passes.h.inc"

namespace {

using Bound = std::optional<int64_t>;

Bound tighter(Bound a, Bound b) { return a && b ? std::min(*a, *b) : a ? a : b; }

bool runsWhenever(Operation *op, Operation *other) {
  return op->getBlock()->findAncestorOpInBlock(*other) != nullptr;
}

/// A subview with this size cannot be larger than its source.
Bound boundByViews(Value size, Operation *user, bool onChip) {
  Bound bound;
  for (Operation *op : size.getUsers())
    if (auto subview = dyn_cast<memref::SubViewOp>(op);
        subview && runsWhenever(op, user) && isOnChip(hivm::spaceOf(subview.getType())) == onChip)
      for (auto [extent, limit] :
           llvm::zip(subview.getMixedSizes(), subview.getSourceType().getShape()))
        if (extent == OpFoldResult(size) && !ShapedType::isDynamic(limit))
          bound = tighter(bound, limit);
  return bound;
}

/// ValueBounds knows nothing of integers or of arith's minimum, in which masks are written.
Bound boundOfMask(Value size) {
  if (Bound constant = getConstantIntValue(size))
    return constant;
  Operation *op = size.getDefiningOp();
  if (isa_and_nonnull<arith::IndexCastOp>(op))
    return boundOfMask(op->getOperand(0));
  if (!isa_and_nonnull<arith::MinSIOp, arith::MaxSIOp>(op))
    return std::nullopt;
  Bound a = boundOfMask(op->getOperand(0)), b = boundOfMask(op->getOperand(1));
  if (isa<arith::MinSIOp>(op))
    return tighter(a, b);
  return a && b ? Bound(std::max(*a, *b)) : std::nullopt;
}

Bound upperBound(OpFoldResult size, Operation *user) {
  if (Bound constant = getConstantIntValue(size))
    return constant;
  auto value = cast<Value>(size);
  // A tile that is on the chip already is small enough, and solving for a bound is slow.
  if (Bound bound = boundByViews(value, user, /*onChip=*/true))
    return bound;
  Bound solved = ValueBoundsConstraintSet::computeConstantBound(presburger::BoundType::UB, value,
                                                                nullptr, /*closedUB=*/true);
  return tighter(solved, tighter(boundOfMask(value), boundByViews(value, user, /*onChip=*/false)));
}

/// The sizes other than 1, with equal constants spelt alike.
SmallVector<OpFoldResult> longAxesOf(ArrayRef<OpFoldResult> sizes) {
  SmallVector<OpFoldResult> kept;
  for (OpFoldResult size : sizes) {
    Bound constant = getConstantIntValue(size);
    if (constant != 1)
      kept.push_back(constant ? getAsIndexOpFoldResult(size.getContext(), *constant) : size);
  }
  return kept;
}

class Constantizer {
public:
  explicit Constantizer(memref::AllocOp alloc)
      : alloc(alloc), type(alloc.getType()), builder(alloc),
        sizes(getMixedValues(type.getShape(), alloc.getDynamicSizes(), builder)) {}

  LogicalResult run() {
    SmallVector<int64_t> bounds;
    for (OpFoldResult size : sizes)
      if (Bound bound = upperBound(size, alloc))
        bounds.push_back(std::max<int64_t>(*bound, 1));
    bool isBounded = bounds.size() == sizes.size();
    memref::ReinterpretCastOp model = enclosingTile();
    Bound capacity = model ? Bound(model.getSource().getType().getNumElements()) : Bound();
    Bound marked = takeMarkedElements();

    if (model && longAxesOf(model.getMixedSizes()) == longAxesOf(sizes) &&
        acceptsAnyStrides(alloc)) {
      replaceWithOtherStrides(alloc, laidOutLike(model, allocate(*capacity)));
    } else if (isBounded && acceptsAnyStrides(alloc)) {
      replaceWithOtherStrides(alloc, cornerOf(builder, allocate(bounds), sizes));
    } else if (Bound elements =
                   tighter(tighter(marked, capacity),
                           isBounded ? Bound(ShapedType::getNumElements(bounds)) : Bound());
               elements && type.getLayout().isIdentity()) {
      alloc.replaceAllUsesWith(reinterpret(type, allocate(*elements), denseStrides()));
    } else if (!type.getMemorySpace()) {
      return success();
    } else {
      return alloc.emitError("no bound is known for the size of this buffer of ")
             << type << ", and on-chip memory is planned before the kernel runs";
    }
    alloc.erase();
    return success();
  }

private:
  Value allocate(ArrayRef<int64_t> shape) {
    return builder.create<memref::AllocOp>(
        alloc.getLoc(),
        MemRefType::get(shape, type.getElementType(), AffineMap(), type.getMemorySpace()));
  }

  Value reinterpret(MemRefType result, Value flat, ArrayRef<OpFoldResult> strides) {
    return builder.create<memref::ReinterpretCastOp>(alloc.getLoc(), result, flat,
                                                     builder.getIndexAttr(0), sizes, strides);
  }

  SmallVector<OpFoldResult> denseStrides() {
    SmallVector<OpFoldResult> strides(sizes.size(), builder.getIndexAttr(1));
    AffineExpr product = builder.getAffineSymbolExpr(0) * builder.getAffineSymbolExpr(1);
    for (size_t axis = sizes.size() - 1; axis > 0; --axis)
      strides[axis - 1] = affine::makeComposedFoldedAffineApply(builder, alloc.getLoc(), product,
                                                                {strides[axis], sizes[axis]});
    return strides;
  }

  /// An earlier tile that has these sizes, and maybe more, and is laid over a static buffer. A
  /// buffer like that will do, even where only the product of the sizes is bounded.
  memref::ReinterpretCastOp enclosingTile() {
    memref::ReinterpretCastOp smallest;
    for (Operation *op : alloc.getDynamicSizes().front().getUsers()) {
      auto view = dyn_cast<memref::ReinterpretCastOp>(op);
      auto flat = view ? view.getSource().getDefiningOp<memref::AllocOp>() : nullptr;
      if (!flat || !flat.getType().hasStaticShape() || !runsWhenever(view, alloc) ||
          !view->isBeforeInBlock(view->getBlock()->findAncestorOpInBlock(*alloc)) ||
          !isOnChip(hivm::spaceOf(flat.getType())))
        continue;
      SmallVector<OpFoldResult> own = longAxesOf(sizes), its = longAxesOf(view.getMixedSizes());
      if (own == its)
        return view;
      auto isCovered = [&](OpFoldResult size) {
        return llvm::count(own, size) <= llvm::count(its, size);
      };
      if (llvm::all_of(own, isCovered) &&
          (!smallest ||
           flat.getType().getNumElements() < smallest.getSource().getType().getNumElements()))
        smallest = view;
    }
    return smallest;
  }

  Value laidOutLike(memref::ReinterpretCastOp model, Value flat) {
    SmallVector<OpFoldResult> longStrides, strides(sizes.size(), builder.getIndexAttr(1));
    for (auto [size, stride] : llvm::zip(model.getMixedSizes(), model.getMixedStrides()))
      if (!isConstantIntValue(size, 1))
        longStrides.push_back(stride);
    for (auto [size, stride] : llvm::reverse(llvm::zip(sizes, strides)))
      if (!isConstantIntValue(size, 1))
        stride = longStrides.pop_back_val();
    auto layout = StridedLayoutAttr::get(type.getContext(), 0, decomposeMixedValues(strides).first);
    return reinterpret(MemRefType::Builder(type).setLayout(layout), flat, strides);
  }

  Bound takeMarkedElements() {
    Bound elements;
    for (Operation *user : alloc->getUsers())
      if (isa<annotation::MarkOp>(user))
        if (auto bytes =
                dyn_cast_or_null<IntegerAttr>(user->removeAttr(annotation::bufferSizeAttrName)))
          elements = bytes.getInt() * 8 / DataLayout().getTypeSizeInBits(type.getElementType());
    return elements;
  }

  memref::AllocOp alloc;
  MemRefType type;
  OpBuilder builder;
  SmallVector<OpFoldResult> sizes;
};

struct ConstantizeBufferSize : impl::ConstantizeBufferSizeBase<ConstantizeBufferSize> {
  void runOnOperation() override {
    SmallVector<memref::AllocOp> dynamic;
    getOperation().walk([&](memref::AllocOp alloc) {
      MemRefType type = alloc.getType();
      if (!type.hasStaticShape() && (isOnChip(hivm::spaceOf(type)) ||
                                     (!type.getMemorySpace() && !hacc::isHost(getOperation()))))
        dynamic.push_back(alloc);
    });
    for (memref::AllocOp alloc : dynamic)
      if (failed(Constantizer(alloc).run()))
        return signalPassFailure();
  }
};

} // namespace
} // namespace foothill
