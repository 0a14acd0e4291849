// What reductions and matrix products share.
#pragma once

#include "compiler/Reference/Noise.h"

namespace foothill::reference {

/// Bookkeeping in f64.
struct Wide {
  Builder &b;
  mlir::Value value;

  Wide(Builder &b, mlir::Value number) : b(b), value(arrays::convert(b, number, b.getF64Type())) {}
  Wide(Builder &b, double number) : Wide(b, arrays::constant(b, b.getF64Type(), number)) {}
  Wide operator+(Wide other) const {
    return {b, b.create<mlir::arith::AddFOp>(value, other.value)};
  }
  Wide operator*(Wide other) const {
    return {b, b.create<mlir::arith::MulFOp>(value, other.value)};
  }
  Wide operator+(double other) const { return *this + Wide(b, other); }
  Wide operator*(double other) const { return *this * Wide(b, other); }
  Wide apply(llvm::StringRef function) const {
    return {b, arrays::applyFunction(b, function, value)};
  }
};

mlir::Type accumulatorOf(mlir::Type type);

/// A sum that may be off by `roundings` of its accumulator, and that may have been rounded to the
/// type of `start` before that was added.
mlir::Value perturbSum(Builder &b, Noise &noise, mlir::Value sum, Wide roundings,
                       mlir::Value start);

/// Frees those that are not null.
void release(Builder &b, mlir::ValueRange buffers);

} // namespace foothill::reference
