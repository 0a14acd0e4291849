#include "compiler/Pipelines/Compile.h"

#include "compiler/Conversion/TorchToHFusion/Passes.h"
#include "compiler/Cost/SimulatedCycles.h"
#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/RareOps.h"
#include "compiler/Pipelines/TilePipeline.h"
#include "compiler/Pipelines/VectorsAndMemory.h"
#include "compiler/Support/Cores.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/Fusion/Passes.h"
#include "compiler/Transforms/Memory/Passes.h"
#include "compiler/Transforms/Mix/Passes.h"
#include "compiler/Transforms/Schedule/Passes.h"
#include "compiler/Transforms/Sync/Passes.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace foothill {
namespace {

/// Verifying once at the end costs far less than after each pass, and still keeps bad IR from Emit.
LogicalResult runPasses(ModuleOp module, function_ref<void(PassManager &)> build) {
  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  build(passes);
  return success(succeeded(passes.run(module)) && succeeded(verify(module)));
}

func::FuncOp entryOf(ModuleOp module) {
  return *llvm::find_if(module.getOps<func::FuncOp>(), hacc::isEntry);
}

/// Whether the entry is a host function that launches tiled kernels, as the scheduler leaves it.
bool isScheduled(ModuleOp module) {
  auto isKernel = [](func::FuncOp function) {
    return hacc::isDevice(function) && !function.isExternal() && isTileKernel(function) &&
           llvm::none_of(function.getArgumentTypes(), llvm::IsaPred<TensorType>);
  };
  return hacc::isHost(entryOf(module)) && llvm::any_of(module.getOps<func::FuncOp>(), isKernel);
}

bool multipliesTensors(ModuleOp module) {
  return contains(module, [](Operation *op) {
    return isa<linalg::ContractionOpInterface, hivm::MmadL1Op, hivm::BatchMmadL1Op,
               hivm::MmadMxL1Op, hfusion::MatMulMxOp>(op) &&
           llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>);
  });
}

/// If the change fails, the module is as it was and nothing has been reported.
LogicalResult attempt(ModuleOp module, function_ref<LogicalResult()> change) {
  OwningOpRef<ModuleOp> before = module.clone();
  std::vector<Diagnostic> held;
  std::optional<ScopedDiagnosticHandler> holder(
      std::in_place, module.getContext(),
      [&](Diagnostic &diagnostic) { held.push_back(std::move(diagnostic)); });
  LogicalResult result = change();
  holder.reset();
  if (failed(result)) {
    module.getBodyRegion().takeBody(before->getBodyRegion());
    module->setAttrs((*before)->getAttrDictionary());
    return failure();
  }
  for (Diagnostic &diagnostic : held)
    module.getContext()->getDiagEngine().emit(std::move(diagnostic));
  return success();
}

/// From DEVICE code on buffers to final HIVM.
void buildDevicePipeline(OpPassManager &passes, const CompileOptions &options, bool isTrial) {
  buildBufferLoweringPipeline(passes);
  passes.addPass(createVectorsAndMemory(options, isTrial));
  buildMixPipeline(passes);
  buildSyncPipeline(passes);
}

void buildGraphPipeline(OpPassManager &passes, const Target &target,
                        const CompileOptions &options) {
  buildGraphPreparation(passes);
  auto price = [&](ModuleOp kernels, bool simulate) -> FailureOr<std::vector<uint64_t>> {
    if (failed(runPasses(kernels, [&](OpPassManager &rest) {
          rest.addPass(createCSEPass());
          buildDevicePipeline(rest, options, /*isTrial=*/true);
        })))
      return failure();
    return simulate ? simulatedCycles(kernels, target) : std::vector<uint64_t>();
  };
  passes.addPass(createAutoSchedule({.price = price,
                                     .multiBuffer = options.multiBuffer,
                                     .mostBlocks = options.mostBlocks,
                                     .explain = options.explain,
                                     .choices = options.choices}));
  passes.addPass(createCSEPass());
  passes.addNestedPass<func::FuncOp>(createPlanWorkspace());
}

} // namespace

LogicalResult lowerModule(ModuleOp module, const Target &target, const CompileOptions &options) {
  // The modules in which candidates are tried name no target of their own.
  setTarget(module.getContext(), Target(target));
  const Target &chip = targetOf(module);
  bool scheduled = isScheduled(module);
  auto run = [&](function_ref<void(OpPassManager &)> build) {
    return runPasses(module, [&](PassManager &passes) {
      build(passes);
      if (options.instrument)
        options.instrument(passes);
    });
  };
  if (!scheduled && failed(run([](OpPassManager &passes) {
        buildTorchPipeline(passes);
        passes.addPass(createInlineCalls());
      })))
    return failure();
  if (options.until == Stage::HFusion)
    return success();
  bool isTile = !scheduled && isTileKernel(entryOf(module));
  auto lower = [&](HandOff handOff) {
    return run([&](OpPassManager &passes) {
      if (isTile)
        buildTileEntryPipeline(passes, options.cvPipelining, handOff);
      else if (!scheduled)
        buildGraphPipeline(passes, chip, options);
      buildDevicePipeline(passes, options, /*isTrial=*/false);
    });
  };
  // A tile that is handed over directly takes room in UB, and cannot be done in bands.
  if (isTile && hasDirectPaths(chip) && multipliesTensors(module))
    for (HandOff handOff : {HandOff::Direct, HandOff::DirectToL1})
      if (succeeded(attempt(module, [&] { return lower(handOff); })))
        return success();
  return lower(HandOff::Workspace);
}

LogicalResult prepareAsWritten(ModuleOp module, const Target &target) {
  // Buffers that shared bytes would need synchronisation that the author never had to write.
  return runPasses(
      module, [](OpPassManager &passes) { passes.addPass(createPlanMemory({.keepApart = true})); });
}

} // namespace foothill
