// The rewrites of `-hfusion-prepare-graph`. Each builds in front of one op, and replaces it.
#pragma once

#include "compiler/Conversion/Generalize/Arrays.h"
#include "models/Target.h"

namespace foothill {

/// Makes an op that computes on memrefs read and write them as tensors. Gives the op that now does
/// the work, which is the same one if there was nothing to change.
mlir::Operation *moveToTensors(mlir::Operation *op);

/// Writes an op that arranges elements, or finds their position, in simpler ones. Returns whether
/// the op is gone.
bool decomposeForGraph(mlir::Operation *op);

/// Leaves a product that the cube can compute as a bare matmul in its accumulator's type, followed
/// by what else it did. Any other becomes a reduction.
mlir::LogicalResult normalizeProduct(mlir::linalg::LinalgOp op, const Target &target);

} // namespace foothill
