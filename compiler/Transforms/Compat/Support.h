// What the passes of this folder share. Unlike those of the pipeline, they may meet tensors, and
// memrefs that name no memory yet.
#pragma once

#include "compiler/Conversion/Generalize/Arrays.h"
#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/MemRefExt/MemRefExt.h"
#include "compiler/Support/IR.h"
#include "compiler/Support/Shaped.h"
#include "compiler/Transforms/Compat/Passes.h"
#include "models/Access.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace foothill::compat {

using arrays::Builder;
using arrays::Extents;

using mlir::annotation::bufferSizeAttrName;

/// Whether a memref is in UB, or is an allocation that names no memory.
bool isInUB(mlir::Value memref);
int64_t bitsOf(mlir::Value shaped);
/// Whether a load or copy writes nothing but its destination, which has the shape of its source.
bool isPlainTransfer(mlir::Operation *op);

/// The uses of a buffer and of its views that touch its contents. Nothing if it is passed on.
std::optional<llvm::SmallVector<mlir::OpOperand *>> accessesOf(mlir::Value buffer);
bool mayWrite(mlir::OpOperand *use);
/// Whether an op between these two of one block may write the buffer behind `view`, or
/// synchronises.
bool mayChangeBetween(mlir::Value view, mlir::Operation *first, mlir::Operation *last);

/// The elements that a `buffer_size_in_byte` mark on this value makes room for.
std::optional<int64_t> markedElements(mlir::Value shaped);
void markElements(mlir::Value shaped, int64_t elements);

/// An empty tensor, or a buffer in the memory of `model`, with its element type.
mlir::Value temporaryLike(Builder &b, mlir::Value model, const Extents &sizes);
mlir::Value sliceOf(Builder &b, mlir::Value shaped, const Extents &offsets, const Extents &sizes);
/// Lets `write` build an op into a slice, and gives what holds the whole afterwards.
mlir::Value writeSlice(Builder &b, mlir::Value whole, const Extents &offsets, const Extents &sizes,
                       llvm::function_ref<mlir::Operation *(mlir::Value)> write);

} // namespace foothill::compat
