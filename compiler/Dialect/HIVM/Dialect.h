// The hivm dialect without its ops: attributes, and how they relate to the model of a chip.
#pragma once

#include "models/DType.h"
#include "models/InstructionSet.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/SCF/IR/DeviceMappingInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

#include "compiler/Dialect/HIVM/Dialect.h.inc"
#include "compiler/Dialect/HIVM/Enums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "compiler/Dialect/HIVM/Attrs.h.inc"
#include "compiler/Dialect/HIVM/Interfaces.h.inc"

namespace mlir::hivm {

/// Whether this is a memref that names its memory.
bool hasSpace(Type type);

/// Where a value lives. A memref that names no memory is in GM; what is no memref, in a register.
foothill::Space spaceOf(Type type);

AddressSpaceAttr spaceAttr(MLIRContext *context, foothill::Space space);
MemRefType withSpace(MemRefType type, foothill::Space space);

/// The type of a scalar, or of the elements of a shaped type. Signless integers count as signed,
/// and `index` as i64.
std::optional<foothill::DType> dtypeOf(Type type);

/// Nothing for the names that no chip has a queue for, such as PIPE_MTE4.
std::optional<foothill::Pipe> toPipe(PipeAttr pipe);
PipeAttr pipeAttr(MLIRContext *context, foothill::Pipe pipe);

/// `truncwithoverflow` rounds towards zero; that it wraps is not a matter of rounding.
foothill::Rounding toRounding(RoundMode mode);
RoundMode toRoundMode(foothill::Rounding rounding);

/// The results of an op with these destinations.
SmallVector<Type> tensorTypesOf(ValueRange destinations);

/// Whether the old contents of the op's destination matter to the elements that it writes.
bool readsDestination(Operation *op);

namespace detail {
void getDataEffects(Operation *op, SmallVectorImpl<MemoryEffects::EffectInstance> &effects);
void buildElementwise(OperationState &state, ValueRange sources, Value destination);
} // namespace detail

} // namespace mlir::hivm
