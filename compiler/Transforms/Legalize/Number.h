// Scalar IR written as formulas: each operator builds one op.
#pragma once

#include "compiler/Conversion/HFusionToHIVM/ScalarFunction.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace foothill::legalize {

/// A float, a signed integer or a bit, with the builder on which to go on computing.
struct Number {
  mlir::ImplicitLocOpBuilder *builder = nullptr;
  mlir::Value value;

  explicit operator bool() const { return static_cast<bool>(value); }
  mlir::Type type() const { return value.getType(); }
  Number with(mlir::Value other) const { return {builder, other}; }

  /// A constant of the same type.
  Number constant(double number) const;
  Number bits(uint64_t pattern) const;
  /// The value, if this is a float constant.
  std::optional<double> known() const;

  /// Converted by `cast`, whose source type says only how this is signed.
  Number convert(const ScalarFunction &cast) const;
  /// Converted as in C, but an integer that does not fit saturates.
  Number to(DType type, bool isUnsigned = false) const;
  /// An integer's low bits.
  Number wrapTo(DType type) const;
  Number bitcastTo(DType type) const;
  /// A float rounded to a whole number.
  Number rounded(Rounding rounding) const;
};

/// Any function but Copy, Convert and MulHigh.
Number apply(Function function, llvm::ArrayRef<Number> operands, bool isUnsigned = false);

#define FOOTHILL_BINARY(name, function)                                                            \
  inline Number name(Number a, Number b) { return apply(Function::function, {a, b}); }             \
  inline Number name(Number a, double b) { return name(a, a.constant(b)); }                        \
  inline Number name(double a, Number b) { return name(b.constant(a), b); }
FOOTHILL_BINARY(operator+, Add)
FOOTHILL_BINARY(operator-, Sub)
FOOTHILL_BINARY(operator*, Mul)
FOOTHILL_BINARY(operator/, Div)
FOOTHILL_BINARY(operator&, And)
FOOTHILL_BINARY(operator|, Or)
FOOTHILL_BINARY(operator^, Xor)
FOOTHILL_BINARY(operator<<, Shl)
FOOTHILL_BINARY(operator>>, Shr)
FOOTHILL_BINARY(operator<, Lt)
FOOTHILL_BINARY(operator<=, Le)
FOOTHILL_BINARY(operator>, Gt)
FOOTHILL_BINARY(operator>=, Ge)
FOOTHILL_BINARY(equal, Eq)
FOOTHILL_BINARY(unequal, Ne)
FOOTHILL_BINARY(min, Min)
FOOTHILL_BINARY(max, Max)
#undef FOOTHILL_BINARY

inline Number operator~(Number x) { return apply(Function::Not, x); }
inline Number operator-(Number x) { return x * -1; }
inline Number abs(Number x) { return apply(Function::Abs, x); }
inline Number exp(Number x) { return apply(Function::Exp, x); }
inline Number log(Number x) { return apply(Function::Log, x); }
inline Number sqrt(Number x) { return apply(Function::Sqrt, x); }
inline Number isNan(Number x) { return unequal(x, x); }
inline Number clamp(Number x, double low, double high) { return min(max(x, low), high); }
inline Number select(Number condition, Number ifTrue, Number ifFalse) {
  return apply(Function::Select, {condition, ifTrue, ifFalse});
}

/// The sign bit of `sign` on a float that has none.
Number withSignOf(Number magnitude, Number sign);
Number hasSignBit(Number x);

/// By Horner's rule, from at least two coefficients, the constant one first.
Number polynomial(Number x, llvm::ArrayRef<double> coefficients);

} // namespace foothill::legalize
