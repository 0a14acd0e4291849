#include "compiler/Conversion/Generalize/Passes.h"
#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Transforms/Fusion/Passes.h"
#include "compiler/Transforms/Legalize/Passes.h"
#include "compiler/Transforms/Schedule/HostLowering.h"
#include "compiler/Transforms/Schedule/Launch.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace foothill {

#define GEN_PASS_DEF_AUTOSCHEDULE
#include "compiler/Transforms/Schedule/Passes.h.inc"

namespace {

MemRefType bufferFor(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  return hivm::withSpace(MemRefType::get(type.getShape(), type.getElementType()), Space::GM);
}

/// Retypes a tensor as a dense buffer, and casts it back for its users.
void receiveAsBuffer(Value value, OpBuilder builder) {
  if (!isa<RankedTensorType>(value.getType()))
    return;
  auto cast = builder.create<UnrealizedConversionCastOp>(value.getLoc(), value.getType(), value);
  value.replaceAllUsesExcept(cast.getResult(0), cast);
  value.setType(bufferFor(value.getType()));
}

/// Makes the arguments and results of a function and of its control flow buffers.
void passBuffers(func::FuncOp function) {
  function->walk<WalkOrder::PreOrder>([](Operation *op) {
    if (isa<linalg::LinalgOp>(op))
      return WalkResult::skip();
    if (!isa<func::FuncOp, RegionBranchOpInterface>(op) && !op->hasTrait<OpTrait::IsTerminator>())
      return WalkResult::advance();
    OpBuilder builder(op);
    for (OpOperand &operand : op->getOpOperands())
      if (isa<RankedTensorType>(operand.get().getType()))
        operand.set(builder
                        .create<UnrealizedConversionCastOp>(
                            op->getLoc(), bufferFor(operand.get().getType()), operand.get())
                        .getResult(0));
    builder.setInsertionPointAfter(op);
    for (Value result : op->getResults())
      receiveAsBuffer(result, builder);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Value argument : block.getArguments())
          receiveAsBuffer(argument, OpBuilder::atBlockBegin(&block));
    return WalkResult::advance();
  });
  auto results = llvm::map_to_vector(function.getResultTypes(), [](Type type) {
    return isa<RankedTensorType>(type) ? bufferFor(type) : type;
  });
  function.setType(
      FunctionType::get(function.getContext(), function.front().getArgumentTypes(), results));
}

bool alwaysLaunches(Block &block) {
  return llvm::any_of(block, [](Operation &op) {
    auto branch = dyn_cast<scf::IfOp>(op);
    return isa<func::CallOp>(op) ||
           (branch && branch.elseBlock() && alwaysLaunches(*branch.thenBlock()) &&
            alwaysLaunches(*branch.elseBlock()));
  });
}

Target withFewerCores(Target target, unsigned blocks, func::FuncOp graph) {
  if (blocks == 0 || blocks >= target.vectorCores)
    return target;
  bool multiplies =
      graph.walk([](linalg::ContractionOpInterface) { return WalkResult::interrupt(); })
          .wasInterrupted();
  unsigned perBlock = multiplies ? target.vectorCoresPerBlock() : 1;
  target.cubeCores = multiplies ? std::min(blocks, target.cubeCores) : blocks;
  target.vectorCores = target.cubeCores * perBlock;
  return target;
}

struct AutoSchedule : impl::AutoScheduleBase<AutoSchedule> {
  explicit AutoSchedule(ScheduleOptions options) : options(std::move(options)) {
    blockDim = this->options.mostBlocks;
  }

  void runOnOperation() override {
    if (!options.price) {
      OpPassManager preparation(ModuleOp::getOperationName());
      buildGraphPreparation(preparation);
      if (failed(runPipeline(preparation, getOperation())))
        return signalPassFailure();
    }
    auto functions = llvm::to_vector(getOperation().getOps<func::FuncOp>());
    llvm::erase_if(functions, [](func::FuncOp function) { return function.isExternal(); });
    if (llvm::any_of(functions, hacc::isEntry))
      llvm::erase_if(functions, std::not_fn(hacc::isEntry));
    else if (functions.size() > 1)
      llvm::erase_if(functions, [](func::FuncOp function) { return !function.isPublic(); });
    if (functions.empty()) {
      emitError(getOperation().getLoc(), "there is no public function, and none marked hacc.entry");
      return signalPassFailure();
    }
    for (func::FuncOp entry : functions)
      scheduleEntry(entry);
  }

  void scheduleEntry(func::FuncOp entry) {
    hacc::setEntry(entry);
    // Whatever a graph keeps in memrefs lives in GM.
    AttrTypeReplacer toGlobal;
    toGlobal.addReplacement([](MemRefType type) { return hivm::withSpace(type, Space::GM); });
    toGlobal.recursivelyReplaceElementsIn(getOperation(), true, false, true);
    entry.walk([](memref::MemorySpaceCastOp op) { IRRewriter(op).replaceOp(op, op.getSource()); });

    hacc::setKind(entry, hacc::HACCFuncType::HOST);
    passBuffers(entry);
    schedule::Tuner tuner(entry.getName(), options);
    Target target = withFewerCores(targetOf(entry), blockDim, entry);
    if (failed(schedule::HostLowering(entry, target, tuner).run()))
      return signalPassFailure();

    // On a device, an entry is a task of at least one kernel, even when there is nothing to
    // compute.
    if (!alwaysLaunches(entry.front())) {
      schedule::IndexMath b(entry.getLoc(), entry.front().getTerminator());
      schedule::buildLaunch(b, tuner.nextName(), b.index(1), [] {});
    }
  }

  ScheduleOptions options;
};

} // namespace

void buildGraphPreparation(OpPassManager &passes) {
  passes.addPass(createDecomposeLayoutOps({.onChip = true}));
  passes.addPass(createGeneralize({.transfersAsCopies = true}));
  passes.addNestedPass<func::FuncOp>(createPrepareGraph());
  passes.addPass(createCSEPass());
  passes.addPass(createLegalize());
  // Each user of a narrow value has widened it.
  passes.addPass(createCSEPass());
}

std::unique_ptr<Pass> createAutoSchedule(const ScheduleOptions &options) {
  return std::make_unique<AutoSchedule>(options);
}

} // namespace foothill
