#include "compiler/Support/IR.h"
#include "compiler/Support/Shaped.h"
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

bool anyTensor(TypeRange types) { return llvm::any_of(types, llvm::IsaPred<TensorType>); }

bool hasTensors(func::FuncOp function) {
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

/// Lets the op that makes a carried tensor's next value write over its last one.
void updateInPlace(scf::ForOp loop) {
  for (auto [value, old] : llvm::zip(loop.getYieldedValues(), loop.getRegionIterArgs())) {
    auto producer = value.getDefiningOp<DestinationStyleOpInterface>();
    if (!producer || producer->getParentOp() != loop ||
        !cast<ShapedType>(old.getType()).hasStaticShape())
      continue;
    OpOperand *destination = producer.getTiedOpOperand(cast<OpResult>(value));
    if (destination->get().getDefiningOp<tensor::EmptyOp>())
      destination->set(old);
  }
}

using Buffers = DenseSet<Value>;

Buffers carriedBuffers(func::FuncOp function) {
  Buffers buffers;
  function.walk([&](scf::YieldOp yield) {
    for (Value value : yield.getOperands())
      if (isa<MemRefType>(value.getType()))
        buffers.insert(stripViews(value));
  });
  return buffers;
}

/// An allocation in a loop has one address, so it cannot hand a tensor on to the next iteration.
/// Such a tensor is copied to the buffer that the loop began with, which is the loop's to write.
void carryInOneBuffer(LoopLikeOpInterface loop, const Buffers &carriedByHand) {
  if (!isa<scf::ForOp, scf::WhileOp>(*loop))
    return;
  for (auto [next, first] : llvm::zip(*loop.getYieldedValuesMutable(), loop.getInits())) {
    auto type = dyn_cast<MemRefType>(first.getType());
    if (!type || !type.hasStaticShape())
      continue;
    Value buffer = stripViews(next.get());
    Operation *maker = buffer.getDefiningOp();
    if (!maker || !loop->isProperAncestor(maker) || carriedByHand.contains(buffer))
      continue;
    OpBuilder(next.getOwner()).create<memref::CopyOp>(buffer.getLoc(), next.get(), first);
    next.set(first);
  }
}

bool isArgument(Value value) {
  return isa<BlockArgument>(value) && isa<func::FuncOp>(value.getParentBlock()->getParentOp());
}

/// Whether an op is sure to leave alone a copy's source, and not to look at its target.
bool isIndependentOf(memref::CopyOp copy, Operation *op) {
  if (isMemoryEffectFree(op) || isa<memref::AllocOp>(op))
    return true;
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!isa<DestinationStyleOpInterface, memref::CopyOp>(op) ||
      (generic && !llvm::all_of(*generic.getBody(),
                                [](Operation &inner) { return isMemoryEffectFree(&inner); })))
    return false;
  return llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
    if (!isa<MemRefType>(operand.get().getType()))
      return true;
    Value buffer = stripViews(operand.get());
    if (buffer.getDefiningOp<memref::AllocOp>())
      return buffer != stripViews(copy.getTarget());
    return isArgument(buffer) && !hasEffect<MemoryEffects::Write>(op, operand.get());
  });
}

/// Front ends put all loads first. Each is moved down to where its data is needed, so that its
/// buffer can be one that is free by then. It is still issued ahead of time: pipes do not wait for
/// each other.
void sinkLoads(func::FuncOp function) {
  SmallVector<memref::CopyOp> loads;
  function.walk([&](memref::CopyOp copy) {
    if (isArgument(stripViews(copy.getSource())) &&
        stripViews(copy.getTarget()).getDefiningOp<memref::AllocOp>())
      loads.push_back(copy);
  });
  for (memref::CopyOp load : llvm::reverse(loads)) {
    Operation *next = load->getNextNode();
    while (next->getNextNode() && isIndependentOf(load, next))
      next = next->getNextNode();
    // Loads that are needed by the same op keep their order.
    while (next->getPrevNode() != load && isa<memref::CopyOp>(next->getPrevNode()))
      next = next->getPrevNode();
    load->moveBefore(next);
  }
}

void prepare(func::FuncOp function) {
  function.walk(updateInPlace);
  function.walk([](bufferization::ToTensorOp tensor) { tensor.setRestrict(true); });
  // Ops that share an empty tensor would share a buffer, from where it is made.
  SmallVector<tensor::EmptyOp> empties = opsIn<tensor::EmptyOp>(function);
  for (tensor::EmptyOp empty : empties) {
    for (OpOperand &use : llvm::make_early_inc_range(empty->getUses()))
      use.set(OpBuilder(use.getOwner()).clone(*empty)->getResult(0));
    empty.erase();
  }
}

struct Bufferize : impl::BufferizeBase<Bufferize> {
  void runOnOperation() override {
    getOperation()->walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
      if (!function.isExternal() && hasTensors(function))
        bufferize(function);
      return WalkResult::skip();
    });
  }

  void bufferize(func::FuncOp function) {
    OpPassManager cleanUp(func::FuncOp::getOperationName());
    cleanUp.addPass(createCanonicalizerPass());
    bufferizeArguments(function);
    if (failed(runPipeline(cleanUp, function)))
      return signalPassFailure();
    prepare(function);
    Buffers carriedByHand = carriedBuffers(function);

    bufferization::OneShotBufferizationOptions options;
    options.allowReturnAllocsFromLoops = true;
    options.allowUnknownOps = true;
    options.bufferAlignment = 0;
    if (failed(bufferization::runOneShotBufferize(function, options)))
      return signalPassFailure();
    bufferizeResults(function);
    // Loops that already keep a tensor in one buffer lose their arguments here.
    if (failed(runPipeline(cleanUp, function)))
      return signalPassFailure();
    function.walk([&](LoopLikeOpInterface loop) { carryInOneBuffer(loop, carriedByHand); });
    if (failed(runPipeline(cleanUp, function)))
      return signalPassFailure();
    sinkLoads(function);
    function.walk([&](Operation *op) {
      if (isa<bufferization::ToTensorOp, tensor::EmptyOp>(op) ||
          !(anyTensor(op->getOperandTypes()) || anyTensor(op->getResultTypes())))
        return WalkResult::advance();
      op->emitOpError("is not supported on tensors in a tile kernel");
      signalPassFailure();
      return WalkResult::interrupt();
    });
  }
};

} // namespace
} // namespace foothill
