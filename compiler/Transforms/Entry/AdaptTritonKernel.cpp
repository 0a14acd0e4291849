#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/VectorCalls.h"
#include "compiler/Transforms/Entry/Builtins.h"
#include "compiler/Transforms/Entry/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_ADAPTTRITONKERNEL
#include "compiler/Transforms/Entry/Passes.h.inc"

namespace {

using hacc::KernelArgType;

constexpr unsigned gridAxes = 3;
constexpr StringLiteral gridAttrName = "foothill.grid";
constexpr std::pair<StringLiteral, KernelArgType> positionAttributes[] = {
    {"SyncBlockLockArgIdx", KernelArgType::kSyncBlockLock},
    {"WorkspaceArgIdx", KernelArgType::kWorkspace}};

void markRoles(func::FuncOp kernel) {
  // TileLang counts as if the FFTS address in front were not there.
  unsigned skipped = kernel.getNumArguments() != 0 &&
                     hacc::argumentRole(kernel, 0) == KernelArgType::kFFTSBaseAddr;
  for (auto [name, role] : positionAttributes) {
    auto position = kernel->getAttrOfType<IntegerAttr>(name);
    if (!position || position.getValue().isNegative() || hacc::findArgument(kernel, role))
      continue;
    uint64_t index = position.getValue().getZExtValue() + skipped;
    // A function that was cut out of a kernel keeps the attributes but not the arguments.
    if (index < kernel.getNumArguments() && isa<MemRefType>(kernel.getArgumentTypes()[index]))
      hacc::setArgumentRole(kernel, index, role);
  }
}

bool takesProgramIds(func::FuncOp kernel) {
  unsigned count = kernel.getNumArguments();
  auto isPresent = [&](auto attribute) { return kernel->hasAttr(attribute.first); };
  // A compiler has been here before if it left one of these marks.
  return (kernel->hasAttr("global_kernel") || llvm::any_of(positionAttributes, isPresent)) &&
         count >= 2 * gridAxes && !kernel->hasAttr("func_dyn_memref_args") &&
         !kernel.getArgAttr(count - 1, gridAttrName) &&
         llvm::all_of(kernel.getArgumentTypes().take_back(2 * gridAxes),
                      [](Type type) { return type.isSignlessInteger(32); });
}

void decodeProgramIds(func::FuncOp kernel) {
  auto builder = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &kernel.front());
  unsigned firstId = kernel.getNumArguments() - gridAxes, firstSize = firstId - gridAxes;
  auto isUsed = [](BlockArgument id) { return !id.use_empty(); };
  if (llvm::any_of(kernel.getArguments().drop_front(firstId), isUsed)) {
    Value rest = builder.create<arith::TruncIOp>(
        builder.getI32Type(), builder.create<hivm::GetBlockIdxOp>(builder.getI64Type()));
    for (unsigned step = 0; step < gridAxes; ++step) {
      unsigned axis = targetOf(kernel).registerBased ? step : gridAxes - 1 - step;
      Value size = kernel.getArgument(firstSize + axis), id = rest;
      if (step + 1 < gridAxes) {
        id = builder.create<arith::RemSIOp>(rest, size);
        rest = builder.create<arith::DivSIOp>(rest, size);
      }
      kernel.getArgument(firstId + axis).replaceAllUsesWith(id);
    }
  }
  for (unsigned axis = 0; axis < gridAxes; ++axis) {
    kernel.eraseArgument(firstId);
    kernel.setArgAttr(firstSize + axis, gridAttrName, builder.getI32IntegerAttr(int32_t(axis)));
  }
}

struct AdaptTritonKernel : impl::AdaptTritonKernelBase<AdaptTritonKernel> {
  void runOnOperation() override {
    if (failed(convertTritonBuiltins(getOperation())))
      return signalPassFailure();
    for (auto kernel : getOperation().getOps<func::FuncOp>()) {
      if (kernel.isExternal() ||
          (!hacc::isEntry(kernel) &&
           (hacc::isHost(kernel) || hacc::hostFuncType(kernel) || hivm::isVectorFunction(kernel))))
        continue;
      markRoles(kernel);
      if (takesProgramIds(kernel))
        decodeProgramIds(kernel);
      if (hacc::isEntry(kernel))
        hacc::setEntry(kernel);
      hacc::setKind(kernel, hacc::HACCFuncType::DEVICE);
    }
  }
};

} // namespace
} // namespace foothill
