#pragma once

#include "mlir/Transforms/InliningUtils.h"

namespace foothill {

/// For dialects whose ops mean the same in a caller as in its callee.
struct InlineFreely : mlir::DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(mlir::Operation *, mlir::Region *, bool, mlir::IRMapping &) const final {
    return true;
  }
  bool isLegalToInline(mlir::Region *, mlir::Region *, bool, mlir::IRMapping &) const final {
    return true;
  }
};

} // namespace foothill
