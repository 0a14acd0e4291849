// The passes that ask whether an op works on its buffers as a whole or row by row.
#include "compiler/Conversion/HFusionToHIVM/ScalarFunction.h"
#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/VectorCalls.h"
#include "compiler/Support/IR.h"
#include "compiler/Support/Shaped.h"
#include "compiler/Transforms/Layout/Passes.h"
#include "compiler/Transforms/Layout/Retype.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_ENABLESTRIDEALIGN
#define GEN_PASS_DEF_MARKSTRIDEALIGN
#define GEN_PASS_DEF_PREMARKSTRIDEALIGN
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
  auto alloc = stripViews(view).getDefiningOp<memref::AllocOp>();
  return alloc && hivm::spaceOf(alloc.getType()) == Space::UB && isDense(alloc.getType()) &&
                 numberTypeOf(alloc.getType().getElementType()) && rowAxisOf(alloc.getType())
             ? alloc
             : nullptr;
}

int64_t rowLengthOf(memref::AllocOp alloc) {
  return alloc.getType().getDimSize(*rowAxisOf(alloc.getType()));
}

constexpr StringLiteral axesAttrName = "hivm.stride_align_dims";
constexpr StringLiteral bytesAttrName = "hivm.stride_align_value_in_byte";

bool hasMark(Operation *buffer, StringRef name) {
  return llvm::any_of(buffer->getUsers(), [&](Operation *user) { return user->hasAttr(name); });
}

Operation *addMark(memref::AllocOp alloc) {
  return OpBuilder(alloc->getNextNode()).create<annotation::MarkOp>(alloc.getLoc(), alloc);
}

/// The buffers that some op works on row by row.
DenseSet<Operation *> workedByRows(func::FuncOp function) {
  // Buffers whose rows are equally long meet in ops, and one padded operand makes an op go by rows.
  llvm::SmallDenseSet<int64_t> lengths;
  function.walk([&](DestinationStyleOpInterface op) {
    if (!isa<hivm::LoadOp, hivm::StoreOp>(op) && !worksOnWholeBuffers(op))
      for (Value operand : op->getOperands())
        if (memref::AllocOp alloc = bufferWithRows(operand))
          lengths.insert(rowLengthOf(alloc));
  });
  DenseSet<Operation *> buffers;
  function.walk([&](memref::AllocOp alloc) {
    if (bufferWithRows(alloc) && lengths.contains(rowLengthOf(alloc)))
      buffers.insert(alloc);
  });
  return buffers;
}

int64_t elementsPerBlock(memref::AllocOp alloc, int64_t bytes) {
  return std::max<int64_t>(bytes * 8 / alloc.getType().getElementTypeBitWidth(), 1);
}

SmallVector<memref::AllocOp> buffersToPad(func::FuncOp function) {
  const MemorySpec &ub = targetOf(function).memory(Space::UB);
  DenseSet<Operation *> byRows = workedByRows(function);
  SmallVector<memref::AllocOp> buffers;
  function.walk([&](memref::AllocOp alloc) {
    if (!byRows.contains(alloc) || hasMark(alloc, hivm::SkipStrideAlignForVLoadAttr::name))
      return;
    MemRefType type = alloc.getType();
    int64_t length = rowLengthOf(alloc);
    uint64_t added = llvm::alignTo(length, elementsPerBlock(alloc, ub.alignment)) - length;
    // A slow kernel is better than one that no longer fits.
    constexpr uint64_t largestShareOfUB = 16;
    if (added != 0 && type.getNumElements() / length * added * type.getElementTypeBitWidth() / 8 <=
                          ub.bytes / largestShareOfUB)
      buffers.push_back(alloc);
  });
  return buffers;
}

/// The multiples that marks ask of the extents of each buffer, with one more for its elements.
class MarkedPadding {
public:
  LogicalResult read(annotation::MarkOp mark) {
    auto axes = mark->getAttrOfType<DenseI32ArrayAttr>(axesAttrName);
    auto bytes = mark->getAttrOfType<DenseI32ArrayAttr>(bytesAttrName);
    auto type = dyn_cast<ShapedType>(mark.getSrc().getType());
    if (!axes || !bytes || !type || axes.size() != bytes.size() ||
        llvm::any_of(axes.asArrayRef(),
                     [&](int axis) { return axis < 0 || axis >= type.getRank(); }))
      return mark.emitError("needs an axis of a buffer for each alignment");
    Value root = mark.getSrc();
    while (auto part = root.getDefiningOp<memref::SubViewOp>())
      root = part.getSource();
    auto alloc = root.getDefiningOp<memref::AllocOp>();
    if (!alloc || alloc.getType().getRank() != type.getRank() ||
        !type.getElementType().isIntOrFloat() || !acceptsAnyStrides(alloc))
      return success();
    SmallVector<int64_t> &multiples = wanted[alloc];
    multiples.resize(type.getRank() + 1, 1);
    for (auto [axis, alignment] : llvm::zip(axes.asArrayRef(), bytes.asArrayRef())) {
      int64_t &multiple = multiples[axis + 1];
      multiple = std::lcm(multiple, elementsPerBlock(alloc, alignment));
    }
    mark->removeAttr(axesAttrName);
    mark->removeAttr(bytesAttrName);
    if (mark->getAttrDictionary().empty())
      mark.erase();
    return success();
  }

  void apply() {
    for (auto &[alloc, multiples] : wanted) {
      // What the inner axes already make up for need not be padded.
      int64_t inner = multiples.back();
      for (auto [extent, multiple] : llvm::reverse(
               llvm::zip(alloc.getType().getShape(), MutableArrayRef(multiples).drop_back()))) {
        multiple /= std::gcd(multiple, inner);
        inner *= ShapedType::isDynamic(extent) ? multiple : llvm::alignTo(extent, multiple);
      }
      padAllocation(alloc, ArrayRef(multiples).drop_back(multiples.back() == 1));
    }
  }

private:
  llvm::MapVector<memref::AllocOp, SmallVector<int64_t>> wanted;
};

struct EnableStrideAlign : impl::EnableStrideAlignBase<EnableStrideAlign> {
  void runOnOperation() override {
    MarkedPadding padding;
    bool hasMarks = false;
    getOperation().walk([&](annotation::MarkOp mark) {
      if (!mark->hasAttr(axesAttrName))
        return;
      hasMarks = true;
      if (failed(padding.read(mark)))
        signalPassFailure();
    });
    if (hasMarks)
      return padding.apply();
    unsigned alignment = targetOf(getOperation()).memory(Space::UB).alignment;
    for (memref::AllocOp alloc : buffersToPad(getOperation())) {
      SmallVector<int64_t> multiples(alloc.getType().getRank(), 1);
      multiples[*rowAxisOf(alloc.getType())] = elementsPerBlock(alloc, alignment);
      padAllocation(alloc, multiples);
    }
  }
};

struct MarkStrideAlign : impl::MarkStrideAlignBase<MarkStrideAlign> {
  void runOnOperation() override {
    Builder builder(&getContext());
    auto bytes = static_cast<int32_t>(targetOf(getOperation()).memory(Space::UB).alignment);
    for (memref::AllocOp alloc : buffersToPad(getOperation())) {
      if (hasMark(alloc, axesAttrName))
        continue;
      auto axis = static_cast<int32_t>(*rowAxisOf(alloc.getType())) - 1;
      Operation *mark = addMark(alloc);
      mark->setAttr(axesAttrName, builder.getDenseI32ArrayAttr(axis));
      mark->setAttr(bytesAttrName, builder.getDenseI32ArrayAttr(bytes));
    }
  }
};

struct PreMarkStrideAlign : impl::PreMarkStrideAlignBase<PreMarkStrideAlign> {
  void runOnOperation() override {
    DenseSet<Operation *> needPadding = workedByRows(getOperation());
    getOperation().walk([&](func::CallOp call) {
      if (hivm::isVectorCall(call))
        for (Value operand : call.getOperands())
          needPadding.erase(stripViews(operand).getDefiningOp());
    });
    StringRef name = hivm::SkipStrideAlignForVLoadAttr::name;
    getOperation().walk([&](memref::AllocOp alloc) {
      if (bufferWithRows(alloc) && !needPadding.contains(alloc) && !hasMark(alloc, name))
        addMark(alloc)->setAttr(name, hivm::SkipStrideAlignForVLoadAttr::get(&getContext()));
    });
  }
};

} // namespace
} // namespace foothill
