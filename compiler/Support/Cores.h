// What the passes for the cube core and for mixed kernels ask about ops and buffers.
#pragma once

#include "compiler/Dialect/HIVM/HIVM.h"
#include "models/Target.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace foothill {

/// The atomic kind of a fixpipe, while `set_atomic` around it would be in the way of other passes.
inline constexpr llvm::StringLiteral atomicAttrName = "foothill.atomic";

/// The one core that must run an op on buffers. Nothing for an op that each runs if it needs to.
std::optional<CoreKind> coreOf(mlir::Operation *op);

/// Whether the cube core can write UB, or a vector core L1.
bool hasDirectPaths(const Target &target);

/// Whether an op tells the vector cores of a block apart, so that a kernel with it needs both.
bool needsSubBlocks(mlir::Operation *op);

/// Whether there is an op for each of the two cores.
bool isMixed(mlir::Operation *function);

/// The allocation or argument that a view is of. A loop is taken to keep to the buffer it starts
/// on.
mlir::Value rootOf(mlir::Value view);

/// Whether a memref is in GM, whether or not its type says so yet.
bool isGlobal(mlir::Value memref);

/// Whether a slice or view starts at the origin and skips nothing.
bool isCorner(mlir::OffsetSizeAndStrideOpInterface view);

/// Whether all that a load writes outside its destination is zeros after it, as `nd2nz` does.
bool padsWithZeros(mlir::hivm::LoadOp load);

/// An `nd2nz` that first clears the buffer if `like`, which may be null, does.
void createND2NZ(mlir::ImplicitLocOpBuilder &builder, mlir::Value source, mlir::Value destination,
                 mlir::hivm::LoadOp like);

/// Erases what has no use, loop-carried values and results of branches included.
void dropDeadCode(mlir::Operation *function);

} // namespace foothill
