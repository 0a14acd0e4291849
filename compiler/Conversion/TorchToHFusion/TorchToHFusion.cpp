#include "compiler/Conversion/TorchToHFusion/Call.h"
#include "compiler/Conversion/TorchToHFusion/Passes.h"
#include "compiler/Dialect/Torch/Torch.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace foothill {
#define GEN_PASS_DEF_CONVERTTORCHTOHFUSION
#include "compiler/Conversion/TorchToHFusion/Passes.h.inc"
} // namespace foothill

using namespace mlir;
using namespace foothill;
using namespace foothill::aten;

namespace {

bool isTorch(Type type) { return isa<torch::TorchDialect>(type.getDialect()); }

/// Ops that compute nothing. Their users read them, or they are only hints.
bool isPassive(StringRef name) {
  return llvm::is_contained({"torch.constant.none", "torch.constant.str", "torch.constant.device",
                             "torch.prim.ListConstruct", "torch.derefine", "torch.symbolic_int",
                             "torch.bind_symbolic_shape"},
                            name);
}

const Rules &allRules() {
  static const Rules rules = [] {
    Rules all;
    for (auto add : {addElementwiseRules, addReductionRules, addLayoutRules, addCreationRules,
                     addMatmulRules, addAttentionRules})
      add(all);
    return all;
  }();
  return rules;
}

class FunctionLowering {
public:
  LogicalResult run(func::FuncOp function) {
    FunctionType before = function.getFunctionType();
    function.setType(FunctionType::get(function.getContext(),
                                       llvm::map_to_vector(before.getInputs(), builtinType),
                                       llvm::map_to_vector(before.getResults(), builtinType)));
    if (lower(function.getBody()).failed())
      return failure();
    if (torchOps.empty() && function.getFunctionType() == before)
      return success();
    for (Operation *op : llvm::reverse(torchOps))
      op->erase();
    tidy(function);
    return success();
  }

private:
  /// Gives a value that no torch op makes its builtin type.
  LogicalResult retype(ValueRange values) {
    for (Value value : values) {
      if (!isTorch(value.getType()))
        continue;
      Type dtype = dtypeOf(value.getType());
      if (!dtype)
        return emitError(value.getLoc(),
                         "expected a number, or a tensor of known rank and type, not ")
               << value.getType();
      value.setType(builtinType(value.getType()));
      lowered[value] = {value, dtype};
    }
    return success();
  }

  LogicalResult lower(Region &region) {
    for (Block &block : region) {
      if (failed(retype(block.getArguments())))
        return failure();
      for (Operation &op : block)
        if (failed(isa_and_nonnull<torch::TorchDialect>(op.getDialect()) ? lowerTorch(&op)
                                                                         : lowerOther(&op)))
          return failure();
    }
    return success();
  }

  LogicalResult lowerOther(Operation *op) {
    for (OpOperand &operand : op->getOpOperands()) {
      if (Tensor known = lowered.lookup(operand.get()))
        operand.set(known.value);
      else if (isTorch(operand.get().getType()))
        return emitError(op->getLoc(), "only tensors and numbers can leave torch, not ")
               << operand.get().getType();
    }
    return success(
        succeeded(retype(op->getResults())) &&
        llvm::all_of(op->getRegions(), [&](Region &inner) { return succeeded(lower(inner)); }));
  }

  LogicalResult lowerTorch(Operation *op) {
    torchOps.push_back(op);
    StringRef name = op->getName().getStringRef();
    if (isPassive(name))
      return success();
    if (auto wrapped = op->getAttrOfType<StringAttr>("name"); wrapped && name == "torch.operator")
      name = wrapped;
    const Rules::Rule *rule = allRules().find(name);
    if (!rule)
      return emitError(op->getLoc(), "'") << name << "' is not supported";
    Call call(op, lowered);
    if (op->getNumResults() != rule->results)
      call.refuse("has " + Twine(rule->results) + " results");
    else if (call.matches(rule->signature))
      if (Tensor result = rule->lowering(call); result && !call.hasRefused())
        call.setResult(0, result);
    return failure(call.hasRefused());
  }

  /// Resolves extents to those of the arguments, and drops what is repeated or unused.
  static void tidy(func::FuncOp function) {
    MLIRContext *context = function.getContext();
    RewritePatternSet patterns(context);
    memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
    for (RegisteredOperationName name : context->getRegisteredOperations())
      if (llvm::is_contained({"arith", "cf"}, name.getDialectNamespace()))
        name.getCanonicalizationPatterns(patterns, context);
    FrozenRewritePatternSet frozen(std::move(patterns));
    IRRewriter rewriter(context);
    // Merging equal extents lets the checks between them fold.
    for (int round = 0; round < 2; ++round) {
      (void)applyPatternsAndFoldGreedily(function, frozen);
      DominanceInfo dominance;
      eliminateCommonSubExpressions(rewriter, dominance, function);
    }
  }

  Lowered lowered;
  SmallVector<Operation *> torchOps;
};

struct ConvertTorchToHFusion : foothill::impl::ConvertTorchToHFusionBase<ConvertTorchToHFusion> {
  void runOnOperation() override {
    if (!getContext().getLoadedDialect<torch::TorchDialect>())
      return markAllAnalysesPreserved();
    WalkResult walked = getOperation().walk<WalkOrder::PreOrder>([](func::FuncOp function) {
      return failed(FunctionLowering().run(function)) ? WalkResult::interrupt()
                                                      : WalkResult::skip();
    });
    if (walked.wasInterrupted())
      signalPassFailure();
  }
};

} // namespace

void foothill::buildTorchPipeline(OpPassManager &manager) {
  manager.addPass(createConvertTorchToHFusion());
}

std::vector<std::string> foothill::loweredTorchOps() {
  std::vector<std::string> names;
  for (StringRef name : allRules().names())
    names.push_back(name.str());
  llvm::sort(names);
  return names;
}

void foothill::registerTorchPipeline() {
  PassPipelineRegistration<>("torch-backend-to-named-op-backend-pipeline",
                             "Lowers a torch graph to named linalg and hfusion ops",
                             buildTorchPipeline);
}
