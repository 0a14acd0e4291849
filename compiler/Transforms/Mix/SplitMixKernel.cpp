#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/MemRefExt/MemRefExt.h"
#include "compiler/Support/Cores.h"
#include "compiler/Support/Halves.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/Mix/Passes.h"
#include "compiler/Transforms/Mix/Unplaced.h"
#include "compiler/Transforms/Sync/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_INFERFUNCCORETYPE
#define GEN_PASS_DEF_SPLITMIXKERNEL
#include "compiler/Transforms/Mix/Passes.h.inc"

namespace {
using hivm::TFuncCoreType;
using hivm::TFuncCoreTypeAttr;

std::optional<TFuncCoreType> coreTypeOf(Operation *function) {
  auto marked = function->getAttrOfType<TFuncCoreTypeAttr>(TFuncCoreTypeAttr::name);
  return marked ? std::optional(marked.getFuncCoreType()) : std::nullopt;
}

void setCoreType(Operation *function, TFuncCoreType type) {
  function->setAttr(TFuncCoreTypeAttr::name, TFuncCoreTypeAttr::get(function->getContext(), type));
}

TFuncCoreType inferCoreType(func::FuncOp function) {
  if (function->hasAttr(hivm::TPartOfMixAttr::name) || halfOf(function.getName()))
    return coreTypeOf(function).value_or(
        halfOf(function.getName()) == CoreKind::Cube ? TFuncCoreType::AIC : TFuncCoreType::AIV);
  if (isMixed(function) || isMixedByKind(function))
    return TFuncCoreType::MIX;
  auto has = [&](CoreKind core) {
    return contains(function, [&](Operation *op) { return coreOfWork(op) == core; });
  };
  bool staysOnCube = coreTypeOf(function) == TFuncCoreType::AIC && !has(CoreKind::Vector);
  return has(CoreKind::Cube) || staysOnCube ? TFuncCoreType::AIC : TFuncCoreType::AIV;
}

struct InferFuncCoreType : impl::InferFuncCoreTypeBase<InferFuncCoreType> {
  void runOnOperation() override {
    bool hasCube = false;
    bool hasVector = false;
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function.isExternal() || hacc::isHost(function))
        continue;
      TFuncCoreType type = inferCoreType(function);
      setCoreType(function, type);
      hasCube |= type != TFuncCoreType::AIV;
      hasVector |= type != TFuncCoreType::AIC;
    }
    using hivm::TModuleCoreType;
    TModuleCoreType type = !hasCube    ? TModuleCoreType::AIV
                           : hasVector ? TModuleCoreType::MIX
                                       : TModuleCoreType::AIC;
    getOperation()->setAttr(hivm::TModuleCoreTypeAttr::name,
                            hivm::TModuleCoreTypeAttr::get(&getContext(), type));
  }
};

/// Erases the work of the other core. Placeholders stand for its results until they prove unneeded.
LogicalResult keepOnly(func::FuncOp half, CoreKind core) {
  SmallVector<Operation *> foreign;
  half.walk([&](Operation *op) {
    if (coreOfWork(op).value_or(core) != core)
      foreign.push_back(op);
  });
  handOverTensors(half, foreign);
  for (Operation *op : foreign) {
    if (op->getNumResults() > 0)
      op->replaceAllUsesWith(OpBuilder(op).create<UnrealizedConversionCastOp>(
          op->getLoc(), op->getResultTypes(), ValueRange()));
    op->erase();
  }
  // A hint would keep alive a scalar load that only the other core has been synchronised for.
  half.walk([](annotation::MarkOp mark) {
    if (!isa<ShapedType>(mark.getSrc().getType()) || !mark.getValues().empty())
      mark.erase();
  });
  dropDeadCode(half);
  return failure(contains(half, [&](Operation *op) {
    if (!isa<UnrealizedConversionCastOp>(op) || op->getNumOperands() != 0)
      return false;
    emitError(op->getLoc(), "the ")
        << StringRef(nameOf(core)) << " core needs this value, but it is in another core's memory";
    return true;
  }));
}

void spellAtomicMode(hivm::FixpipeOp fixpipe) {
  auto kind = dyn_cast_if_present<hivm::AtomicKindAttr>(fixpipe->removeAttr(atomicAttrName));
  if (!kind)
    return;
  ImplicitLocOpBuilder b(fixpipe.getLoc(), fixpipe);
  auto type = TypeAttr::get(getElementTypeOrSelf(fixpipe.getDst()));
  b.create<hivm::SetAtomicOp>(kind, type);
  b.setInsertionPointAfter(fixpipe);
  b.create<hivm::SetAtomicOp>(b.getAttr<hivm::AtomicKindAttr>(hivm::AtomicKind::NONE), type);
}

struct SplitMixKernel : impl::SplitMixKernelBase<SplitMixKernel> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
      if (function.isExternal() || coreTypeOf(function) != TFuncCoreType::MIX)
        continue;
      if (failed(addHalf(function, CoreKind::Cube)) || failed(addHalf(function, CoreKind::Vector)))
        return signalPassFailure();
      if (function.symbolKnownUseEmpty(module)) {
        function.erase();
        continue;
      }
      function.eraseBody();
      function.setPrivate();
    }
    module.walk(spellAtomicMode);
  }

  LogicalResult addHalf(func::FuncOp function, CoreKind core) {
    bool isCube = core == CoreKind::Cube;
    std::string name = halfName(function.getName(), core);
    if (getOperation().lookupSymbol(name))
      return emitError(function.getLoc(), "cannot split this kernel: @") << name << " exists";
    auto half = cast<func::FuncOp>(OpBuilder(function).clone(*function));
    half.setName(name);
    setCoreType(half, isCube ? TFuncCoreType::AIC : TFuncCoreType::AIV);
    half->setAttr(hivm::TPartOfMixAttr::name, UnitAttr::get(&getContext()));
    return keepOnly(half, core);
  }
};

} // namespace

void buildMixPipeline(OpPassManager &passes) {
  passes.addPass(createInferFuncCoreType());
  passes.addNestedPass<func::FuncOp>(createBindWorkspaceArg());
  passes.addNestedPass<func::FuncOp>(createInjectBlockSync());
  passes.addPass(createInsertInferTaskTypeFunc());
  passes.addPass(createInsertInferWorkspaceSizeFunc());
  passes.addPass(createInsertInferLockFuncs());
  passes.addPass(createSplitMixKernel());
}

} // namespace foothill
