// The ops of a graph that only arrange tensors: views, copies and single elements.
#include "compiler/Transforms/Schedule/HostLowering.h"

#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Support/IR.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace foothill::schedule {

using Index = GmView::Index;

/// The buffer under a memref; null if control flow chooses it.
static Value rootOf(Value memref) {
  memref = stripViews(memref);
  auto argument = dyn_cast<BlockArgument>(memref);
  bool known =
      argument
          ? isa<func::FuncOp>(argument.getOwner()->getParentOp())
          : isa<memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp>(memref.getDefiningOp());
  return known ? memref : Value();
}

/// Whether an op after `reader`, or in a loop around it, may write the buffer that it reads.
static bool mayChangeLater(Operation *reader, Value memref) {
  Value root = rootOf(memref);
  auto function = reader->getParentOfType<func::FuncOp>();
  Operation *outermost = function.getBody().findAncestorOpInRegion(*reader);
  auto writes = [&](Operation *op) {
    auto effects = dyn_cast<MemoryEffectOpInterface>(op);
    for (Value operand : op->getOperands()) {
      if (!isa<MemRefType>(operand.getType()) || !effects ||
          !(effects.getEffectOnValue<MemoryEffects::Write>(operand) ||
            effects.getEffectOnValue<MemoryEffects::Free>(operand)))
        continue;
      if (!root || !rootOf(operand) || rootOf(operand) == root)
        return WalkResult::interrupt();
    }
    return WalkResult::advance();
  };
  if (!function.getBody().hasOneBlock())
    return function.walk(writes).wasInterrupted();
  return function.front()
      .walk(outermost->getIterator(), function.front().end(), writes)
      .wasInterrupted();
}

GmView HostLowering::writable(Value tensor) {
  Operation *producer = tensor.getDefiningOp();
  if (isa<tensor::EmptyOp>(producer))
    return allocateLike(tensor);
  bool fresh = isa<DestinationStyleOpInterface, tensor::ConcatOp>(producer) &&
               !isa<bufferization::MaterializeInDestinationOp>(producer);
  bool unshared =
      llvm::count_if(tensor.getUses(), readsElements) == 1 && producer->getBlock() == b.getBlock();
  return fresh && unshared ? viewOf(tensor) : copyOf(viewOf(tensor));
}

Value HostLowering::denseMemRef(const GmView &view, MemRefType type) {
  // A result must not be the caller's own argument, which may change.
  Value root = rootOf(view.base);
  bool isOurs = !root || root.getDefiningOp<memref::AllocOp>();
  GmView dense = isOurs && view.isWholeBuffer() ? view : copyOf(view);
  if (dense.base.getType() == type)
    return dense.base;
  // Rebuilding the strides gives unit dimensions the ones that the type expects.
  Value shaped = GmView::rowMajor(b, dense.base, dense.sizes()).toMemRef(b);
  return b.createOrFold<memref::CastOp>(type, shaped);
}

GmView HostLowering::partOf(tensor::ConcatOp concat, unsigned input) {
  SmallVector<Index> sizes = sizesOf(concat.getInputs()[input]);
  SmallVector<Index> offsets(sizes.size(), b.index(0)), total = sizes;
  unsigned dim = concat.getDim();
  total[dim] = b.index(0);
  for (auto [index, part] : llvm::enumerate(concat.getInputs())) {
    if (index == input)
      offsets[dim] = total[dim];
    total[dim] = b.add(total[dim], sizeOf(part, dim));
  }
  if (!views.contains(concat))
    views[concat] = GmView::allocate(b, getElementTypeOrSelf(concat.getType()), total);
  return viewOf(concat).slice(b, offsets, sizes);
}

std::optional<GmView> HostLowering::directDestination(OpOperand &use) {
  Operation *user = use.getOwner();
  if (user->getBlock() != b.getBlock())
    return std::nullopt;
  auto isStatic = [](Type type) { return cast<ShapedType>(type).hasStaticShape(); };
  if (auto concat = dyn_cast<tensor::ConcatOp>(user);
      concat && llvm::all_of(concat.getInputs().getTypes(), isStatic)) {
    delivered.insert(&use);
    return partOf(concat, use.getOperandNumber());
  }
  // No tensor is a view of a buffer that is written later, so only the order of effects matters.
  auto write = dyn_cast<bufferization::MaterializeInDestinationOp>(user);
  if (!write || !isa<MemRefType>(write.getDest().getType()) ||
      user->getPrevNode() != &*b.getInsertionPoint())
    return std::nullopt;
  delivered.insert(&use);
  return GmView::of(b, write.getDest());
}

bool HostLowering::lowerView(Operation *op) {
  auto source = [&] { return viewOf(op->getOperand(0)); };
  std::optional<GmView> view =
      TypeSwitch<Operation *, std::optional<GmView>>(op)
          .Case([&](tensor::EmptyOp empty) {
            return GmView::allocate(b, empty.getType().getElementType(), empty.getMixedSizes());
          })
          .Case([&](tensor::ExtractSliceOp slice) {
            return source()
                .slice(b, slice.getMixedOffsets(), slice.getMixedSizes(), slice.getMixedStrides())
                .without(slice.getDroppedDims());
          })
          .Case([&](tensor::ExpandShapeOp expand) {
            return source().expand(
                b, expand.getReassociationIndices(),
                getMixedValues(expand.getStaticOutputShape(), expand.getOutputShape(), b));
          })
          .Case([&](tensor::CollapseShapeOp collapse) {
            std::optional<GmView> direct = source().collapse(b, collapse.getReassociationIndices());
            return direct ? direct
                          : copyOf(source()).collapse(b, collapse.getReassociationIndices());
          })
          .Case([&](tensor::ReshapeOp reshape) {
            auto type = cast<ShapedType>(reshape.getType());
            SmallVector<Index> sizes;
            for (auto [dim, extent] : llvm::enumerate(type.getShape())) {
              Value size = b.create<memref::LoadOp>(viewOf(reshape.getShape()).toMemRef(b),
                                                    b.value(b.index(dim)));
              sizes.push_back(
                  getValueOrCreateCastToIndexLike(b, b.getLoc(), b.getIndexType(), size));
            }
            return GmView::rowMajor(
                b, (source().isWholeBuffer() ? source() : copyOf(source())).base, sizes);
          })
          .Case([&](tensor::CastOp) { return source(); })
          .Default(std::optional<GmView>());
  if (!view)
    return false;
  for (auto [dim, extent] :
       llvm::zip(view->dims, cast<ShapedType>(op->getResult(0).getType()).getShape()))
    if (!ShapedType::isDynamic(extent))
      dim.size = b.index(extent);
  views[op->getResult(0)] = *view;
  return true;
}

bool HostLowering::lowerAssembly(Operation *op) {
  std::optional<GmView> view =
      TypeSwitch<Operation *, std::optional<GmView>>(op)
          .Case([&](tensor::ConcatOp concat) {
            for (OpOperand &input : concat->getOpOperands())
              if (!delivered.contains(&input))
                copy(viewOf(input.get()), partOf(concat, input.getOperandNumber()));
            return viewOf(concat);
          })
          .Case([&](tensor::InsertSliceOp insert) {
            GmView whole = writable(insert.getDest());
            copy(viewOf(insert.getSource()),
                 whole
                     .slice(b, insert.getMixedOffsets(), insert.getMixedSizes(),
                            insert.getMixedStrides())
                     .without(insert.getDroppedDims()));
            return whole;
          })
          .Case([&](hfusion::FlipOp flip) {
            GmView from = viewOf(flip.getInput());
            GmView to = GmView::allocate(b, from.element(), from.sizes());
            int64_t axis = flip.getFlipAxis();
            copy(from, to, axisBit(axis < 0 ? axis + from.dims.size() : axis));
            return to;
          })
          .Case([&](arith::ConstantOp constant) {
            OpBuilder atTop(function);
            auto tensor = cast<ShapedType>(constant.getType());
            auto type = hivm::withSpace(MemRefType::get(tensor.getShape(), tensor.getElementType()),
                                        Space::GM);
            auto global = atTop.create<memref::GlobalOp>(
                op->getLoc(), "constant_" + tuner.nextName(), b.getStringAttr("private"), type,
                constant.getValue(), /*constant=*/true, IntegerAttr());
            return GmView::of(b, b.create<memref::GetGlobalOp>(type, global.getName()));
          })
          .Default(std::optional<GmView>());
  if (view)
    views[op->getResult(0)] = *view;
  return view.has_value();
}

bool HostLowering::lowerElementAccess(Operation *op) {
  if (auto dim = dyn_cast<tensor::DimOp>(op); dim && dim.getConstantIndex()) {
    dim.replaceAllUsesWith(b.value(sizeOf(dim.getSource(), *dim.getConstantIndex())));
  } else if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    Value source = viewOf(extract.getTensor()).toMemRef(b);
    extract.replaceAllUsesWith(b.create<memref::LoadOp>(source, extract.getIndices()).getResult());
  } else if (auto insert = dyn_cast<tensor::InsertOp>(op)) {
    GmView view = writable(insert.getDest());
    b.create<memref::StoreOp>(insert.getScalar(), view.toMemRef(b), insert.getIndices());
    views[insert] = view;
  } else if (auto list = dyn_cast<tensor::FromElementsOp>(op)) {
    GmView view = allocateLike(list);
    for (auto [position, element] : llvm::enumerate(list.getElements())) {
      SmallVector<Index> indices = b.digits(b.index(position), view.sizes());
      b.create<memref::StoreOp>(element, view.base,
                                getValueOrCreateConstantIndexOp(b, b.getLoc(), indices));
    }
    views[list] = view;
  } else if (isa<hfusion::PrintOp, hfusion::AssertOp, hivm::DebugOp>(op)) {
    Value shown = viewOf(op->getOperand(0)).toMemRef(b);
    b.clone(*op)->setOperand(0, shown);
  } else {
    return false;
  }
  return true;
}

bool HostLowering::lowerMemRefBridge(Operation *op) {
  if (isa<UnrealizedConversionCastOp>(op) && op->getNumOperands() == 1) {
    Value from = op->getOperand(0), to = op->getResult(0);
    if (auto type = dyn_cast<MemRefType>(to.getType()))
      to.replaceAllUsesWith(denseMemRef(viewOf(from), type));
    else if (isa<MemRefType>(from.getType()))
      views[to] = GmView::of(b, from);
    else
      return false;
  } else if (auto read = dyn_cast<bufferization::ToTensorOp>(op)) {
    GmView view = GmView::of(b, read.getMemref());
    views[read] = mayChangeLater(op, read.getMemref()) ? copyOf(view) : view;
  } else if (auto expose = dyn_cast<bufferization::ToMemrefOp>(op)) {
    GmView view = copyOf(viewOf(expose.getTensor()));
    expose.replaceAllUsesWith(b.createOrFold<memref::CastOp>(expose.getType(), view.base));
  } else if (auto write = dyn_cast<bufferization::MaterializeInDestinationOp>(op)) {
    GmView source = viewOf(write.getSource());
    if (write.getResult())
      views[write.getResult()] = source;
    else if (!delivered.contains(&write.getSourceMutable()))
      copy(source, GmView::of(b, write.getDest()));
  } else if (auto move = dyn_cast<memref::CopyOp>(op)) {
    copy(GmView::of(b, move.getSource()), GmView::of(b, move.getTarget()));
  } else {
    return false;
  }
  return true;
}

} // namespace foothill::schedule
