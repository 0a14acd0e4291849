#pragma once

#include "models/InstructionSet.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "compiler/Dialect/Foothill/Dialect.h.inc"

#define GET_OP_CLASSES
#include "compiler/Dialect/Foothill/Ops.h.inc"
