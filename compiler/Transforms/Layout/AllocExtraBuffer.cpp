// The sizes bound what AscendNPU IR (52f96a1, ExtraBufferOpInterface) gives the routines of its
// library for chips without vector registers.
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Support/IR.h"
#include "compiler/Support/Shaped.h"
#include "compiler/Transforms/Layout/Passes.h"
#include "models/Access.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_ALLOCEXTRABUFFER
#include "compiler/Transforms/Layout/Passes.h.inc"

namespace {

constexpr int64_t repeatBytes = 256;

/// The most elements that a view can have, and that its last axis can.
struct Extent {
  int64_t elements, row, elementBytes;

  explicit Extent(Value view) {
    auto type = cast<MemRefType>(view.getType());
    auto whole = cast<ShapedType>(stripViews(view).getType());
    ShapedType bound = type.hasStaticShape() ? type : whole;
    elements = bound.hasStaticShape() ? bound.getNumElements() : 0;
    row = type.getRank() == 0 ? 1 : type.getShape().back();
    if (ShapedType::isDynamic(row))
      row = whole.getRank() == type.getRank() ? std::min(whole.getShape().back(), elements)
                                              : elements;
    row = std::max<int64_t>(row, 1);
    elementBytes = static_cast<int64_t>(DataLayout().getTypeSize(type.getElementType()));
  }

  int64_t bytes() const { return elements * elementBytes; }
};

int64_t bytesToReduce(hivm::VReduceOp op) {
  Extent source(op.getSrc());
  auto type = cast<MemRefType>(op.getSrc().getType());
  if (op.getReduceDims() != ArrayRef(type.getRank() - 1))
    return source.bytes() + blockBytes;
  if (op.isWithIndex())
    return blockBytes;
  int64_t rowBytes = source.row * source.elementBytes, rows = source.elements / source.row;
  using enum hivm::ReduceOperation;
  if (isa<FloatType>(type.getElementType()) && op.getArith().getReduceOp() != prod)
    // Long rows are halved until one repeat is left of each.
    return rowBytes <= repeatBytes && rowBytes >= blockBytes
               ? 0
               : std::max(source.bytes() / 2, rowBytes > repeatBytes ? rows * repeatBytes : 0);
  int64_t copies = op.getArith().getReduceOp() == xori ? 2 : 1;
  return rowBytes > repeatBytes ? rows * (copies * repeatBytes + blockBytes)
                                : (copies + 1) * source.bytes();
}

int64_t scratchBytes(Operation *op) {
  return TypeSwitch<Operation *, int64_t>(op)
      .Case(bytesToReduce)
      .Case([](hivm::VSortOp sort) {
        // Two lists of pairs of a key and a position, and two of plain words.
        constexpr int64_t bytesPerElement = 24;
        return bytesPerElement *
               static_cast<int64_t>(llvm::alignTo(Extent(sort.getSrc()).row, sortedRun));
      })
      .Case([](hivm::VGatherOp gather) { return Extent(gather.getIndices()).bytes(); })
      .Case([](hivm::VXorOp op) { return Extent(op.getDst().front()).bytes(); })
      .Default([](Operation *) { return 0; });
}

struct AllocExtraBuffer : impl::AllocExtraBufferBase<AllocExtraBuffer> {
  void runOnOperation() override {
    // Code that places its own buffers has left no known room.
    bool isPlanned = getOperation()
                         .walk([](hivm::PointerCastOp) { return WalkResult::interrupt(); })
                         .wasInterrupted();
    if (isPlanned || targetOf(getOperation()).registerBased)
      return;
    getOperation().walk([](hivm::ScratchOpInterface op) {
      bool isUnplaced = llvm::none_of(op->getOperandTypes(), [](Type type) {
        return isa<TensorType>(type) || hivm::hasSpace(type);
      });
      int64_t bytes =
          op.getTempBuffer() || !(isUnplaced || hasOnlyUBOperands(op)) ? 0 : scratchBytes(op);
      if (bytes == 0)
        return;
      OpBuilder builder(op);
      Type element = getElementTypeOrSelf(op->getOperand(isa<hivm::VGatherOp>(op) ? 1 : 0));
      // A bit counts as a byte above, and so still takes one element here.
      int64_t count = llvm::divideCeil(bytes, DataLayout().getTypeSize(element).getFixedValue());
      Attribute space = isUnplaced ? Attribute() : hivm::spaceAttr(op.getContext(), Space::UB);
      op.getTempBufferMutable().assign(builder.create<memref::AllocOp>(
          op.getLoc(), MemRefType::get(count, element, AffineMap(), space)));
    });
  }
};

} // namespace
} // namespace foothill
