// Loads, stores and copies, as the values that they move.
#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/RareOps.h"
#include "compiler/Support/IR.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace foothill::arrays {

/// A padded load fills each row up to a multiple of this.
constexpr int64_t paddedRowBytes = 32;

Value combineAtomically(Builder &b, StringRef kind, Value old, Value value, bool isUnsigned) {
  if (kind == "none" || kind == "xchg")
    return value;
  isUnsigned |= kind.consume_front("u");
  return applyFunction(b, kind, {old, value}, isUnsigned);
}

static LogicalResult copy(Rewrite &rewrite, Value source, Value destination,
                          StringRef atomicKind = "none") {
  Builder &b = rewrite.b;
  if (atomicKind == "none" && isa<TensorType>(source.getType()) &&
      isa<MemRefType>(destination.getType()))
    return rewrite.withTensors(destination,
                               convertAll(b, source, getElementTypeOrSelf(destination)));
  bool isUnsigned = getElementTypeOrSelf(destination).isUnsignedInteger();
  return rewrite.withGeneric(source, destination, [&](ValueRange elements) {
    Value value = convert(b, elements[0], elements[1].getType());
    return Values{combineAtomically(b, atomicKind, elements[1], value, isUnsigned)};
  });
}

Value allocationBehind(Value view) {
  while (auto source = view.getDefiningOp<ViewLikeOpInterface>()) {
    if (getElementTypeOrSelf(source.getViewSource()) != getElementTypeOrSelf(view))
      break;
    view = source.getViewSource();
  }
  return view;
}

Value fillBuffer(Builder &b, Value buffer, Value scalar, Value condition) {
  scalar = convert(b, scalar, signlessOf(getElementTypeOrSelf(buffer)));
  if (condition)
    condition = convert(b, condition, b.getI1Type());
  if (isa<TensorType>(buffer.getType())) {
    if (!condition || isUndefined(buffer))
      return fill(b, buffer, scalar);
    return mapInto(b, {}, buffer, [&](ValueRange old) {
      return Values{b.create<arith::SelectOp>(condition, scalar, old[0])};
    });
  }
  OpBuilder::InsertionGuard guard(b);
  if (condition)
    b.setInsertionPointToStart(b.create<scf::IfOp>(condition, false).thenBlock());
  fill(b, allocationBehind(buffer), scalar);
  return buffer;
}

/// The rows of `view`, each widened to the left by `left` and to the right up to a whole number of
/// 32-byte blocks. They stop short of the next row and of the end of the allocation, which only an
/// aligned layout makes room for.
static Value widenRows(Builder &b, Value view, OpFoldResult left) {
  auto metadata = b.create<memref::ExtractStridedMetadataOp>(view);
  Extents sizes = metadata.getConstifiedMixedSizes();
  Extents strides = metadata.getConstifiedMixedStrides();
  AffineExpr x, y, z;
  bindSymbols(b.getContext(), x, y, z);
  auto lastPosition = [&](OpFoldResult offset, ArrayRef<OpFoldResult> extents,
                          ArrayRef<OpFoldResult> steps) {
    for (auto [extent, step] : llvm::zip(extents, steps))
      offset = compute(b, x + (y - 1) * z, {offset, extent, step});
    return offset;
  };
  OpFoldResult offset = compute(b, x - y, {metadata.getConstifiedMixedOffset(), left});
  auto whole = b.create<memref::ExtractStridedMetadataOp>(allocationBehind(view));
  OpFoldResult end = lastPosition(whole.getConstifiedMixedOffset(), whole.getConstifiedMixedSizes(),
                                  whole.getConstifiedMixedStrides());
  OpFoldResult lastRow = lastPosition(offset, ArrayRef(sizes).drop_back(), strides);

  int64_t block = paddedRowBytes * 8 / getElementTypeOrSelf(view).getIntOrFloatBitWidth();
  Extents limits = {compute(b, (x + y).ceilDiv(block) * block, {left, sizes.back()}),
                    compute(b, x - y + 1, {end, lastRow})};
  if (sizes.size() > 1)
    limits.push_back(strides[sizes.size() - 2]);
  sizes.back() = affine::makeComposedFoldedAffineMin(
      b, b.getLoc(), b.getMultiDimIdentityMap(limits.size()), limits);

  auto known = [](ArrayRef<OpFoldResult> values) {
    return decomposeMixedValues(llvm::to_vector(values)).first;
  };
  auto type = cast<MemRefType>(view.getType());
  auto layout = StridedLayoutAttr::get(b.getContext(), known(offset)[0], known(strides));
  return b.create<memref::ReinterpretCastOp>(
      MemRefType::get(known(sizes), type.getElementType(), layout, type.getMemorySpace()),
      metadata.getBaseBuffer(), offset, sizes, strides);
}

/// The destination is longer than the source, and takes the padding itself.
static LogicalResult loadPadded(Rewrite &rewrite, hivm::LoadOp op, Value value, OpFoldResult left) {
  Builder &b = rewrite.b;
  Value source = asTensor(b, op.getSrc());
  Extents offsets(rankOf(source), b.getIndexAttr(0));
  offsets.back() = left;
  Value filled =
      fill(b, emptyTensor(b, extentsOf(b, op.getDst()), getElementTypeOrSelf(source)), value);
  return rewrite.withTensors(op.getDst(), withPart(b, filled, source, offsets));
}

static LogicalResult load(Rewrite &rewrite, hivm::LoadOp op) {
  Builder &b = rewrite.b;
  Value destination = op.getDst(), value = op.getPadValue();
  hivm::PadMode mode = op.getPadMode() ? op.getPadMode()->getPadmode() : hivm::PadMode::PadNull;
  if (mode == hivm::PadMode::PadFirstElem) {
    Values origin(rankOf(op.getSrc()), asIndex(b, b.getIndexAttr(0)));
    value = b.create<tensor::ExtractOp>(asTensor(b, op.getSrc()), origin);
  }
  if (!value || rankOf(destination) == 0)
    return copy(rewrite, op.getSrc(), destination);

  OpFoldResult left =
      op.getLeftPaddingNum() ? getAsOpFoldResult(op.getLeftPaddingNum()) : b.getIndexAttr(0);
  bool pads = mode != hivm::PadMode::PadNull;
  auto memory = dyn_cast<MemRefType>(destination.getType());
  if (pads && (!memory || op.getRightPaddingNum() ||
               failed(verifyCompatibleShape(op.getSrc().getType(), memory))))
    return loadPadded(rewrite, op, value, left);
  if (memory && op.getInitOutBuffer())
    fillBuffer(b, destination, value, op.getInitCondition());
  if (pads && isLastMemrefDimUnitStride(memory))
    fill(b, widenRows(b, destination, left), value);
  return copy(rewrite, op.getSrc(), destination);
}

Outcome generalizeTransfer(Rewrite &rewrite) {
  return TypeSwitch<Operation *, Outcome>(rewrite.op)
      .Case(
          [&](hfusion::LoadOp op) { return copy(rewrite, op.getInputs()[0], op.getOutputs()[0]); })
      .Case([&](hfusion::StoreOp op) {
        return copy(rewrite, op.getInputs()[0], op.getOutputs()[0],
                    stringifyEnum(op.getAtomicKind()));
      })
      .Case([&](hivm::LoadOp op) { return load(rewrite, op); })
      .Case([&](hivm::StoreOp op) {
        return copy(rewrite, op.getSrc(), op.getDst(),
                    stringifyEnum(op.getAtomicKind().value_or(hivm::AtomicKind::NONE)));
      })
      .Case([&](hivm::CopyOp op) { return copy(rewrite, op.getSrc(), op.getDst()); })
      .Case([&](hivm::LocalStoreOp op) { return copy(rewrite, op.getData(), op.getAddr()); })
      .Default([](Operation *) { return std::nullopt; });
}

} // namespace foothill::arrays
