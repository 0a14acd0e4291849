// The arith, math and foothill ops that are one function of the chip, and who can compute them.
#pragma once

#include "models/Target.h"

#include "mlir/IR/Operation.h"

namespace foothill {

struct ScalarFunction {
  Function function;
  DType type; ///< Of the data operands.
  DType resultType;
  Rounding rounding = Rounding::NearestEven;
  bool wrap = false;

  bool isUnsigned() const { return type >= DType::U8 && type <= DType::U64; }
  bool operator==(const ScalarFunction &) const = default;
};

/// Nothing for an op that takes several functions. An op with a low and a high product counts as
/// MulHigh.
std::optional<ScalarFunction> scalarFunctionOf(mlir::Operation *op);

/// The best that a chip has for an op, from good to bad.
enum class Support {
  Native,   ///< A vector instruction.
  Emulated, ///< A routine with the interface of one, which is far slower.
  Scalar,   ///< Only the scalar unit.
  None,     ///< It must be rewritten.
};

Support supportOf(Opcode opcode, Function function, DType type, const Target &target);
Support supportOf(const ScalarFunction &function, const Target &target);
Support supportOf(mlir::Operation *scalarOp, const Target &target);

inline bool hasVectorForm(mlir::Operation *scalarOp, const Target &target) {
  return supportOf(scalarOp, target) <= Support::Emulated;
}

/// The chip's name for a scalar type. `index` has none.
std::optional<DType> numberTypeOf(mlir::Type type, bool isUnsigned = false);
/// The signless type of the same width.
mlir::Type signlessTypeOf(DType type, mlir::MLIRContext *context);
DType asSigned(DType type);

/// Whether every value of `narrow` is one of `wide`.
bool holdsAllValues(DType wide, DType narrow);

} // namespace foothill
