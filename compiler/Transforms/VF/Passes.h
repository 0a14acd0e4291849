#pragma once

#include "compiler/Transforms/VF/Options.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace foothill {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/Transforms/VF/Passes.h.inc"

enum class VfEffort : uint8_t {
  Full,
  Guess,  ///< Takes each pass's first guess, and prices nothing.
  Compact ///< To spare UB, moves no op, splits no loop, and ends a function with its reductions.
};

/// All the passes, for HIVM on buffers whose memory is not yet planned.
void buildVfPipeline(mlir::OpPassManager &passes, const VfOptions &options,
                     VfEffort effort = VfEffort::Full, llvm::raw_ostream *explain = nullptr);

} // namespace foothill
