// The freedom that a right result has, made into small random changes of the evaluation.
#pragma once

#include "compiler/Reference/Lowering.h"

namespace foothill::reference {

/// Works on f64 values. Each choice is a function of the place, the sample and the value, so that
/// equal values stay equal.
class Noise {
public:
  explicit Noise(mlir::func::FuncOp function);

  /// `value` plus or minus `amount`. In some samples all values at one place move the same way, as
  /// they do under a biased approximation.
  mlir::Value shift(Builder &b, mlir::Value value, mlir::Value amount);

  /// One of the two neighbours of `value` in `type`, as an f32 unless that is f64. An exact value
  /// stays.
  mlir::Value round(Builder &b, mlir::Value value, mlir::FloatType type);

  /// Shifts and then rounds the same way, so that a pair of samples reaches both extremes.
  mlir::Value shiftAndRound(Builder &b, mlir::Value value, mlir::Value amount,
                            mlir::FloatType type);

  /// Keeps an op from being perturbed, because its error is accounted for elsewhere.
  static mlir::Value exempt(mlir::Value result);
  static bool isExempt(mlir::Operation *op);

  /// One of two values, the same one throughout a sample.
  mlir::Value either(Builder &b, mlir::Value first, mlir::Value second);

private:
  mlir::Value choose(Builder &b, mlir::Value key);

  mlir::Value salt, isOpposite, shiftKeyMask;
  uint32_t places = 0;
};

/// Half the distance from 1 to the next number of the type.
double unitRoundoff(mlir::Type type);

} // namespace foothill::reference
