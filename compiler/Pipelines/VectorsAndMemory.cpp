#include "compiler/Pipelines/VectorsAndMemory.h"

#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Transforms/Memory/Passes.h"
#include "compiler/Transforms/VF/Passes.h"

using namespace mlir;

namespace foothill {
namespace {

class VectorsAndMemory : public PassWrapper<VectorsAndMemory, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(VectorsAndMemory)

  VectorsAndMemory(CompileOptions options, bool isTrial)
      : options(std::move(options)), isTrial(isTrial) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    OpPassManager passes(ModuleOp::getOperationName());
    buildVfPipeline(passes, {});
    buildMemoryPipeline(passes, true);
    passes.getDependentDialects(registry);
  }

  void runOnOperation() override {
    if (failed(targetOf(getOperation()).registerBased ? runWithVectors() : planMemory()))
      signalPassFailure();
  }

private:
  LogicalResult makeFunctions(const VfOptions &vf, bool isThorough, raw_ostream *explain) {
    OpPassManager passes(ModuleOp::getOperationName());
    // It can tell which buffers an op overwrites, but not which a call does.
    passes.addNestedPass<func::FuncOp>(createSinkAllocations());
    buildVfPipeline(passes, vf, isThorough, explain);
    return runPipeline(passes, getOperation());
  }

  LogicalResult planMemory() {
    OpPassManager passes(ModuleOp::getOperationName());
    buildMemoryPipeline(passes, options.multiBuffer, /*keepSlots=*/false, options.slots);
    return runPipeline(passes, getOperation());
  }

  bool fits() {
    ScopedDiagnosticHandler quiet(&getContext(), [](Diagnostic &) { return success(); });
    return succeeded(planMemory());
  }

  LogicalResult runWithVectors() {
    if (isTrial)
      return success(succeeded(makeFunctions(options.vf, false, nullptr)) &&
                     succeeded(planMemory()));
    ModuleOp module = getOperation();
    OwningOpRef<ModuleOp> original = module.clone();
    VfOptions vf = options.vf;
    for (unsigned attempt = 0; attempt < 2 + options.vf.fusion; ++attempt) {
      vf.fusion &= attempt < 2;
      if (failed(makeFunctions(vf, attempt == 0, attempt == 0 ? options.explain : nullptr)))
        return failure();
      if (fits()) {
        if (attempt != 0 && options.explain)
          *options.explain << "those choices overflow UB, so the first guesses were taken\n";
        if (vf.fusion != options.vf.fusion)
          emitRemark(module.getLoc(),
                     "vector functions are not fused, as their buffers would overflow UB");
        return success();
      }
      module.getBodyRegion().takeBody(OwningOpRef<ModuleOp>(original->clone())->getBodyRegion());
    }
    if (failed(planMemory()))
      return failure();
    emitRemark(module.getLoc(),
               "vector ops stay tile ops, as the buffers of vector functions would overflow UB");
    return success();
  }

  CompileOptions options;
  bool isTrial;
};

} // namespace

std::unique_ptr<Pass> createVectorsAndMemory(const CompileOptions &options, bool isTrial) {
  return std::make_unique<VectorsAndMemory>(options, isTrial);
}

} // namespace foothill
