// Vector functions, as the passes around them see them: a call is one instruction of the vector
// pipe, and the body is none of their business.
#pragma once

#include "mlir/IR/Operation.h"

namespace mlir::hivm {

inline constexpr StringLiteral vectorFunctionAttrName = "hivm.vector_function";
/// On a call: pairs of operand positions, a source and a result whose buffers may have one address.
inline constexpr StringLiteral inPlaceAttrName = "foothill.in_place";

bool isVectorFunction(Operation *function);
bool isVectorCall(Operation *op);

/// Whether the function that a vector call runs may store to this operand.
bool isWrittenByCall(Operation *call, Value operand);

} // namespace mlir::hivm
