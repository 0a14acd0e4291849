#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace foothill {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/Conversion/TritonToLinalg/Passes.h.inc"

void buildTritonPipeline(mlir::OpPassManager &passes);

/// Turns Triton's kernels into those of Triton-Ascend's adapter. Other modules stay as they are.
mlir::LogicalResult lowerTriton(mlir::ModuleOp module);

} // namespace foothill
