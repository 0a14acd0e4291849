// Ways to compute one scalar op from others. Each gives no Number if it does not apply. The ops
// that they build need not be legal: those are expanded in turn.
#pragma once

#include "compiler/Transforms/Legalize/Number.h"

namespace foothill::legalize {

/// How accurate a function that is computed in f32 has to be.
enum class Accuracy {
  Half, ///< It is rounded to f16 or less, which also bounds its arguments.
  Full,
};

/// An op of the math dialects that is not one function of the chip.
Number expandMath(mlir::Operation *op, llvm::ArrayRef<Number> operands);

/// An arith op that is not one function of the chip.
Number expandArith(mlir::Operation *op, llvm::ArrayRef<Number> operands);

/// A function from other functions on the same type, or on f32.
Number expandFunction(const ScalarFunction &function, llvm::ArrayRef<Number> operands);

/// A function computed in a wider type, if that gives the same result.
Number computeIn(DType wide, const ScalarFunction &function, llvm::ArrayRef<Number> operands);

/// A conversion in the steps that the target has.
Number expandConversion(const ScalarFunction &cast, Number source, const Target &target);

// On f32, and those without polynomials of their own also on f64.
Number sine(Number x, Accuracy accuracy);
Number cosine(Number x, Accuracy accuracy);
Number arctangent(Number x, Accuracy accuracy);
Number arctangent(Number y, Number x, Accuracy accuracy);
Number power(Number base, Number exponent, Accuracy accuracy);
/// x times 2 to the power of a float that is a whole number within twice the range of exponents.
Number scaleByPowerOfTwo(Number x, Number exponent);

} // namespace foothill::legalize
