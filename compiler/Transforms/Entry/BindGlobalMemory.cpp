#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/MemRefExt/MemRefExt.h"
#include "compiler/Transforms/Entry/Passes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_BINDGLOBALMEMORY
#include "compiler/Transforms/Entry/Passes.h.inc"

namespace {

Value addResultArgument(func::FuncOp kernel, MemRefType type, Location loc) {
  Builder builder(kernel);
  unsigned index = kernel.getNumArguments();
  kernel.insertArgument(
      index, type,
      builder.getDictionaryAttr(builder.getNamedAttr("foothill.result", builder.getUnitAttr())),
      loc);
  return kernel.getArgument(index);
}

LogicalResult bindResult(func::FuncOp kernel, OpOperand &result) {
  Value value = result.get();
  while (auto cast = value.getDefiningOp<memref::CastOp>())
    value = cast.getSource();
  auto buffer = dyn_cast<MemRefType>(value.getType());
  if (buffer && llvm::is_contained(kernel.getArguments(), value)) {
    result.set(value);
    return success();
  }
  if (buffer ? !buffer.hasStaticShape() : !value.getType().isIntOrIndexOrFloat())
    return result.getOwner()->emitError("a tile kernel cannot return a ") << value.getType();

  MemRefType type =
      hivm::withSpace(MemRefType::get(buffer ? buffer.getShape() : ArrayRef<int64_t>(),
                                      getElementTypeOrSelf(value)),
                      Space::GM);
  Value argument = addResultArgument(kernel, type, value.getLoc());
  OpBuilder builder(result.getOwner());
  if (auto alloc = value.getDefiningOp<memref::AllocOp>(); alloc && buffer == type) {
    alloc.replaceAllUsesWith(argument);
    alloc.erase();
  } else if (buffer) {
    builder.create<memref::CopyOp>(value.getLoc(), value, argument);
  } else {
    builder.create<memref::StoreOp>(value.getLoc(), value, argument);
  }
  result.set(argument);
  return success();
}

LogicalResult bindAllocation(func::FuncOp kernel, Operation *op) {
  auto type = cast<MemRefType>(op->getResult(0).getType());
  Space space = hivm::spaceOf(type);
  if (!hivm::hasSpace(type) || (isOnChip(space) && isa<memref::AllocOp>(op)))
    return success();
  OpBuilder builder(op);
  ValueRange sizes = op->getOperands().take_front(type.getNumDynamicDims());
  if (!isOnChip(space) && !sizes.empty())
    return op->emitError("a kernel can only allocate global memory of a static size");
  op->replaceAllUsesWith(
      isOnChip(space)
          ? builder.create<memref::AllocOp>(op->getLoc(), type, sizes).getOperation()
          : builder.create<memref_ext::AllocWorkspaceOp>(
                op->getLoc(), type, hacc::findArgument(kernel, hacc::KernelArgType::kWorkspace),
                sizes, ValueRange()));
  op->erase();
  return success();
}

struct BindGlobalMemory : impl::BindGlobalMemoryBase<BindGlobalMemory> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    if (kernel.isExternal() || !hacc::isDevice(kernel))
      return;
    auto exit = dyn_cast<func::ReturnOp>(kernel.back().back());
    if (exit && hacc::isEntry(kernel)) {
      for (OpOperand &result : exit->getOpOperands())
        if (failed(bindResult(kernel, result)))
          return signalPassFailure();
      kernel.setType(
          FunctionType::get(&getContext(), kernel.getArgumentTypes(), exit.getOperandTypes()));
    }
    WalkResult walk = kernel.walk([&](Operation *op) -> WalkResult {
      return isa<memref::AllocOp, memref::AllocaOp>(op) ? bindAllocation(kernel, op) : success();
    });
    if (walk.wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
} // namespace foothill
