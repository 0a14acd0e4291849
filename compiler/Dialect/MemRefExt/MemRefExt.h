#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "compiler/Dialect/MemRefExt/Dialect.h.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/MemRefExt/MemRefExt.h.inc"
