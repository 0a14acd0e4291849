#include "compiler/Pipelines/TilePipeline.h"

#include "compiler/Conversion/HFusionToHIVM/Passes.h"
#include "compiler/Transforms/Layout/Passes.h"
#include "compiler/Transforms/Legalize/Passes.h"

using namespace mlir;

bool foothill::isTileKernel(func::FuncOp function) { return function->hasAttr("global_kernel"); }

void foothill::buildTileEntryPipeline(OpPassManager &) {}

void foothill::buildBufferLoweringPipeline(OpPassManager &passes) {
  OpPassManager &functions = passes.nest<func::FuncOp>();
  functions.addPass(createLegalize({.remarks = false}));
  functions.addPass(createConvertHFusionToHIVM());
  functions.addPass(createLowerToLoops());
  functions.addPass(createConstantizeBufferSize());
  functions.addPass(createEnableStrideAlign());
}
