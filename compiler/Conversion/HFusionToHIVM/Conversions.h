// The conversions of `-foothill-convert-generics`, one op at a time.
#pragma once

#include "models/Target.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/PatternMatch.h"

namespace foothill {

/// Whether `convertSpecialOp` takes this op: hfusion's reduce_with_index, scans, sort, gathers,
/// flip, interleave, deinterleave, arange, atomics, print, assert and barrier, and tensor's pad and
/// concat.
bool isSpecialOp(mlir::Operation *op);

/// Replaces such an op, on tensors or memrefs, by its hivm op, which it gives. Reshapes
/// may come with it. Emits an error if hivm cannot express the op.
mlir::FailureOr<mlir::Operation *> convertSpecialOp(mlir::Operation *op,
                                                    mlir::RewriterBase &rewriter);

/// Replaces a generic of one op, on tensors or UB buffers, by vector ops. Returns false, having
/// changed nothing, if the target has none for it.
bool convertGeneric(mlir::linalg::GenericOp generic, const Target &target);

/// What the vendor's library allows for the sources of an elementwise op.
bool takesScalar(Function function, unsigned position);
bool broadcastsOnTheFly(Function function);

} // namespace foothill
