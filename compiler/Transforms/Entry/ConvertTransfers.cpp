#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Support/IR.h"
#include "compiler/Support/Shaped.h"
#include "compiler/Transforms/Entry/Passes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_CONVERTTRANSFERS
#include "compiler/Transforms/Entry/Passes.h.inc"

namespace {

using hivm::AtomicKind;

bool isDoneByDma(AtomicKind kind) {
  return llvm::is_contained({AtomicKind::NONE, AtomicKind::ADD, AtomicKind::MAX, AtomicKind::MIN},
                            kind);
}

/// Those that also convert or broadcast are left to be generalized.
void convertPlainTransfer(Operation *op) {
  Value source = op->getOperand(0), destination = op->getOperands().back();
  if (op->getNumOperands() != 2 ||
      getElementTypeOrSelf(source) != getElementTypeOrSelf(destination) ||
      failed(verifyCompatibleShape(source.getType(), destination.getType())))
    return;
  OpBuilder builder(op);
  if (isa<hfusion::LoadOp>(op))
    return replace(op,
                   builder.create<hivm::LoadOp>(op->getLoc(), source, destination)->getResults());
  auto store = builder.create<hivm::StoreOp>(op->getLoc(), source, destination);
  if (hfusion::AtomicKind kind = cast<hfusion::StoreOp>(op).getAtomicKind();
      kind != hfusion::AtomicKind::NONE)
    store.setAtomicKind(hivm::symbolizeAtomicKind(stringifyEnum(kind)));
  replace(op, store->getResults());
}

struct Atomic {
  AtomicKind kind;
  /// For a compare-and-swap the expected and the new value; for an exchange maybe also a mask.
  SmallVector<Value> sources;
  Value memory;
};

std::optional<Atomic> matchAtomic(Operation *op) {
  if (auto store = dyn_cast<hivm::StoreOp>(op); store && store.isAtomic())
    return isDoneByDma(*store.getAtomicKind())
               ? std::nullopt
               : std::optional(Atomic{*store.getAtomicKind(), {store.getSrc()}, store.getDst()});
  if (auto update = dyn_cast<hivm::AtomicRMWOp>(op))
    return Atomic{update.getAtomicKind(), {update.getSrc()}, update.getDst()};
  if (auto swap = dyn_cast<hivm::AtomicCasOp>(op))
    return Atomic{AtomicKind::CAS, swap.getSrc(), swap.getDst()};
  auto exchange = dyn_cast<hivm::AtomicXchgOp>(op);
  if (!exchange)
    return std::nullopt;
  Atomic atomic{AtomicKind::XCHG, {exchange.getSrc()}, exchange.getDst()};
  if (exchange.getMask())
    atomic.sources.push_back(exchange.getMask());
  return atomic;
}

/// `elements` holds the old value and then the sources.
Value newElement(arrays::Builder &builder, const Atomic &atomic, ValueRange elements) {
  Value old = elements[0];
  if (atomic.kind == AtomicKind::CAS) {
    Value matches = arrays::applyFunction(builder, "eq", {old, elements[1]});
    return builder.create<arith::SelectOp>(matches, elements[2], old);
  }
  if (atomic.sources.size() == 2)
    return builder.create<arith::SelectOp>(
        arrays::convert(builder, elements[2], builder.getI1Type()), elements[1], old);
  return arrays::combineAtomically(builder, stringifyAtomicKind(atomic.kind), old, elements[1],
                                   getElementTypeOrSelf(atomic.memory).isUnsignedInteger());
}

Value snapshot(arrays::Builder &builder, Value array) {
  if (!isa<MemRefType>(array.getType()))
    return array;
  Value copy =
      builder.create<memref::AllocOp>(sizesOf(builder, array), getElementTypeOrSelf(array));
  builder.create<memref::CopyOp>(array, copy);
  return builder.create<bufferization::ToTensorOp>(copy, /*restrict=*/true, /*writable=*/true);
}

/// Gives the old contents, or null.
Value loadModifyStore(arrays::Builder &builder, const Atomic &atomic) {
  SmallVector<Value> inputs{snapshot(builder, atomic.memory)};
  for (Value source : atomic.sources)
    inputs.push_back(arrays::asTensor(builder, source));
  Value empty = arrays::emptyTensor(builder, sizesOf(builder, inputs[0]),
                                    getElementTypeOrSelf(atomic.memory));
  Value updated = arrays::mapInto(builder, inputs, empty, [&](ValueRange elements) {
    Value element = newElement(builder, atomic, elements);
    return element ? arrays::Values{element} : arrays::Values{};
  });
  if (!updated)
    return {};
  builder.create<hivm::StoreOp>(updated, atomic.memory);
  return inputs[0];
}

struct ConvertTransfers : impl::ConvertTransfersBase<ConvertTransfers> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    function.walk([](Operation *op) {
      if (isa<hfusion::LoadOp, hfusion::StoreOp>(op))
        convertPlainTransfer(op);
    });
    SmallVector<std::pair<Operation *, Atomic>> locked;
    function.walk([&](Operation *op) {
      std::optional<Atomic> atomic = matchAtomic(op);
      if (!atomic)
        return;
      Value source = atomic->sources.front();
      if (!isDoneByDma(atomic->kind) || !op->use_empty() || !isa<ShapedType>(source.getType()) ||
          !isa<MemRefType>(atomic->memory.getType()))
        return locked.push_back({op, *atomic});
      OpBuilder(op)
          .create<hivm::StoreOp>(op->getLoc(), source, atomic->memory)
          .setAtomicKind(atomic->kind);
      op->erase();
    });
    if (locked.empty())
      return;
    lockFromTo(locked.front().first, locked.back().first);
    for (auto &[op, atomic] : locked)
      if (failed(decompose(op, atomic)))
        return signalPassFailure();
  }

  void lockFromTo(Operation *first, Operation *last) {
    Region &body = getOperation().getBody();
    arrays::Builder builder(first->getLoc(), body.findAncestorOpInRegion(*first));
    Value lock = builder.create<hivm::CreateSyncBlockLockOp>(
        MemRefType::get(1, builder.getI64Type()),
        hacc::findArgument(getOperation(), hacc::KernelArgType::kSyncBlockLock));
    builder.create<hivm::SyncBlockLockOp>(lock);
    builder.setInsertionPointAfter(body.findAncestorOpInRegion(*last));
    builder.create<hivm::SyncBlockUnlockOp>(last->getLoc(), lock);
  }

  static LogicalResult decompose(Operation *op, const Atomic &atomic) {
    if (!isa<MemRefType>(atomic.memory.getType()))
      return op->emitOpError("needs a memref as the destination of this kind of atomic");
    arrays::Builder builder(op->getLoc(), op);
    Value old = loadModifyStore(builder, atomic);
    if (!old)
      return op->emitOpError("is not supported on these element types");
    Value source = atomic.sources.front();
    if (isa<hivm::AtomicXchgOp>(op) && isa<MemRefType>(source.getType()))
      arrays::store(builder, old, source);
    replace(op, old);
    return success();
  }
};

} // namespace
} // namespace foothill
