// From code that works on one tile at a time to HIVM on buffers.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"

namespace foothill {

/// Whether a function manages on-chip memory or blocks itself, as Triton, TileLang and hand-written
/// HIVM kernels do. Any other function is a graph, which the compiler fuses and tiles.
bool isTileKernel(mlir::func::FuncOp function);

/// How tiles pass between the cube and vector cores, as far as the target has the paths.
enum class HandOff : uint8_t {
  Direct,
  DirectToL1, ///< Products go through the workspace, so that they wait outside UB.
  Workspace,
};

/// Turns the tile kernel that is a module's entry into DEVICE code on memrefs with address spaces.
/// Takes a pass manager on the module.
void buildTileEntryPipeline(mlir::OpPassManager &passes, bool cvPipelining = true,
                            HandOff handOff = HandOff::Direct);

/// Turns what is left of linalg and hfusion in DEVICE functions into HIVM on aligned buffers of
/// static size, ready for multi-buffering and memory planning. In HOST functions it only expands
/// scalar math. Takes a pass manager on the module.
void buildBufferLoweringPipeline(mlir::OpPassManager &passes);

} // namespace foothill
