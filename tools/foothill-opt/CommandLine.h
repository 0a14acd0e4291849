// What the tools that take LLVM's kind of command line share.
#pragma once

#include "llvm/ADT/Twine.h"

namespace foothill::cli {

/// Drops the options of LLVM's code generator, which is linked in for `--verify`, and makes
/// `--version` name Foothill. Call it before any other option is made.
void resetCommandLine();

/// Registers MLIR's options for printing IR, also without their `mlir-` prefix.
void registerPrintingOptions();

/// Tells the user that something they asked for changes nothing, and why.
void noteNoEffect(const llvm::Twine &what, const llvm::Twine &reason);

} // namespace foothill::cli
