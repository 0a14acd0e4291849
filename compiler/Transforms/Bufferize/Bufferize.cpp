#include "compiler/Transforms/Bufferize/Passes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_BUFFERIZE
#include "compiler/Transforms/Bufferize/Passes.h.inc"

namespace {

bool hasTensors(func::FuncOp function) {
  auto anyTensor = [](TypeRange types) { return llvm::any_of(types, llvm::IsaPred<TensorType>); };
  return anyTensor(function.getArgumentTypes()) ||
         function
             .walk([&](Operation *op) -> WalkResult {
               return success(!anyTensor(op->getResultTypes()));
             })
             .wasInterrupted();
}

MemRefType denseBufferFor(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  return MemRefType::get(type.getShape(), type.getElementType());
}

void bufferizeArguments(func::FuncOp function) {
  auto builder = OpBuilder::atBlockBegin(&function.front());
  for (BlockArgument argument : function.getArguments()) {
    if (!isa<RankedTensorType>(argument.getType()))
      continue;
    argument.setType(denseBufferFor(argument.getType()));
    auto tensor = builder.create<bufferization::ToTensorOp>(argument.getLoc(), argument,
                                                            /*restrict=*/true, /*writable=*/true);
    argument.replaceAllUsesExcept(tensor, tensor);
  }
  function.setType(
      builder.getFunctionType(function.front().getArgumentTypes(), function.getResultTypes()));
}

/// Bufferization leaves a `to_tensor` in front of each returned buffer.
void bufferizeResults(func::FuncOp function) {
  function.walk([&](func::ReturnOp exit) {
    for (OpOperand &result : exit->getOpOperands())
      if (auto tensor = result.get().getDefiningOp<bufferization::ToTensorOp>())
        result.set(tensor.getMemref());
    function.setType(FunctionType::get(function.getContext(), function.getArgumentTypes(),
                                       exit.getOperandTypes()));
  });
}

/// Copies what an iteration yields into the tensor that it began with. Where the op that makes it
/// can write there, the copy folds away.
void yieldInPlace(Operation *yield, ValueRange carried) {
  OpBuilder builder(yield);
  SmallVector<OpOperand *> changed;
  for (auto [operand, old] : llvm::zip(yield->getOpOperands(), carried)) {
    auto type = dyn_cast<RankedTensorType>(old.getType());
    Value value = operand.get();
    if (!type || !type.hasStaticShape() || value == old)
      continue;
    changed.push_back(&operand);
    auto producer = value.getDefiningOp<DestinationStyleOpInterface>();
    if (llvm::is_contained(carried, value)) {
      operand.set(
          builder.create<bufferization::AllocTensorOp>(yield->getLoc(), type, ValueRange(), value));
    } else if (producer && producer->getBlock() == yield->getBlock()) {
      OpOperand *destination = producer.getTiedOpOperand(cast<OpResult>(value));
      if (destination->get().getDefiningOp<tensor::EmptyOp>())
        destination->set(old);
    }
  }
  for (OpOperand *operand : changed)
    operand->set(builder
                     .create<bufferization::MaterializeInDestinationOp>(
                         yield->getLoc(), operand->get(), carried[operand->getOperandNumber()])
                     .getResult());
}

void prepare(func::FuncOp function) {
  function.walk([](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      yieldInPlace(loop.getBody()->getTerminator(), loop.getRegionIterArgs());
    if (auto loop = dyn_cast<scf::WhileOp>(op);
        loop && llvm::equal(loop.getConditionOp().getArgs().getTypes(), loop.getInits().getTypes()))
      yieldInPlace(loop.getYieldOp(), loop.getAfterArguments());
    if (auto tensor = dyn_cast<bufferization::ToTensorOp>(op))
      tensor.setRestrict(true);
  });
  // Ops that share an empty tensor would share a buffer, from where it is made.
  function.walk([](tensor::EmptyOp empty) {
    for (OpOperand &use : llvm::make_early_inc_range(empty->getUses()))
      use.set(OpBuilder(use.getOwner()).clone(*empty)->getResult(0));
    empty.erase();
  });
}

struct Bufferize : impl::BufferizeBase<Bufferize> {
  void runOnOperation() override {
    for (auto function : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (!function.isExternal() && hasTensors(function))
        bufferize(function);
  }

  void bufferize(func::FuncOp function) {
    OpPassManager cleanUp(func::FuncOp::getOperationName());
    cleanUp.addPass(createCanonicalizerPass());
    bufferizeArguments(function);
    if (failed(runPipeline(cleanUp, function)))
      return signalPassFailure();
    prepare(function);

    bufferization::OneShotBufferizationOptions options;
    options.allowReturnAllocsFromLoops = true;
    options.allowUnknownOps = true;
    options.bufferAlignment = 0;
    if (failed(bufferization::runOneShotBufferize(function, options)))
      return signalPassFailure();
    bufferizeResults(function);
    function.walk([](memref::CopyOp copy) {
      if (copy.getSource() == copy.getTarget())
        copy.erase();
    });
    if (failed(runPipeline(cleanUp, function)))
      return signalPassFailure();
    function.walk([&](bufferization::ToMemrefOp boundary) {
      Operation *maker = boundary.getTensor().getDefiningOp();
      (maker ? maker : boundary)->emitOpError("is not supported on tensors in a tile kernel");
      signalPassFailure();
      return WalkResult::interrupt();
    });
  }
};

} // namespace
} // namespace foothill
