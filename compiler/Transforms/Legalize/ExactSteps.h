#pragma once

#include "mlir/IR/Operation.h"

namespace foothill::legalize {

/// Among generics of one op each, bypasses those that change no value: a product with 1, and a
/// round trip through a narrow type that holds the value exactly. They are left without uses.
void skipExactSteps(mlir::Operation *root);

} // namespace foothill::legalize
