#pragma once

#include "compiler/Transforms/Schedule/BuildKernel.h"
#include "compiler/Transforms/Schedule/Tuner.h"
#include "models/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace foothill::schedule {

/// Gives each tensor that leaves a kernel a place in GM, and replaces the ops on tensors by
/// launches. Tensors enter and leave the function's blocks through casts from and to memrefs.
///
/// A tensor's buffer is written once and then only read, so views of it are always safe. The one
/// exception is an insertion into a tensor that nothing else uses.
class HostLowering : private TensorHomes {
public:
  HostLowering(mlir::func::FuncOp function, const Target &target, Tuner &tuner);

  mlir::LogicalResult run();

private:
  using Index = GmView::Index;

  GmView viewOf(mlir::Value tensor) override;
  Index sizeOf(mlir::Value tensor, unsigned dim) override;
  llvm::SmallVector<GmView> destinationsOf(mlir::OpResult result) override;

  mlir::LogicalResult lowerBlock(mlir::Block &block);
  mlir::LogicalResult lowerOp(mlir::Operation *op);
  mlir::LogicalResult lowerGroup(const FusionGroup &group);
  mlir::LogicalResult lowerMatmul(mlir::linalg::LinalgOp op);

  // These are in HostTensors.cpp. Each returns whether it knew the op.
  bool lowerView(mlir::Operation *op);
  bool lowerAssembly(mlir::Operation *op);
  bool lowerElementAccess(mlir::Operation *op);
  bool lowerMemRefBridge(mlir::Operation *op);

  llvm::SmallVector<Index> sizesOf(mlir::Value tensor);
  GmView allocateLike(mlir::Value tensor);
  void copy(const GmView &from, const GmView &to, AxisSet reversed = 0);
  GmView copyOf(const GmView &view);
  /// A view of the tensor that the caller may change.
  GmView writable(mlir::Value tensor);
  mlir::Value denseMemRef(const GmView &view, mlir::MemRefType type);
  /// The part of a concatenation that one of its inputs fills.
  GmView partOf(mlir::tensor::ConcatOp concat, unsigned input);
  /// The place that a use would copy a tensor to, if a kernel can as well store it there.
  std::optional<GmView> directDestination(mlir::OpOperand &use);

  mlir::func::FuncOp function;
  const Target &target;
  Tuner &tuner;
  IndexMath b;
  const FusionGroups *groups = nullptr;
  llvm::DenseMap<mlir::Value, GmView> views;
  /// The uses whose copy a kernel has already made.
  llvm::DenseSet<mlir::OpOperand *> delivered;
  /// The matmuls that wait to run with the group that reads them.
  llvm::DenseMap<const FusionGroup *, mlir::linalg::LinalgOp> waitingMatmuls;
  llvm::SmallVector<mlir::Operation *> replaced;
  bool scheduled = true; ///< Whether every kernel so far could be built.
};

} // namespace foothill::schedule
