// Recognises, in generalized code, the work that the cube core's instructions can do on the way.
#pragma once

#include "mlir/IR/Operation.h"

namespace foothill::cube {

/// Whether the op sets every element of its destination to zero.
bool isZeroFill(mlir::Operation *op);

/// The matrix of which this one is the transpose, or null.
mlir::Value transposedSource(mlir::Value matrix);

/// The row that this matrix repeats, or null.
mlir::Value repeatedRow(mlir::Value matrix);

/// If the op adds the same row to each row of `matrix`, that row.
mlir::Value addedRow(mlir::Operation *op, mlir::Value matrix);

bool isRelu(mlir::Operation *op);

/// Whether the op rounds f32 to the nearest f16 or bf16.
bool isNarrowing(mlir::Operation *op);

/// If the op plainly copies `tensor` to a memref, that memref.
mlir::Value storedTo(mlir::Operation *op, mlir::Value tensor);

/// A static shape that the tensor never exceeds. Reports an error if there is none.
mlir::FailureOr<llvm::SmallVector<int64_t>> boundingShape(mlir::Value tensor);

} // namespace foothill::cube
