// Short ways to build stock operations on whole arrays, be they tensors or memrefs.
#pragma once

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/PatternMatch.h"

namespace foothill::arrays {

using Builder = mlir::ImplicitLocOpBuilder;
using Extents = llvm::SmallVector<mlir::OpFoldResult>;
using Values = llvm::SmallVector<mlir::Value>;

/// Gives the new elements of the outputs from those of the inputs and then the outputs, or nothing
/// if it cannot. Integers reach it without a sign.
using Body = llvm::function_ref<Values(mlir::ValueRange)>;

mlir::Value constant(Builder &b, mlir::Type type, double value);
mlir::Value asIndex(Builder &b, mlir::OpFoldResult extent);
int64_t rankOf(mlir::Value value);

Extents extentsOf(Builder &b, mlir::Value array);
/// `formula` of the symbols s0, s1, ..., folded where they are constant.
mlir::OpFoldResult compute(Builder &b, mlir::AffineExpr formula,
                           llvm::ArrayRef<mlir::OpFoldResult> symbols);

mlir::Value emptyTensor(Builder &b, const Extents &extents, mlir::Type element);
/// The filled tensor, or for a memref the memref.
mlir::Value fill(Builder &b, mlir::Value destination, mlir::Value scalar);
mlir::Value zeros(Builder &b, const Extents &extents, mlir::Type element);
/// Whether nothing has given this tensor's elements a value.
bool isUndefined(mlir::Value tensor);

/// The map by which an operand follows loops of this shape. It repeats scalars and, where the loop
/// is not known to be as short, axes of extent 1.
mlir::AffineMap broadcastMap(mlir::Value operand, llvm::ArrayRef<int64_t> shape);

/// A linalg.generic with a map for each input and output; scalar inputs are captured instead. The
/// loops that the first output does not follow are reductions. Null if `body` gives nothing.
mlir::linalg::GenericOp makeGeneric(Builder &b, mlir::ValueRange inputs, mlir::ValueRange outputs,
                                    llvm::ArrayRef<mlir::AffineMap> maps, Body body);
/// `body` of corresponding elements, as a tensor or in a memref like `output`.
mlir::Value mapInto(Builder &b, mlir::ValueRange inputs, mlir::Value output, Body body);
/// A new tensor, from the position of each element.
mlir::Value generate(Builder &b, const Extents &extents, mlir::Type element,
                     llvm::function_ref<mlir::Value(Values)> valueAt);

/// The corner of an array that has these extents.
mlir::Value corner(Builder &b, mlir::Value array, const Extents &extents);
mlir::Value withPart(Builder &b, mlir::Value tensor, mlir::Value part, const Extents &offsets);
mlir::Value withCorner(Builder &b, mlir::Value tensor, mlir::Value part);
/// A tensor cut or padded with zeros, at the far end of each axis, to these extents.
mlir::Value resize(Builder &b, mlir::Value tensor, const Extents &extents);
mlir::Value pad(Builder &b, mlir::Value tensor, const Extents &low, const Extents &high,
                mlir::Value scalar);
mlir::Value transpose(Builder &b, mlir::Value tensor, llvm::ArrayRef<int64_t> permutation);
/// The same elements in the same order.
mlir::Value reshape(Builder &b, mlir::Value tensor, const Extents &extents);

/// The present contents of a memref. Anything else stays as it is.
mlir::Value asTensor(Builder &b, mlir::Value value);
/// Copies a tensor into a memref.
void store(Builder &b, mlir::Value tensor, mlir::Value memref);

} // namespace foothill::arrays
