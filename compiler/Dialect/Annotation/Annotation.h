#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "compiler/Dialect/Annotation/Dialect.h.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/Annotation/Annotation.h.inc"

namespace mlir::annotation {

/// On the mark of a buffer with dynamic extents, the room that it is to have.
inline constexpr StringLiteral bufferSizeAttrName = "buffer_size_in_byte";

} // namespace mlir::annotation
