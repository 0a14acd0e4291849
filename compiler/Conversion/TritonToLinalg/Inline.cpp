#include "compiler/Conversion/TritonToLinalg/Passes.h"
#include "compiler/Dialect/Triton/Triton.h"
#include "compiler/Support/IR.h"

#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Transforms/Passes.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_INLINETRITON
#include "compiler/Conversion/TritonToLinalg/Passes.h.inc"

namespace {

constexpr unsigned gridAxes = 3, deepestCall = 64;
constexpr int64_t mostInlinedOps = 1'000'000;

FailureOr<func::FuncOp> structure(tt::FuncOp source) {
  IRRewriter rewriter(source);
  auto function =
      rewriter.create<func::FuncOp>(source.getLoc(), source.getName(), source.getFunctionType());
  function.setVisibility(source.isExternal() ? SymbolTable::Visibility::Private
                                             : source.getVisibility());
  function.getBody().takeBody(source.getBody());
  source.erase();
  function.walk([&](tt::ReturnOp exit) {
    rewriter.setInsertionPoint(exit);
    rewriter.replaceOpWithNewOp<func::ReturnOp>(exit, exit.getValues());
  });
  (void)eraseUnreachableBlocks(rewriter, function.getBody());
  if (function.isExternal() || function.getBody().hasOneBlock())
    return function;
  ControlFlowToSCFTransformation transformation;
  DominanceInfo dominance(function);
  if (failed(verify(function)) ||
      failed(transformCFGToSCF(function.getBody(), transformation, dominance)))
    return failure();
  return function;
}

class Inliner {
public:
  explicit Inliner(ModuleOp module) : symbols(module) {}

  LogicalResult inlineBelow(Operation *root, unsigned depth = 0) {
    SmallVector<tt::CallOp> calls = opsIn<tt::CallOp>(root);
    return success(llvm::all_of(calls, [&](auto call) { return succeeded(expand(call, depth)); }));
  }

private:
  LogicalResult expand(tt::CallOp call, unsigned depth) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (!callee || !callee.getBody().hasOneBlock() ||
        callee.getArgumentTypes() != call.getOperandTypes() ||
        callee.front().back().getOperandTypes() != call.getResultTypes())
      return call.emitError("there is no function @") << call.getCallee() << " of this type";
    if (depth == deepestCall || callee->isAncestor(call) || inlined > mostInlinedOps)
      return call.emitError("calls are recursive, or too many to inline");
    if (failed(inlineBelow(callee, depth + 1)))
      return failure();
    OpBuilder builder(call);
    IRMapping mapping;
    mapping.map(callee.getArguments(), call.getInputs());
    for (Operation &op : callee.front().without_terminator()) {
      Operation *copy = builder.clone(op, mapping);
      // A finding in one of Triton's own helpers is of use only at the user's line.
      if (isLibrary(callee))
        copy->walk([&](Operation *inner) { inner->setLoc(call.getLoc()); });
      ++inlined;
    }
    for (auto [result, value] : llvm::zip(call.getResults(), callee.front().back().getOperands()))
      result.replaceAllUsesWith(mapping.lookupOrDefault(value));
    call.erase();
    return success();
  }

  static bool isLibrary(func::FuncOp function) {
    return function.getName().starts_with("triton.") || function.getName().starts_with("foothill.");
  }

  SymbolTable symbols;
  int64_t inlined = 0;
};

void addGridArguments(func::FuncOp kernel) {
  Builder builder(kernel);
  unsigned first = kernel.getNumArguments();
  for (unsigned index = 0; index < 2 * gridAxes; ++index)
    kernel.insertArgument(first + index, builder.getI32Type(), {}, kernel.getLoc());
  kernel->setAttr("global_kernel", builder.getStringAttr("local"));
  auto replace = [&](Operation *op, unsigned index) {
    op->getResult(0).replaceAllUsesWith(kernel.getArgument(first + index));
    op->erase();
  };
  kernel.walk([&](Operation *op) {
    if (auto count = dyn_cast<tt::ProgramCountOp>(op))
      replace(op, unsigned(count.getAxis()));
    else if (auto id = dyn_cast<tt::ProgramIdOp>(op))
      replace(op, gridAxes + unsigned(id.getAxis()));
    else if (op->getName().getStringRef() == "llvm.intr.assume")
      op->erase();
  });
}

struct InlineTriton : impl::InlineTritonBase<InlineTriton> {
  void runOnOperation() override {
    SmallVector<func::FuncOp> functions;
    for (tt::FuncOp source : llvm::to_vector(getOperation().getOps<tt::FuncOp>())) {
      FailureOr<func::FuncOp> function = structure(source);
      if (failed(function))
        return signalPassFailure();
      functions.push_back(*function);
    }
    Inliner inliner(getOperation());
    for (func::FuncOp function : functions)
      if (function.isPublic() && failed(inliner.inlineBelow(function)))
        return signalPassFailure();
    for (func::FuncOp function : functions)
      if (function.isPublic())
        addGridArguments(function);
      else
        function.erase();
  }
};

} // namespace

void buildTritonPipeline(OpPassManager &passes) {
  passes.addPass(createInlineTriton());
  OpPassManager &kernels = passes.nest<func::FuncOp>();
  auto tidy = [&] {
    kernels.addPass(createCanonicalizerPass());
    kernels.addPass(createCSEPass());
  };
  tidy();
  kernels.addPass(createTritonPointersToOffsets());
  tidy();
  kernels.addPass(createTritonHoistUniform());
  tidy();
  kernels.addPass(createTritonToLinalg());
  tidy();
}

LogicalResult lowerTriton(ModuleOp module) {
  if (module.getOps<tt::FuncOp>().empty())
    return success();
  PassManager passes(module.getContext());
  buildTritonPipeline(passes);
  return passes.run(module);
}

} // namespace foothill
