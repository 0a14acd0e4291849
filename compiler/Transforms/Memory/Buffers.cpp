#include "compiler/Transforms/Memory/Buffers.h"
#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/VectorCalls.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;

namespace foothill {

static bool isMemRef(Value value) { return isa<BaseMemRefType>(value.getType()); }

bool runsOnDevice(func::FuncOp function) {
  return !function.isDeclaration() && !hacc::isHost(function) && !hivm::isVectorFunction(function);
}

bool isOnChipAllocation(Operation *op) {
  return isa<memref::AllocOp, memref::AllocaOp>(op) &&
         isOnChip(hivm::spaceOf(op->getResult(0).getType()));
}

bool isLoop(Operation *op) { return isa<LoopLikeOpInterface>(op); }

Block *loopBodyAround(Operation *op) {
  for (; op->getParentOp(); op = op->getParentOp())
    if (isLoop(op->getParentOp()))
      return op->getBlock();
  return nullptr;
}

bool touchesBuffers(Operation *op) {
  return llvm::any_of(op->getOperands(), isMemRef) &&
         !isa<annotation::MarkOp, memref::DeallocOp, memref::AssumeAlignmentOp,
              RegionBranchOpInterface>(op) &&
         !op->hasTrait<OpTrait::IsTerminator>() && !isMemoryEffectFree(op) &&
         !hasSingleEffect<MemoryEffects::Allocate>(op);
}

static std::optional<int64_t> extentBound(Value buffer, unsigned axis) {
  auto type = cast<MemRefType>(buffer.getType());
  if (!type.isDynamicDim(axis))
    return type.getDimSize(axis);
  Operation *op = buffer.getDefiningOp();
  if (!op)
    return std::nullopt;
  auto pointer = dyn_cast<hivm::PointerCastOp>(op);
  ValueRange sizes = pointer ? pointer.getDynamicSizes() : op->getOperands();
  return ValueBoundsConstraintSet::computeConstantBound(
      presburger::BoundType::UB, sizes[type.getDynamicDimIndex(axis)], nullptr, /*closedUB=*/true);
}

std::optional<int64_t> bufferBytes(Value buffer) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  SmallVector<int64_t> strides;
  int64_t last = 0;
  if (!type || !type.getElementType().isIntOrIndexOrFloat() ||
      failed(getStridesAndOffset(type, strides, last)))
    return std::nullopt;
  if (!type.hasStaticShape())
    for (Operation *user : buffer.getUsers())
      if (auto bytes = user->getAttrOfType<IntegerAttr>(annotation::bufferSizeAttrName))
        return bytes.getInt();
  if (ShapedType::isDynamic(last))
    last = 0;

  // Sizes are capped, far above any memory, so that the arithmetic cannot overflow.
  auto capped = [](__int128 value) {
    return static_cast<int64_t>(std::min(value, __int128{1} << 48));
  };
  int64_t dense = 1;
  for (int axis = type.getRank() - 1; axis >= 0; --axis) {
    std::optional<int64_t> extent = extentBound(buffer, axis);
    if (!extent)
      return std::nullopt;
    if (*extent <= 0)
      return 0;
    __int128 stride = ShapedType::isDynamic(strides[axis]) ? dense : strides[axis];
    last = capped(last + (*extent - 1) * stride);
    dense = capped(*extent * stride);
  }
  int64_t bits = type.getElementType().isIndex() ? 64 : type.getElementTypeBitWidth();
  return llvm::divideCeil((last + 1) * bits, 8);
}

static bool startsWithItsRoot(Value value) {
  while (auto view = value.getDefiningOp<ViewLikeOpInterface>()) {
    if (auto shifted = dyn_cast<memref::ViewOp>(*view);
        shifted && !isZeroIndex(shifted.getByteShift()))
      return false;
    value = view.getViewSource();
  }
  return true;
}

/// Whether two views would be the same elements, were their roots at one address.
static bool haveOneLayout(Value a, Value b) {
  auto first = dyn_cast<MemRefType>(a.getType()), second = dyn_cast<MemRefType>(b.getType());
  if (!first || !second || !isStrided(first) || !isStrided(second) ||
      getStridesAndOffset(first) != getStridesAndOffset(second))
    return false;
  auto [strides, offset] = getStridesAndOffset(first);
  if (!ShapedType::isDynamic(offset) && !ShapedType::isDynamicShape(strides))
    return true;
  Operation *x = a.getDefiningOp(), *y = b.getDefiningOp();
  if (!x || !y || x->getName() != y->getName() || !isa<ViewLikeOpInterface>(x) ||
      x->getAttrDictionary() != y->getAttrDictionary() ||
      !llvm::equal(x->getOperands().drop_front(), y->getOperands().drop_front()))
    return false;
  return isa<memref::ReinterpretCastOp, memref::ViewOp>(x) ||
         haveOneLayout(x->getOperand(0), y->getOperand(0));
}

bool worksInPlace(Operation *op, Value source) {
  auto elementwise = dyn_cast<hivm::ElementwiseOpInterface>(op);
  if (!elementwise || !elementwise.getTranspose().empty() || elementwise.getDst().size() != 1 ||
      cast<hivm::ScratchOpInterface>(op).getTempBuffer())
    return false;
  Value destination = elementwise.getDst().front();
  auto from = cast<ShapedType>(source.getType()), to = cast<ShapedType>(destination.getType());
  return from.getShape() == to.getShape() && from.getElementType().isIntOrFloat() &&
         to.getElementType().isIntOrFloat() &&
         from.getElementTypeBitWidth() == to.getElementTypeBitWidth() &&
         llvm::none_of(elementwise.getBroadcast(),
                       [&](int64_t axis) { return from.isDynamicDim(axis); }) &&
         startsWithItsRoot(source) && startsWithItsRoot(destination) &&
         haveOneLayout(source, destination);
}

FailureOr<int> slotsAskedBy(Operation *mark) {
  auto slots = mark->getAttrOfType<IntegerAttr>(multiBufferAttrName);
  if (!slots || slots.getValue().isZero() || slots.getValue().ugt(mostSlots))
    return mark->emitError() << multiBufferAttrName << " must be from 1 to " << mostSlots;
  return static_cast<int>(slots.getValue().getZExtValue());
}

Value buildSlot(Block *loopBody, int64_t slots) {
  auto builder = OpBuilder::atBlockBegin(loopBody);
  Location location = loopBody->getParentOp()->getLoc();
  Value counter;
  if (auto counters = loopBody->getOps<hivm::MultiBufferCounterOp>(); !counters.empty()) {
    counter = *counters.begin();
    if (counter.getDefiningOp() != &loopBody->front())
      counter.getDefiningOp()->moveBefore(&loopBody->front());
    builder.setInsertionPointAfterValue(counter);
  } else {
    counter = builder.create<hivm::MultiBufferCounterOp>(location, builder.getI64Type());
  }
  bool masks = llvm::isPowerOf2_64(slots);
  Value limit = builder.create<arith::ConstantIntOp>(location, slots - masks, 64);
  if (masks)
    return builder.create<arith::AndIOp>(location, counter, limit);
  return builder.create<arith::RemUIOp>(location, counter, limit);
}

BufferFlow::BufferFlow(func::FuncOp function) {
  function.getBody().walk([&](Operation *op) {
    if (op->getNumRegions() != 0)
      return connectRegions(op);
    if (auto branch = dyn_cast<BranchOpInterface>(op)) {
      for (OpOperand &operand : op->getOpOperands())
        if (auto argument = branch.getSuccessorBlockArgument(operand.getOperandNumber()))
          connect(operand, *argument);
    } else if (!hasSingleEffect<MemoryEffects::Allocate>(op)) {
      for (Value result : op->getResults())
        for (OpOperand &operand : op->getOpOperands())
          if (operand.getOperandNumber() == 0 || !isa<ViewLikeOpInterface>(op))
            connect(operand, result);
    }
  });
}

void BufferFlow::connect(OpOperand &from, Value to) {
  if (isMemRef(from.get()) && isMemRef(to) && !llvm::is_contained(targets[&from], to)) {
    sources[to].push_back(from.get());
    targets[&from].push_back(to);
  }
}

void BufferFlow::connect(OperandRange from, ValueRange to) {
  for (size_t i = 0; i < std::min(from.size(), to.size()); ++i)
    connect(from.getBase()[i], to[i]);
}

void BufferFlow::connectRegions(Operation *op) {
  auto branch = dyn_cast<RegionBranchOpInterface>(op);
  SmallVector<RegionSuccessor> successors;
  if (branch)
    branch.getSuccessorRegions(RegionBranchPoint::parent(), successors);
  for (RegionSuccessor &successor : successors)
    connect(branch.getEntrySuccessorOperands(successor), successor.getSuccessorInputs());
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      if (block.empty() || block.back().getNumSuccessors() != 0)
        continue;
      auto terminator = dyn_cast<RegionBranchTerminatorOpInterface>(block.back());
      if (!branch || !terminator) {
        connect(block.back().getOperands(), op->getResults());
        continue;
      }
      successors.clear();
      branch.getSuccessorRegions(region, successors);
      for (RegionSuccessor &successor : successors)
        connect(terminator.getSuccessorOperands(successor), successor.getSuccessorInputs());
    }
  }
}

ArrayRef<Value> BufferFlow::sourcesOf(Value value) const {
  auto found = sources.find(value);
  return found == sources.end() ? ArrayRef<Value>() : found->second;
}

ArrayRef<Value> BufferFlow::targetsOf(OpOperand &operand) const {
  auto found = targets.find(&operand);
  return found == targets.end() ? ArrayRef<Value>() : found->second;
}

SmallVector<Value, 2> BufferFlow::rootsOf(Value value) {
  SetVector<Value> seen, found;
  seen.insert(value);
  for (size_t i = 0; i < seen.size(); ++i) {
    if (auto known = roots.find(seen[i]); known != roots.end())
      found.insert(known->second.begin(), known->second.end());
    else if (ArrayRef<Value> earlier = sourcesOf(seen[i]); !earlier.empty())
      seen.insert(earlier.begin(), earlier.end());
    else
      found.insert(seen[i]);
  }
  return roots[value] = llvm::to_vector<2>(found);
}

} // namespace foothill
