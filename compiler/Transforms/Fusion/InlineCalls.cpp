#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HIVM/VectorCalls.h"
#include "compiler/Transforms/Fusion/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;

namespace foothill {

#define GEN_PASS_DEF_INLINECALLS
#include "compiler/Transforms/Fusion/Passes.h.inc"

namespace {

/// Nothing that Foothill reads depends on which function it stands in.
struct InlineAnything : InlinerInterface {
  using InlinerInterface::InlinerInterface;
  bool isLegalToInline(Operation *, Operation *, bool) const override { return true; }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const override { return true; }
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const override { return true; }
};

struct InlineCalls : impl::InlineCallsBase<InlineCalls> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    SmallVector<func::FuncOp> entries;
    llvm::copy_if(getOperation().getOps<func::FuncOp>(), std::back_inserter(entries),
                  hacc::isEntry);
    for (func::FuncOp entry : entries)
      if (failed(flatten(entry, symbols)))
        return signalPassFailure();
    for (auto [function, done] : finished)
      if (!hacc::isEntry(function) && !hacc::hostFuncType(function))
        function->erase();
    finished.clear();
  }

  LogicalResult flatten(func::FuncOp function, SymbolTable &symbols) {
    auto [state, isNew] = finished.try_emplace(function, false);
    if (!isNew)
      return state->second ? success()
                           : function.emitOpError("calls itself, which is not supported");
    SmallVector<func::CallOp> calls;
    function.walk([&](func::CallOp call) { calls.push_back(call); });
    InlineAnything interface(&getContext());
    for (func::CallOp call : calls) {
      auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
      if (callee.isExternal() || hivm::isVectorFunction(callee))
        continue;
      if (failed(flatten(callee, symbols)))
        return failure();
      bool hasRoom = callee.getBody().hasOneBlock() || call->getParentOp() == function;
      if (!hasRoom || failed(inlineCall(interface, call, callee, &callee.getBody())))
        return call.emitOpError("cannot be inlined here");
      call.erase();
    }
    finished[function] = true;
    return success();
  }

  DenseMap<Operation *, bool> finished;
};

} // namespace
} // namespace foothill
