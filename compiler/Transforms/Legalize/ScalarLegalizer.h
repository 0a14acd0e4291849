#pragma once

#include "compiler/Conversion/HFusionToHIVM/ScalarFunction.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace foothill::legalize {

/// Expands an op that the scalar unit lacks. The op is left without uses.
mlir::LogicalResult legalizeForScalarUnit(mlir::Operation *op, const Target &target);

/// Moves what is the same for all elements out of the body, and rewrites the rest into ops that the
/// vector unit has, or failing that the scalar unit. Ops that this leaves dead outside remain.
mlir::LogicalResult legalizeForVectorUnit(mlir::linalg::GenericOp generic, const Target &target);

/// Turns arithmetic on loop indices that ends in an integer or a comparison into arithmetic on
/// integers, of 32 bits where that is enough.
void computeIndicesAsIntegers(mlir::linalg::GenericOp generic);

/// Whether this is a loop index cast to an integer.
bool isIota(mlir::Operation *op);

} // namespace foothill::legalize
