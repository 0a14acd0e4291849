#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/SourceMgr.h"

namespace foothill {

/// The most bytes of a file of MLIR, or of a Program.
inline constexpr uint64_t largestSource = 1 << 30;

/// Parses and verifies the main buffer of `sources`: text or bytecode, as MLIR 19, the vendor's
/// fork of it or a newer MLIR wrote it. Returns null after emitting diagnostics. The locations of
/// ops are their lines and columns in that buffer, where their SSA names can be read.
mlir::OwningOpRef<mlir::ModuleOp> readModule(llvm::SourceMgr &sources, mlir::MLIRContext *context);

} // namespace foothill
