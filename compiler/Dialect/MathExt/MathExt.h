#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"

#include "compiler/Dialect/MathExt/Dialect.h.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/MathExt/Ops.h.inc"
