#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace foothill {

/// Replaces the calls of bodiless `triton_` functions by ops of hfusion, scf, tensor and
/// memref, which must be loaded.
mlir::LogicalResult convertTritonBuiltins(mlir::ModuleOp module);

/// A load or store at a tensor of offsets from a pointer. No DMA does that, so it becomes loops.
struct IndirectAccess {
  mlir::Value pointer, offsets;
  /// What a store writes, or what a load gives where the mask is zero.
  mlir::Value values;
  mlir::Value mask = {};

  bool isWellFormed() const;
  /// Give the outermost loop, whose result for a load is the tensor.
  mlir::Operation *load(mlir::ImplicitLocOpBuilder &builder) const;
  mlir::Operation *store(mlir::ImplicitLocOpBuilder &builder) const;
};

} // namespace foothill
