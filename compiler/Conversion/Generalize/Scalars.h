// The meaning of the vendor's elementwise functions, in arith, math and foothill.convert.
#pragma once

#include "compiler/Conversion/Generalize/Arrays.h"
#include "models/InstructionSet.h"

namespace foothill::arrays {

/// The function of this name on scalars of one type. It goes by its hfusion, hivm and C names, as
/// in "powf", "vpow" and "pow". Null if there is none for such operands.
mlir::Value applyFunction(Builder &b, llvm::StringRef name, mlir::ValueRange operands,
                          bool isUnsigned = false);

/// The part of applyFunction that needs a formula, such as "lgamma" or "hypot", on floats.
mlir::Value applySpecialFunction(Builder &b, llvm::StringRef name, mlir::ValueRange operands);

/// The value that leaves the other operand of "add", "mul", "min", "max", "and", "or" or "xor" as
/// it is.
mlir::Value identityOf(Builder &b, llvm::StringRef name, mlir::Type type, bool isUnsigned);

struct CastMode {
  Rounding rounding = Rounding::NearestEven;
  bool wrap = false;
  bool unsignedSource = false;
  bool unsignedResult = false;
};

/// From the name of a round mode of hfusion or hivm.
CastMode castModeNamed(llvm::StringRef name);

/// What foothill.convert does, by an arith op where there is one. Equal types need no conversion.
mlir::Value convert(Builder &b, mlir::Value value, mlir::Type type, CastMode mode = {});
/// A tensor with each element converted.
mlir::Value convertAll(Builder &b, mlir::Value tensor, mlir::Type element, CastMode mode = {});

} // namespace foothill::arrays
