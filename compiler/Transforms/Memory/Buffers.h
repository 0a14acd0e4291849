// What memory planning and synchronisation both need to know about the buffers of a function.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"

namespace foothill {

inline constexpr llvm::StringLiteral multiBufferAttrName = "hivm.multi_buffer";
/// Beside `hivm.multi_buffer`, says that the compiler chose the slots and not the kernel's writer.
inline constexpr llvm::StringLiteral automaticAttrName = "foothill.automatic";

inline constexpr int64_t mostSlots = 64;

/// On a loop, says that its body is several iterations, each with buffers of its own.
inline constexpr llvm::StringLiteral unrolledAttrName = "foothill.unrolled";

/// Whether this is a function with a body that is not for the host.
bool runsOnDevice(mlir::func::FuncOp function);

bool isOnChipAllocation(mlir::Operation *op);
bool isLoop(mlir::Operation *op);
/// The block of the innermost loop around `op` that holds it, or null.
mlir::Block *loopBodyAround(mlir::Operation *op);

/// Whether the op may touch the contents of its memref operands, and does not just pass them on.
bool touchesBuffers(mlir::Operation *op);
/// The bytes from a buffer's address to its end, if a constant bounds them.
std::optional<int64_t> bufferBytes(mlir::Value buffer);
/// Whether `op` would still be right if `source` were a view of the destination's buffer.
bool worksInPlace(mlir::Operation *op, mlir::Value source);

/// The count on a mark that has `hivm.multi_buffer`. Reports one that is out of range.
mlir::FailureOr<int> slotsAskedBy(mlir::Operation *mark);

/// Builds, at the start of a loop's body, the i64 that says which of its slots is in use.
mlir::Value buildSlot(mlir::Block *loopBody, int64_t slots);

/// How memrefs pass through views, selects, branches and loops.
class BufferFlow {
public:
  explicit BufferFlow(mlir::func::FuncOp function);

  /// The values that `value` may be, or be a view of. A root has none.
  llvm::ArrayRef<mlir::Value> sourcesOf(mlir::Value value) const;
  /// The values that an operand is passed on to.
  llvm::ArrayRef<mlir::Value> targetsOf(mlir::OpOperand &operand) const;
  /// The allocations, casts and arguments that `value` may be a view of.
  llvm::SmallVector<mlir::Value, 2> rootsOf(mlir::Value value);

private:
  void connect(mlir::OpOperand &from, mlir::Value to);
  void connect(mlir::OperandRange from, mlir::ValueRange to);
  void connectRegions(mlir::Operation *op);

  llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Value, 2>> sources;
  llvm::DenseMap<mlir::OpOperand *, llvm::SmallVector<mlir::Value, 2>> targets;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Value, 2>> roots;
};

} // namespace foothill
