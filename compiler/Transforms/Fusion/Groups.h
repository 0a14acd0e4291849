// Decides which ops of a block share a kernel.
#pragma once

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <deque>

namespace foothill {

/// A set of a kernel's axes, one bit for each.
using AxisSet = uint32_t;

constexpr AxisSet axisBit(unsigned axis) { return AxisSet{1} << axis; }
AxisSet axisSetOf(llvm::ArrayRef<unsigned> axes);
/// The members of a set, in ascending order.
llvm::SmallVector<unsigned> axesIn(AxisSet set);

/// Ops that run in one iteration space. One of them spans all its axes, and all that reduce do so
/// along the same ones.
struct FusionGroup {
  struct Member {
    mlir::linalg::GenericOp op;
    llvm::SmallVector<unsigned> axisOfLoop;
  };

  /// In program order. The kernel runs where the last one stands.
  llvm::SmallVector<Member> members;
  unsigned axisCount = 0;
  AxisSet reduced = 0;
};

/// Puts each linalg.generic on tensors of one block into a group, in time linear in their number.
class FusionGroups {
public:
  explicit FusionGroups(mlir::Block &block);

  /// The group of an op, or null.
  const FusionGroup *groupOf(mlir::Operation *op) const { return membership.lookup(op); }

private:
  std::deque<FusionGroup> groups;
  llvm::DenseMap<mlir::Operation *, const FusionGroup *> membership;
};

/// The one access of a generic that does nothing but look up rows of a table, as an embedding does.
mlir::tensor::ExtractOp lookupOf(mlir::linalg::GenericOp op);

/// The one value that all elements of a tensor are known to have, or null.
mlir::OpFoldResult uniformValueOf(mlir::Value tensor);

/// Whether a use needs the elements of a tensor, and not only its shape or its uniform value.
bool readsElements(mlir::OpOperand &use);

} // namespace foothill
