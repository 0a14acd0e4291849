#pragma once

#include "compiler/Transforms/Schedule/IndexMath.h"

#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"
#include "mlir/IR/BuiltinTypes.h"

namespace foothill::schedule {

/// Where a tensor lives in global memory. Slices and reshapes are arithmetic on this, and cost
/// nothing on the device.
struct GmView {
  using Index = IndexMath::Index;

  struct Dim {
    Index size;
    Index stride;
    /// Whether one step along this dimension is known to be a whole run of the next.
    bool joinsNext = false;
  };

  mlir::Value base; ///< A memref of the same buffer. Its own layout does not matter.
  Index offset;
  llvm::SmallVector<Dim> dims;

  /// A new row-major buffer.
  static GmView allocate(IndexMath &b, mlir::Type element, llvm::ArrayRef<Index> sizes);
  static GmView rowMajor(IndexMath &b, mlir::Value base, llvm::ArrayRef<Index> sizes);
  static GmView of(IndexMath &b, mlir::Value memref);

  mlir::Type element() const {
    return mlir::cast<mlir::MemRefType>(base.getType()).getElementType();
  }
  llvm::SmallVector<Index> sizes() const;
  /// Whether dimensions `dim` and `dim + 1` can be read as one.
  bool canJoin(unsigned dim) const;
  /// Whether it is all of `base`, in row-major order.
  bool isWholeBuffer() const;

  GmView slice(IndexMath &b, llvm::ArrayRef<Index> offsets, llvm::ArrayRef<Index> sizes,
               llvm::ArrayRef<Index> steps = {}) const;
  GmView without(const llvm::SmallBitVector &dropped) const;
  GmView expand(IndexMath &b, llvm::ArrayRef<mlir::ReassociationIndices> groups,
                llvm::ArrayRef<Index> sizes) const;
  /// Nothing if the elements of a group do not lie at one stride.
  std::optional<GmView> collapse(IndexMath &b,
                                 llvm::ArrayRef<mlir::ReassociationIndices> groups) const;

  mlir::Value toMemRef(IndexMath &b) const;
};

/// A strided view of the buffer under a memref, in any memory.
mlir::Value stridedView(IndexMath &b, mlir::Value base, GmView::Index offset,
                        llvm::ArrayRef<GmView::Index> sizes, llvm::ArrayRef<GmView::Index> strides);

} // namespace foothill::schedule
