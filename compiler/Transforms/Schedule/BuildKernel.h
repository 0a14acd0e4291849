#pragma once

#include "compiler/Transforms/Schedule/Kernel.h"

namespace foothill::schedule {

/// What a kernel needs to know of the tensors around it.
class TensorHomes {
public:
  virtual ~TensorHomes() = default;
  virtual GmView viewOf(mlir::Value tensor) = 0;
  virtual GmView::Index sizeOf(mlir::Value tensor, unsigned dim) = 0;
  /// The places to which a result must be stored, for its users outside its group.
  virtual llvm::SmallVector<GmView> destinationsOf(mlir::OpResult result) = 0;
};

/// The kernel for a group, with no axes merged. Builds host code that checks the dynamic extents
/// that have to agree.
TiledKernel buildKernel(IndexMath &b, const FusionGroup &group, TensorHomes &homes);

/// The kernel for an HIVM scan, sort or gather on tensors; nothing for any other op.
std::optional<TiledKernel> buildLibraryKernel(IndexMath &b, mlir::Operation *op,
                                              TensorHomes &homes);

} // namespace foothill::schedule
