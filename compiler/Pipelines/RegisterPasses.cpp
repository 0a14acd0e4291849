#include "compiler/Pipelines/Registration.h"

#include "compiler/Conversion/Generalize/Passes.h"
#include "compiler/Conversion/HFusionToHIVM/Passes.h"
#include "compiler/Conversion/TorchToHFusion/Passes.h"
#include "compiler/Conversion/TritonToLinalg/Passes.h"
#include "compiler/Pipelines/TilePipeline.h"
#include "compiler/Transforms/Bufferize/Passes.h"
#include "compiler/Transforms/Compat/Passes.h"
#include "compiler/Transforms/Cube/Passes.h"
#include "compiler/Transforms/Entry/Passes.h"
#include "compiler/Transforms/Fusion/Passes.h"
#include "compiler/Transforms/Layout/Passes.h"
#include "compiler/Transforms/Legalize/Passes.h"
#include "compiler/Transforms/Memory/Passes.h"
#include "compiler/Transforms/Mix/Passes.h"
#include "compiler/Transforms/Schedule/Passes.h"
#include "compiler/Transforms/Sync/Passes.h"
#include "compiler/Transforms/VF/Passes.h"

#include "mlir/Transforms/Passes.h"

void foothill::registerPasses() {
  mlir::registerTransformsPasses();
  registerGeneralizePasses();
  registerFusionPasses();
  registerSchedulePasses();
  registerMemoryPasses();
  registerSyncPasses();
  registerHFusionToHIVMPasses();
  registerBufferizePasses();
  registerEntryPasses();
  registerCubePasses();
  registerMixPasses();
  registerLayoutPasses();
  registerVFPasses();
  registerCompatPasses();
  registerLegalizePasses();
  mlir::PassPipelineRegistration<>(
      "foothill-tile-entry", "Bufferizes a tile kernel",
      [](mlir::OpPassManager &passes) { buildTileEntryPipeline(passes); });
  mlir::PassPipelineRegistration<>("foothill-lower-buffers", "Turns generics on buffers into HIVM",
                                   buildBufferLoweringPipeline);
  registerTorchToHFusionPasses();
  registerTorchPipeline();
  registerTritonToLinalgPasses();
  mlir::PassPipelineRegistration<>("triton-adapter-pipeline", "Lowers Triton's IR to linalg",
                                   buildTritonPipeline);
}
