#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::hfusion {

/// Each result of a destination-style op has the shape of its init.
LogicalResult reifyShapesOfInits(Operation *op, OpBuilder &builder,
                                 ReifiedRankedShapedTypeDims &shapes);

/// In generic form the vendor prints a named op with the body that its attributes imply. Ours have
/// none: call this between parsing and verifying.
void dropImpliedBodies(Operation *root);

/// Gives each `hfusion.load %x : memref<..>` its empty tensor. This too comes before verifying.
void completeShortLoads(Operation *root);

} // namespace mlir::hfusion

#include "compiler/Dialect/HFusion/Dialect.h.inc"
#include "compiler/Dialect/HFusion/Enums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "compiler/Dialect/HFusion/Attributes.h.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/HFusion/Ops.h.inc"
