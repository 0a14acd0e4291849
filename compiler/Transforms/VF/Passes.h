#pragma once

#include "compiler/Transforms/VF/Options.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace foothill {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/Transforms/VF/Passes.h.inc"

/// All the passes, for HIVM on buffers whose memory is not yet planned. Unless `isThorough`, they
/// take their first guesses and price nothing.
void buildVfPipeline(mlir::OpPassManager &passes, const VfOptions &options, bool isThorough = true,
                     llvm::raw_ostream *explain = nullptr);

} // namespace foothill
