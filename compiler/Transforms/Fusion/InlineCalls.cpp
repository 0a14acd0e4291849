#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HIVM/VectorCalls.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/Fusion/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;

namespace foothill {

#define GEN_PASS_DEF_INLINECALLS
#include "compiler/Transforms/Fusion/Passes.h.inc"

namespace {

constexpr unsigned deepestCalls = 256;
constexpr uint64_t mostCopiedOps = 1'000'000;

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
    copiedOps = 0;
    SmallVector<func::FuncOp> entries;
    llvm::copy_if(getOperation().getOps<func::FuncOp>(), std::back_inserter(entries),
                  hacc::isEntry);
    for (func::FuncOp entry : entries)
      if (failed(flatten(entry, symbols, 0)))
        return signalPassFailure();
    for (auto [function, done] : finished)
      if (!hacc::isEntry(function) && !hacc::hostFuncType(function))
        function->erase();
    finished.clear();
  }

  LogicalResult flatten(func::FuncOp function, SymbolTable &symbols, unsigned depth) {
    auto [state, isNew] = finished.try_emplace(function, false);
    if (!isNew)
      return state->second ? success()
                           : function.emitOpError("calls itself, which is not supported");
    SmallVector<func::CallOp> calls = opsIn<func::CallOp>(function);
    InlineAnything interface(&getContext());
    for (func::CallOp call : calls) {
      auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
      if (callee.isExternal() || hivm::isVectorFunction(callee))
        continue;
      if (depth == deepestCalls)
        return emitError(call.getLoc()) << "calls are nested more than " << deepestCalls << " deep";
      if (failed(flatten(callee, symbols, depth + 1)))
        return failure();
      callee.walk([&](Operation *) { ++copiedOps; });
      if (copiedOps > mostCopiedOps)
        return emitError(call.getLoc())
               << "inlining the calls copies more than " << mostCopiedOps << " ops";
      bool hasRoom = callee.getBody().hasOneBlock() || call->getParentOp() == function;
      if (!hasRoom || failed(inlineCall(interface, call, callee, &callee.getBody())))
        return call.emitOpError("cannot be inlined here");
      call.erase();
    }
    finished[function] = true;
    return success();
  }

  DenseMap<Operation *, bool> finished;
  uint64_t copiedOps = 0;
};

} // namespace
} // namespace foothill
