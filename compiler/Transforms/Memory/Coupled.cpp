#include "compiler/Transforms/Memory/Coupled.h"

#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Support/Halves.h"
#include "compiler/Transforms/Memory/Buffers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace foothill::memory {
namespace {

template <typename Attr>
Attr markOf(Operation *allocation, StringRef name) {
  for (Operation *user : allocation->getUsers())
    if (auto found = user->getAttrOfType<Attr>(name); found && isa<annotation::MarkOp>(user))
      return found;
  return nullptr;
}

int64_t slotsOf(Operation *allocation) {
  auto slots = markOf<IntegerAttr>(allocation, multiBufferAttrName);
  return slots && loopBodyAround(allocation) && !markOf<UnitAttr>(allocation, automaticAttrName)
             ? std::clamp<int64_t>(slots.getValue().getSExtValue(), 1, mostSlots)
             : 1;
}

bool isAccessed(Value buffer) {
  return llvm::any_of(buffer.getUsers(), [](Operation *user) {
    return isa<ViewLikeOpInterface>(user) ? isAccessed(user->getResult(0)) : touchesBuffers(user);
  });
}

void place(Operation *allocation, ArrayRef<int64_t> addresses) {
  ImplicitLocOpBuilder b(allocation->getLoc(), allocation);
  SmallVector<Value> operands;
  for (int64_t address : addresses)
    operands.push_back(b.create<arith::ConstantIntOp>(address, 64));
  auto type = cast<MemRefType>(allocation->getResult(0).getType());
  for (Operation *user : llvm::to_vector(allocation->getUsers()))
    if (isa<memref::DeallocOp>(user) || user->hasAttr(automaticAttrName))
      user->erase();
  allocation->replaceAllUsesWith(b.create<hivm::PointerCastOp>(
      type, operands, allocation->getOperands().take_front(type.getNumDynamicDims())));
  allocation->erase();
}

/// `owner` runs on the core that has the memory.
LogicalResult placeFor(func::FuncOp sender, func::FuncOp owner, Space space) {
  auto buffersIn = [&](func::FuncOp half) {
    SmallVector<Operation *> buffers;
    half.walk([&](Operation *op) {
      if (isOnChipAllocation(op) && hivm::spaceOf(op->getResult(0).getType()) == space)
        buffers.push_back(op);
    });
    return buffers;
  };
  DenseMap<int32_t, Operation *> twins;
  for (Operation *buffer : buffersIn(owner))
    if (std::optional<int32_t> id = couplingOf(buffer))
      twins[*id] = buffer;

  // They go from the top down, so that the rest is planned as it would be without them.
  const MemorySpec &memory = targetOf(owner).memory(space);
  auto top = static_cast<int64_t>(memory.bytes);
  for (Operation *buffer : buffersIn(sender)) {
    if (!isAccessed(buffer->getResult(0)))
      continue;
    std::optional<int32_t> id = couplingOf(buffer);
    if (!id)
      return emitError(buffer->getLoc(), "this buffer is in another core's memory, and so needs an "
                                         "address or a hivm.tightly_coupled_buffer mark");
    Operation *twin = std::exchange(twins[*id], nullptr);
    std::optional<int64_t> bytes = bufferBytes(buffer->getResult(0));
    if (!bytes ||
        (twin && (bufferBytes(twin->getResult(0)) != bytes || slotsOf(twin) != slotsOf(buffer))))
      return emitError(buffer->getLoc(), "tightly coupled buffer ")
             << *id << " needs one static size, and one number of slots, in both halves";
    SmallVector<int64_t> addresses;
    for (int64_t slot = slotsOf(buffer); slot > 0; --slot)
      addresses.push_back(top -= static_cast<int64_t>(llvm::alignTo(*bytes, memory.alignment)));
    if (top < 0)
      return emitError(buffer->getLoc())
             << StringRef(nameOf(space)) << " overflow in @" << owner.getName()
             << ": its tightly coupled buffers alone need more than " << memory.bytes << " bytes";
    place(buffer, addresses);
    if (twin)
      place(twin, addresses);
  }
  return success();
}

} // namespace

std::optional<int32_t> couplingOf(Operation *allocation) {
  using Coupled = hivm::HIVMTightlyCoupledBufferAttr;
  auto mark = markOf<Coupled>(allocation, Coupled::name);
  return mark ? mark.getId() : std::nullopt;
}

LogicalResult placeCoupledBuffers(ModuleOp module) {
  for (auto cube : module.getOps<func::FuncOp>()) {
    if (halfOf(cube.getName()) != CoreKind::Cube)
      continue;
    auto vector =
        module.lookupSymbol<func::FuncOp>(halfName(kernelName(cube.getName()), CoreKind::Vector));
    if (vector &&
        (failed(placeFor(cube, vector, Space::UB)) || failed(placeFor(vector, cube, Space::L1))))
      return failure();
  }
  return success();
}

} // namespace foothill::memory
