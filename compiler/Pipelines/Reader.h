#pragma once

#include "compiler/Pipelines/SourceText.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/SourceMgr.h"

namespace foothill {

/// Parses and verifies the main buffer of `sources`: text or bytecode, as MLIR 19, the vendor's
/// fork of it or a newer MLIR wrote it. Returns null after emitting diagnostics. The locations of
/// ops are their lines and columns in that buffer, where their SSA names can be read. Of a log,
/// it reads the last dump that has `entry`.
mlir::OwningOpRef<mlir::ModuleOp> readModule(llvm::SourceMgr &sources, mlir::MLIRContext *context,
                                             llvm::StringRef entry = "");

} // namespace foothill
