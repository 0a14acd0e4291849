#include "compiler/Pipelines/TilePipeline.h"

using namespace mlir;

bool foothill::isTileKernel(func::FuncOp function) { return function->hasAttr("global_kernel"); }

void foothill::buildTileEntryPipeline(OpPassManager &) {}

void foothill::buildBufferLoweringPipeline(OpPassManager &) {}
