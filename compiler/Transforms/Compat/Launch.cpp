// What a kernel does at its start, and how it is launched.
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Support/Cores.h"
#include "compiler/Support/Halves.h"
#include "compiler/Transforms/Compat/Support.h"
#include "compiler/Transforms/Mix/Unplaced.h"

#include "mlir/Analysis/SliceAnalysis.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_APPENDDEVICESPEC
#define GEN_PASS_DEF_AUTOBLOCKIFY
#define GEN_PASS_DEF_INITENTRYKERNEL
#define GEN_PASS_DEF_ADDFFTSTOSYNCBLOCKSETOP
#define GEN_PASS_DEF_INSERTINITANDFINISHFORDEBUG
#define GEN_PASS_DEF_MARKDISABLELOAD
#include "compiler/Transforms/Compat/Passes.h.inc"

namespace {
using namespace compat;
using compat::Builder;

/// On a kernel, caps the blocks of its launch.
constexpr StringLiteral mostBlocksAttrName = "foothill.most_blocks";

bool isEntryKernel(func::FuncOp function) {
  return !function.isExternal() && hacc::isEntry(function) && !hacc::isHost(function);
}

struct AppendDeviceSpec : impl::AppendDeviceSpecBase<AppendDeviceSpec> {
  using Base::Base;

  void runOnOperation() override {
    MLIRContext *context = &getContext();
    getOperation()->setAttr(hacc::TargetAttr::name,
                            hacc::TargetAttr::get(context, StringAttr::get(context, target)));
    if (!findTarget(getOperation()))
      signalPassFailure();
  }
};

/// The number of blocks in the grid, or null.
Value logicalBlocksOf(func::FuncOp kernel) {
  for (auto mark : kernel.front().getOps<annotation::MarkOp>())
    if (mark->hasAttr("logical_block_num") && mark.getSrc().getType().isSignlessInteger())
      return mark.getSrc();
  auto b = Builder::atBlockBegin(kernel.getLoc(), &kernel.front());
  Value product;
  for (BlockArgument size : kernel.getArguments())
    if (kernel.getArgAttr(size.getArgNumber(), "foothill.grid"))
      product = product ? b.create<arith::MulIOp>(product, size) : Value(size);
  return product;
}

/// Whether an op needs every block of the grid to be running, or hides a use of the block index.
bool tiesBlocksToCores(Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op)) {
    Operation *callee = SymbolTable::lookupNearestSymbolFrom(op, call.getCalleeAttr());
    return callee &&
           contains(callee, llvm::IsaPred<hivm::GetBlockIdxOp, hivm::GetBlockNumOp, func::CallOp>);
  }
  if (auto flag = dyn_cast<hivm::SyncBlockSetOp>(op))
    return flag.getTsyncInstrMode() == hivm::SyncBlockInstrMode::INTER_BLOCK_SYNCHRONIZATION;
  auto forall = dyn_cast<scf::ForallOp>(op);
  return isa<hivm::SyncBlockOp, hivm::SyncBlockLockOp>(op) || (forall && forall.getMapping());
}

void loopOverBlocks(func::FuncOp kernel, Value logicalBlocks) {
  SetVector<Operation *> outside;
  BackwardSliceOptions options;
  options.inclusive = options.omitBlockArguments = true;
  if (Operation *maker = logicalBlocks.getDefiningOp())
    getBackwardSlice(maker, &outside, options);
  auto body = llvm::to_vector(llvm::make_pointer_range(kernel.front().without_terminator()));

  Builder b(kernel.getLoc(), kernel.front().getTerminator());
  Value count = convertScalarToDtype(b, b.getLoc(), logicalBlocks, b.getI64Type(), false);
  Value first = b.create<hivm::GetBlockIdxOp>();
  auto loop = b.create<scf::ForOp>(first, count, b.create<hivm::GetBlockNumOp>());
  loop->setAttr("autoblockify.subloop", b.getUnitAttr());
  for (Operation *op : body)
    if (!outside.contains(op) && !op->hasAttr("logical_block_num"))
      op->moveBefore(loop.getBody()->getTerminator());
  loop.walk([&](hivm::GetBlockIdxOp op) { replace(op, loop.getInductionVar()); });
  loop.walk([&](hivm::GetBlockNumOp op) { replace(op, count); });

  const Target &target = targetOf(kernel);
  bool usesCube = kernel->hasAttr(hivm::TPartOfMixAttr::name) ||
                  contains(kernel, [](Operation *op) { return coreOfWork(op) == CoreKind::Cube; });
  kernel->setAttr(mostBlocksAttrName,
                  b.getI64IntegerAttr(usesCube ? target.cubeCores : target.vectorCores));
}

struct AutoBlockify : impl::AutoBlockifyBase<AutoBlockify> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    if (!isEntryKernel(kernel) || kernel->hasAttr(mostBlocksAttrName))
      return;
    StringRef obstacle;
    Value logicalBlocks;
    if (contains(kernel, tiesBlocksToCores))
      obstacle = "its blocks depend on each other";
    else if (!kernel.getBody().hasOneBlock() || kernel.getNumResults() != 0)
      obstacle = "it has results or unstructured branches";
    else if (logicalBlocks = logicalBlocksOf(kernel); !logicalBlocks)
      obstacle = "the size of its grid is not known";
    if (logicalBlocks)
      loopOverBlocks(kernel, logicalBlocks);
    else
      emitWarning(kernel.getLoc(), "this kernel gets no loop over blocks, as ") << obstacle;
  }
};

struct InitEntryKernel : impl::InitEntryKernelBase<InitEntryKernel> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    if (isEntryKernel(kernel) && !isa<hivm::SetMaskNormOp>(kernel.front().front()))
      Builder::atBlockBegin(kernel.getLoc(), &kernel.front()).create<hivm::SetMaskNormOp>();
  }
};

struct AddFFTSToSyncBlockSetOp : impl::AddFFTSToSyncBlockSetOpBase<AddFFTSToSyncBlockSetOp> {
  void runOnOperation() override {
    for (auto set : opsIn<hivm::SyncBlockSetOp>(getOperation())) {
      if (set.getFftsBaseAddr())
        continue;
      Value address = hacc::findArgument(getOperation(), hacc::KernelArgType::kFFTSBaseAddr);
      if (ValueRange all = getOperation().getArguments();
          !address && !all.empty() && all[0].getType().isSignlessInteger(64))
        address = all[0];
      if (!address) {
        set.emitOpError("is in a function that has no argument of the role ffts_base_address, "
                        "and whose first is no i64");
        return signalPassFailure();
      }
      set.getFftsBaseAddrMutable().assign(address);
    }
  }
};

struct InsertInitAndFinishForDebug
    : impl::InsertInitAndFinishForDebugBase<InsertInitAndFinishForDebug> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    SmallVector<hivm::DebugOp> prints = opsIn<hivm::DebugOp>(function);
    if (!prints.empty() && !contains(function, llvm::IsaPred<hivm::InitDebugOp>))
      Builder::atBlockBegin(function.getLoc(), &function.front()).create<hivm::InitDebugOp>();
    for (hivm::DebugOp print : prints)
      if (!isa<hivm::FinishDebugOp>(print->getNextNode()))
        Builder(print.getLoc(), print->getNextNode()).create<hivm::FinishDebugOp>();
  }
};

bool mayWriteArgument(func::FuncOp function, unsigned index) {
  if (!function || function.isExternal() || index >= function.getNumArguments())
    return false;
  std::optional<SmallVector<OpOperand *>> accesses = accessesOf(function.getArgument(index));
  return !accesses || llvm::any_of(*accesses, mayWrite);
}

func::FuncOp otherHalfOf(func::FuncOp half) {
  std::optional<CoreKind> core = halfOf(half.getName());
  if (!core)
    return nullptr;
  return half->getParentOfType<ModuleOp>().lookupSymbol<func::FuncOp>(halfName(
      kernelName(half.getName()), core == CoreKind::Cube ? CoreKind::Vector : CoreKind::Cube));
}

struct MarkDisableLoad : impl::MarkDisableLoadBase<MarkDisableLoad> {
  void runOnOperation() override {
    getOperation().walk([](memref::LoadOp load) {
      auto argument = dyn_cast<BlockArgument>(stripViews(load.getMemRef()));
      auto function = load->getParentOfType<func::FuncOp>();
      if (!argument || !function || argument.getOwner() != &function.front() ||
          hacc::isHost(function) || isOnChip(hivm::spaceOf(argument.getType())))
        return;
      if (mayWriteArgument(function, argument.getArgNumber()) ||
          mayWriteArgument(otherHalfOf(function), argument.getArgNumber()))
        load->setAttr("disableDCache", OpBuilder(load).getI32IntegerAttr(0));
    });
  }
};

} // namespace
} // namespace foothill
