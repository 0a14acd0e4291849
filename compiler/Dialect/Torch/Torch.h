#pragma once

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"

#include "compiler/Dialect/Torch/Dialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "compiler/Dialect/Torch/Types.h.inc"
