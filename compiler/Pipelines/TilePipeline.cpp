#include "compiler/Pipelines/TilePipeline.h"

#include "compiler/Conversion/Generalize/Passes.h"
#include "compiler/Conversion/HFusionToHIVM/Passes.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/Instructions.h"
#include "compiler/Dialect/HIVM/RareOps.h"
#include "compiler/Pipelines/SetAside.h"
#include "compiler/Transforms/Bufferize/Passes.h"
#include "compiler/Transforms/Cube/Passes.h"
#include "compiler/Transforms/Entry/IrregularAccess.h"
#include "compiler/Transforms/Entry/Passes.h"
#include "compiler/Transforms/Layout/Passes.h"
#include "compiler/Transforms/Legalize/Passes.h"
#include "compiler/Transforms/Mix/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace foothill {

static bool isOnChipType(Type type) { return isOnChip(hivm::spaceOf(type)); }

/// Whether an op means something that whole tensors and plain memory cannot say.
static bool belongsInTileKernel(Operation *op) {
  if (llvm::any_of(op->getOperandTypes(), isOnChipType))
    return true;
  if (auto forall = dyn_cast<scf::ForallOp>(op))
    return forall.getMapping().has_value();
  if (auto call = dyn_cast<func::CallOp>(op))
    return call.getCallee().starts_with("triton_");
  if (isa<hfusion::PrintOp, hfusion::AssertOp, hfusion::BarrierOp, hfusion::AtomicCasOp,
          hfusion::AtomicXchgOp, hfusion::AtomicRMWOp>(op) ||
      isIrregularAccess(op) || op->getName().getDialectNamespace() == "memref_ext")
    return true;
  if (!isa_and_nonnull<hivm::HIVMDialect>(op->getDialect()))
    return false;
  if (!isa<DestinationStyleOpInterface>(op))
    return !isa<hivm::BitcastOp, hivm::ConvertLayoutOp, hivm::LocalStoreOp>(op);
  // A transfer or a tile product on buffers says which of them are on the chip.
  std::optional<hivm::InstructionKind> kind = hivm::instructionOf(op);
  return kind && unitOf(kind->opcode) != Unit::Vector && op->getNumResults() == 0 &&
         llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>);
}

bool isTileKernel(func::FuncOp function) {
  ArrayRef<Type> inputs = function.getArgumentTypes();
  bool isNoGraph =
      llvm::any_of(inputs, llvm::IsaPred<BaseMemRefType>) ||
      (function.getNumResults() == 0 && llvm::none_of(inputs, llvm::IsaPred<TensorType>));
  for (StringRef mark : {"global_kernel", "SyncBlockLockArgIdx", "WorkspaceArgIdx"})
    if (function->hasAttr(mark) && isNoGraph)
      return true;
  return function
      .walk([](Operation *op) -> WalkResult { return success(!belongsInTileKernel(op)); })
      .wasInterrupted();
}

static void addEntryPasses(OpPassManager &passes, bool cvPipelining, HandOff handOff) {
  passes.addPass(createAdaptTritonKernel());
  passes.addNestedPass<func::FuncOp>(createNormalizeKernel());
  passes.addPass(createGeneralize({.onlyMissingHivm = true}));
  OpPassManager &functions = passes.nest<func::FuncOp>();
  functions.addPass(createConvertHFusionToHIVM());
  functions.addPass(createConvertTransfers());
  functions.addPass(createNormalizeMatmul());
  functions.addPass(createInlineFixpipe());
  functions.addPass(createInsertLoadStoreForMixCV());
  if (cvPipelining)
    functions.addPass(createCVPipelining());
  if (handOff != HandOff::Workspace)
    functions.addPass(createInsertCVTightCoupledBuffer({.toUB = handOff == HandOff::Direct}));
  functions.addPass(createLegalize());
  functions.addPass(createInlineOtfBroadcast());
  passes.addPass(createBufferize());
  OpPassManager &kernels = passes.nest<func::FuncOp>();
  kernels.addPass(createMapForallToBlocks());
  kernels.addPass(createInferMemScope());
  kernels.addPass(createBindGlobalMemory());
  kernels.addPass(createConvertToHIVMOp());
  kernels.addPass(createShareScalars());
  kernels.addPass(createBindSubBlock());
  kernels.addPass(createTileCubeVectorLoop());
  kernels.addPass(createInferDataLayout());
}

static void addBufferLoweringPasses(OpPassManager &passes) {
  OpPassManager &functions = passes.nest<func::FuncOp>();
  functions.addPass(createLegalize({.remarks = false}));
  functions.addPass(createConvertHFusionToHIVM());
  functions.addPass(createLowerToLoops());
  functions.addPass(createConstantizeBufferSize());
  functions.addPass(createEnableStrideAlign());
  functions.addPass(createAllocExtraBuffer());
  functions.addPass(createPoolTightlyCoupledBuffers());
  functions.addPass(createCSEPass());
}

void buildTileEntryPipeline(OpPassManager &passes, bool cvPipelining, HandOff handOff) {
  addWithoutVectorFunctions(passes, [&] { addEntryPasses(passes, cvPipelining, handOff); });
}

void buildBufferLoweringPipeline(OpPassManager &passes) {
  addWithoutVectorFunctions(passes, [&] { addBufferLoweringPasses(passes); });
}

} // namespace foothill
