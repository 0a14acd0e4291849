#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace foothill::cli {

/// Carries the ops that a module gains and loses over to the text that it was read from, so that
/// its comments, names and layout stay. It goes by lines, and so may be wrong: check the result.
class Patch {
public:
  /// Notes the module as it is now.
  explicit Patch(mlir::ModuleOp module);

  /// Nothing if a new op has operands or results, which would need names.
  std::optional<std::string> apply(llvm::StringRef text);

private:
  mlir::ModuleOp module;
  std::vector<unsigned> lines; ///< Of each old op, from 1; 0 if it is not known.
};

} // namespace foothill::cli
