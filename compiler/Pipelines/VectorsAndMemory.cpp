#include "compiler/Pipelines/VectorsAndMemory.h"

#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Transforms/Memory/Buffers.h"
#include "compiler/Transforms/Memory/Passes.h"
#include "compiler/Transforms/VF/Passes.h"

using namespace mlir;

namespace foothill {
namespace {

struct Attempt {
  VfEffort effort;
  bool fuses;
  bool needsFusion; ///< Without it, this would repeat the first attempt.
  StringLiteral preface;
};

/// The search over tiles saw the guesses fit, so for a graph those are the last that are needed.
constexpr Attempt attempts[] = {
    {VfEffort::Full, true, false, ""},
    {VfEffort::Guess, true, false, "loops are first guesses, as the fastest would overflow UB\n"},
    {VfEffort::Compact, true, true, "functions are short, as UB would overflow otherwise\n"},
    {VfEffort::Full, false, true, ""}};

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
  LogicalResult makeFunctions(const VfOptions &vf, VfEffort effort, raw_ostream *explain) {
    OpPassManager passes(ModuleOp::getOperationName());
    // It can tell which buffers an op overwrites, but not which a call does.
    passes.addNestedPass<func::FuncOp>(createSinkAllocations());
    buildVfPipeline(passes, vf, effort, explain);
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
      return success(succeeded(makeFunctions(options.vf, VfEffort::Guess, nullptr)) &&
                     succeeded(planMemory()));
    ModuleOp module = getOperation();
    OwningOpRef<ModuleOp> original = module.clone();
    Location loc = module.getLoc();
    if (auto kernels = llvm::make_filter_range(module.getOps<func::FuncOp>(), runsOnDevice);
        !kernels.empty())
      loc = (*kernels.begin()).getLoc();
    for (const Attempt &attempt : attempts) {
      if (attempt.needsFusion && !options.vf.fusion)
        continue;
      VfOptions vf = options.vf;
      vf.fusion &= attempt.fuses;
      std::string account;
      llvm::raw_string_ostream explain(account);
      if (failed(makeFunctions(vf, attempt.effort, options.explain ? &explain : nullptr)))
        return failure();
      if (fits()) {
        if (options.explain)
          *options.explain << attempt.preface << account;
        if (vf.fusion != options.vf.fusion)
          emitRemark(loc, "vector functions are not fused, as their buffers would overflow UB");
        return success();
      }
      module.getBodyRegion().takeBody(OwningOpRef<ModuleOp>(original->clone())->getBodyRegion());
    }
    if (failed(planMemory()))
      return failure();
    emitRemark(loc,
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
