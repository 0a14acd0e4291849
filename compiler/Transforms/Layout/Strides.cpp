// The two passes that ask whether an op works on its buffers as a whole or row by row.
#include "compiler/Conversion/HFusionToHIVM/Buffers.h"
#include "compiler/Conversion/HFusionToHIVM/ScalarFunction.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Transforms/Layout/Passes.h"
#include "compiler/Transforms/Layout/Retype.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_ENABLESTRIDEALIGN
#define GEN_PASS_DEF_FLATTENOPS
#include "compiler/Transforms/Layout/Passes.h.inc"

namespace {

bool isDense(MemRefType type) {
  return type.hasStaticShape() && isStrided(type) &&
         getStridesAndOffset(type).first == computeStrides(type.getShape());
}

/// Whether the op pairs up the elements of dense buffers of one shape. Moving rows to or from GM
/// also counts: DMA can pack them.
bool worksOnWholeBuffers(DestinationStyleOpInterface op) {
  if (!isa<hivm::ElementwiseOpInterface, hivm::VBrcOp, hivm::CopyOp, hivm::LoadOp, hivm::StoreOp>(
          *op))
    return false;
  ArrayRef<int64_t> shape = cast<ShapedType>(op.getDpsInits().front().getType()).getShape();
  return llvm::all_of(op->getOperandTypes(), [&](Type operand) {
    auto type = dyn_cast<MemRefType>(operand);
    return !type || hivm::spaceOf(type) == Space::GM || (isDense(type) && type.getShape() == shape);
  });
}

/// The last axis that is longer than 1, unless there is no other such axis.
std::optional<size_t> rowAxisOf(MemRefType type) {
  std::optional<size_t> last;
  for (auto [axis, extent] : llvm::enumerate(type.getShape()))
    if (extent != 1)
      last = axis;
  return last && type.getNumElements() != type.getDimSize(*last) ? last : std::nullopt;
}

memref::AllocOp bufferWithRows(Value view) {
  auto alloc = underlyingBuffer(view).getDefiningOp<memref::AllocOp>();
  return alloc && hivm::spaceOf(alloc.getType()) == Space::UB && isDense(alloc.getType()) &&
                 numberTypeOf(alloc.getType().getElementType()) && rowAxisOf(alloc.getType())
             ? alloc
             : nullptr;
}

int64_t rowLengthOf(memref::AllocOp alloc) {
  return alloc.getType().getDimSize(*rowAxisOf(alloc.getType()));
}

struct EnableStrideAlign : impl::EnableStrideAlignBase<EnableStrideAlign> {
  void runOnOperation() override {
    // Buffers whose rows are equally long meet in ops, and one padded operand makes an op go by
    // rows.
    llvm::SmallDenseSet<int64_t> lengths;
    SmallVector<memref::AllocOp> buffers;
    getOperation().walk([&](Operation *op) {
      if (auto alloc = dyn_cast<memref::AllocOp>(op); alloc && bufferWithRows(alloc))
        buffers.push_back(alloc);
      auto dps = dyn_cast<DestinationStyleOpInterface>(op);
      if (dps && !isa<hivm::LoadOp, hivm::StoreOp>(op) && !worksOnWholeBuffers(dps))
        for (Value operand : op->getOperands())
          if (memref::AllocOp alloc = bufferWithRows(operand))
            lengths.insert(rowLengthOf(alloc));
    });
    const MemorySpec &ub = targetOf(getOperation()).memory(Space::UB);
    for (memref::AllocOp alloc : buffers)
      if (lengths.contains(rowLengthOf(alloc)))
        pad(alloc, ub);
  }

  static void pad(memref::AllocOp alloc, const MemorySpec &ub) {
    MemRefType type = alloc.getType();
    uint64_t bits = type.getElementTypeBitWidth();
    SmallVector<int64_t> shape(type.getShape());
    int64_t &length = shape[*rowAxisOf(type)];
    length = static_cast<int64_t>(llvm::alignTo(length, ub.alignment * uint64_t{8} / bits));
    // A slow kernel is better than one that no longer fits.
    constexpr uint64_t largestShareOfUB = 16;
    uint64_t addedBytes = (ShapedType::getNumElements(shape) - type.getNumElements()) * bits / 8;
    if (length == rowLengthOf(alloc) || addedBytes > ub.bytes / largestShareOfUB ||
        !acceptsAnyStrides(alloc))
      return;
    OpBuilder builder(alloc);
    Value padded = builder.create<memref::AllocOp>(
        alloc.getLoc(),
        MemRefType::get(shape, type.getElementType(), AffineMap(), type.getMemorySpace()));
    replaceWithOtherStrides(
        alloc,
        cornerOf(builder, padded, getAsIndexOpFoldResult(type.getContext(), type.getShape())));
    alloc.erase();
  }
};

struct FlattenOps : impl::FlattenOpsBase<FlattenOps> {
  void runOnOperation() override {
    getOperation().walk([](hivm::ElementwiseOpInterface op) {
      auto type = dyn_cast<MemRefType>(op.getDst().front().getType());
      if (!type || type.getRank() < 2 || !op.getTranspose().empty() || !hasOnlyUBOperands(op) ||
          !worksOnWholeBuffers(cast<DestinationStyleOpInterface>(*op)))
        return;
      OpBuilder builder(op);
      ReassociationIndices all = llvm::to_vector(llvm::seq(type.getRank()));
      for (OpOperand &operand : op->getOpOperands())
        if (isa<MemRefType>(operand.get().getType()))
          operand.set(builder.create<memref::CollapseShapeOp>(op.getLoc(), operand.get(),
                                                              ArrayRef<ReassociationIndices>(all)));
      op->removeAttr("broadcast");
    });
  }
};

} // namespace
} // namespace foothill
