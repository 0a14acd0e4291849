#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/Instructions.h"
#include "compiler/Dialect/MemRefExt/MemRefExt.h"
#include "compiler/Support/Cores.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/Memory/Buffers.h"
#include "compiler/Transforms/Memory/Passes.h"
#include "compiler/Transforms/Memory/Slots.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_MARKMULTIBUFFER
#define GEN_PASS_DEF_SINKALLOCATIONS
#define GEN_PASS_DEF_ENABLEMULTIBUFFER
#include "compiler/Transforms/Memory/Passes.h.inc"

namespace {

bool isTransfer(Operation *op) {
  std::optional<PipeUse> pipes = hivm::pipesOf(op);
  return pipes && llvm::is_contained({Pipe::MTE2, Pipe::MTE3, Pipe::FIX}, pipes->read);
}

struct MarkMultiBuffer : impl::MarkMultiBufferBase<MarkMultiBuffer> {
  using Base::Base;

  unsigned slotsFor(Operation *allocation, SlotLimit coreLimit) const {
    if (auto workspace = dyn_cast<memref_ext::AllocWorkspaceOp>(allocation))
      return onlyLocal || !workspace.getOffset().empty() ? 1 : workspaceSlots;
    Space space = hivm::spaceOf(allocation->getResult(0).getType());
    bool isSpared = (space == Space::L0C && localLimit == SlotLimit::NoL0C) ||
                    coreLimit == (space == Space::UB ? SlotLimit::OnlyCube : SlotLimit::OnlyVector);
    return isOnChipAllocation(allocation) && !isSpared ? localSlots : 1;
  }

  void runOnOperation() override {
    if (!enableAuto || !runsOnDevice(getOperation()))
      return;
    bool limitsCores =
        mixLimit != SlotLimit::None &&
        (getOperation()->hasAttr(hivm::TPartOfMixAttr::name) || isMixed(getOperation()));
    SetVector<Value> transferred;
    DenseSet<Value> marked;
    getOperation().walk([&](Operation *op) {
      if (isa<annotation::MarkOp>(op) && op->hasAttr(multiBufferAttrName))
        marked.insert(stripViews(op->getOperand(0)));
      else if (isa<memref_ext::AllocWorkspaceOp>(op))
        transferred.insert(op->getResult(0));
      else if (isTransfer(op))
        for (Value operand : op->getOperands())
          transferred.insert(stripViews(operand));
    });
    OpBuilder builder(&getContext());
    for (Value buffer : transferred) {
      Operation *op = buffer.getDefiningOp();
      unsigned slots = op ? slotsFor(op, limitsCores ? mixLimit : SlotLimit::None) : 1;
      if (slots < 2 || !loopBodyAround(op) || marked.contains(buffer) ||
          loopBodyAround(op)->getParentOp()->hasAttr(unrolledAttrName))
        continue;
      builder.setInsertionPointAfter(op);
      auto mark = builder.create<annotation::MarkOp>(op->getLoc(), buffer);
      mark->setAttr(multiBufferAttrName, builder.getI32IntegerAttr(slots));
      mark->setAttr(automaticAttrName, builder.getUnitAttr());
    }
  }
};

bool overwrites(Operation *op, Value buffer) {
  if (llvm::count(op->getOperands(), buffer) != 1 ||
      !(isa<hivm::ElementwiseOpInterface>(op) ||
        isa<hivm::LoadOp, hivm::CopyOp, hivm::VBrcOp, hivm::VReduceOp>(op)))
    return false;
  return !hasEffect<MemoryEffects::Read>(op, buffer);
}

/// Whether each use of `value` and of its views only reads or writes it.
bool staysPut(Value value) {
  return llvm::all_of(value.getUsers(), [](Operation *user) {
    if (isa<ViewLikeOpInterface>(user))
      return staysPut(user->getResult(0));
    return isa<annotation::MarkOp, memref::DeallocOp>(user) ||
           (touchesBuffers(user) && !isa<func::CallOp>(user));
  });
}

struct SinkAllocations : impl::SinkAllocationsBase<SinkAllocations> {
  void runOnOperation() override {
    SmallVector<Operation *> allocations;
    if (runsOnDevice(getOperation()))
      getOperation().walk([&](Operation *op) {
        if (isOnChipAllocation(op) && staysPut(op->getResult(0)))
          allocations.push_back(op);
      });
    for (Operation *allocation : allocations)
      sink(allocation);
  }

  /// Finds the use that comes before all others in its block. If it overwrites the buffer, nothing
  /// reaches it from outside that block.
  static void sink(Operation *allocation) {
    Value buffer = allocation->getResult(0);
    SmallVector<Operation *> users, attendants;
    for (Operation *user : buffer.getUsers())
      (isa<annotation::MarkOp, memref::DeallocOp>(user) ? attendants : users).push_back(user);
    auto leads = [&](Operation *first) {
      return loopBodyAround(first) != loopBodyAround(allocation) && overwrites(first, buffer) &&
             llvm::all_of(users, [&](Operation *user) {
               Operation *peer = first->getBlock()->findAncestorOpInBlock(*user);
               return peer && !peer->isBeforeInBlock(first);
             });
    };
    auto *first = llvm::find_if(users, leads);
    if (first == users.end() ||
        llvm::any_of(attendants, [](Operation *op) { return op->getNumOperands() != 1; }))
      return;
    allocation->moveBefore(*first);
    for (Operation *attendant : attendants) {
      if (isa<memref::DeallocOp>(attendant))
        attendant->erase();
      else
        attendant->moveAfter(allocation);
    }
  }
};

struct EnableMultiBuffer : impl::EnableMultiBufferBase<EnableMultiBuffer> {
  void runOnOperation() override {
    chooseSlots(getOperation(), [](Operation *) { return true; });
  }
};

} // namespace

void chooseSlots(Operation *root, function_ref<bool(Operation *)> isWanted) {
  SmallVector<hivm::PointerCastOp> rotating;
  root->walk([&](hivm::PointerCastOp pointer) {
    if (pointer.getAddrs().size() > 1 && isWanted(pointer))
      rotating.push_back(pointer);
  });
  DenseMap<std::pair<Block *, size_t>, Value> slots;
  for (hivm::PointerCastOp pointer : rotating) {
    Value address = pointer.getAddrs().front();
    if (Block *body = loopBodyAround(pointer)) {
      size_t count = pointer.getAddrs().size();
      Value &slot = slots[{body, count}];
      if (!slot)
        slot = buildSlot(body, count);
      ImplicitLocOpBuilder builder(pointer.getLoc(), pointer);
      for (size_t i = 1; i < count; ++i) {
        Value index = builder.create<arith::ConstantIntOp>(i, 64);
        Value chosen = builder.create<arith::CmpIOp>(arith::CmpIPredicate::eq, slot, index);
        address = builder.create<arith::SelectOp>(chosen, pointer.getAddrs()[i], address);
      }
    }
    pointer.getAddrsMutable().assign(address);
  }
}

void buildMemoryPipeline(OpPassManager &manager, bool multiBuffer, bool keepSlots, unsigned slots) {
  manager.addNestedPass<func::FuncOp>(createSinkAllocations());
  if (multiBuffer)
    manager.addNestedPass<func::FuncOp>(createMarkMultiBuffer({.enableAuto = true,
                                                               .onlyLocal = true,
                                                               .localLimit = SlotLimit::None,
                                                               .mixLimit = SlotLimit::None,
                                                               .localSlots = slots}));
  manager.addPass(createPlanMemory({.keepSlots = keepSlots}));
}

} // namespace foothill
