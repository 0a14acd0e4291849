#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/InlineFreely.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::hivm;

#include "compiler/Dialect/HIVM/Dialect.cpp.inc"
#include "compiler/Dialect/HIVM/Interfaces.cpp.inc"

void HIVMDialect::initialize() {
  addAttributeKinds();
  addCoreOps();
  addSyncOps();
  addTransferOps();
  addElementwiseOps();
  addVectorOps();
  addCubeOps();
  addIrregularOps();
  addLibraryOps();
  addInterfaces<foothill::InlineFreely>();
}

SmallVector<Type> hivm::tensorTypesOf(ValueRange destinations) {
  return llvm::to_vector(
      llvm::make_filter_range(destinations.getTypes(), llvm::IsaPred<RankedTensorType>));
}

static bool isAtomicStore(Operation *op) {
  auto store = dyn_cast<StoreOp>(op);
  return store && store.isAtomic();
}

bool hivm::readsDestination(Operation *op) {
  if (auto mmad = dyn_cast<MmadL1Op>(op))
    return !matchPattern(mmad.getInitCondition(), m_One());
  if (auto mmad = dyn_cast<BatchMmadL1Op>(op))
    return !matchPattern(mmad.getInitCondition(), m_One());
  return isAtomicStore(op);
}

void hivm::detail::getDataEffects(Operation *op,
                                  SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  auto dps = cast<DestinationStyleOpInterface>(op);
  OpOperand *scratch = nullptr;
  if (auto withScratch = dyn_cast<ScratchOpInterface>(op);
      withScratch && withScratch.getTempBuffer())
    scratch = &withScratch.getTempBufferMutable()[0];
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    bool written = dps.isDpsInit(&operand) || &operand == scratch;
    if (!written || (&operand != scratch && readsDestination(op)))
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
    if (written)
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
  }
  if (isAtomicStore(op) && op->getNumResults() != 0)
    effects.emplace_back(MemoryEffects::Write::get());
}
