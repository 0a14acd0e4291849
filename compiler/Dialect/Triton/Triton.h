#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "compiler/Dialect/Triton/Dialect.h.inc"
#include "compiler/Dialect/Triton/Enums.h.inc"
#define GET_TYPEDEF_CLASSES
#include "compiler/Dialect/Triton/Types.h.inc"

namespace mlir::tt {

/// Empty for a scalar.
ArrayRef<int64_t> shapeOf(Type type);
/// A scalar or a tile like `type`, of another element.
Type withElement(Type type, Type element);

/// The block of a block pointer or a descriptor, else null.
RankedTensorType blockOf(Type type);
/// What a load through pointers of this type gives.
Type valueFor(Type pointers);
Type maskFor(Type type);
/// The pointer to one element of a block pointer's block.
Type baseFor(Type blockPointer);

} // namespace mlir::tt

#define GET_OP_CLASSES
#include "compiler/Dialect/Triton/Triton.h.inc"
