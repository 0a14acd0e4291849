#include "compiler/Reference/Noise.h"

using namespace mlir;
using namespace foothill::arrays;

namespace foothill::reference {

constexpr StringLiteral exemptAttrName = "foothill.exempt";
// Odd multipliers that spread a change of one bit over the word.
constexpr int32_t mixers[] = {0x2c1b3c6d, 0x297a2d39, 0x5bd1e995};

static Value apply(Builder &b, StringRef name, Value value, int64_t operand) {
  Value second = b.create<arith::ConstantOp>(b.getIntegerAttr(value.getType(), operand));
  return applyFunction(b, name, {value, second}, /*isUnsigned=*/true);
}

static Value keyOf(Builder &b, Value value) {
  Value bits = b.create<arith::BitcastOp>(b.getI64Type(), value);
  bits = applyFunction(b, "xor", {bits, apply(b, "shr", bits, 32)});
  return b.create<arith::TruncIOp>(b.getI32Type(), bits);
}

double unitRoundoff(Type type) {
  return std::ldexp(1, -static_cast<int>(cast<FloatType>(type).getFPMantissaWidth()));
}

/// Samples come in pairs that make opposite choices. Every other pair shifts by place alone.
Noise::Noise(func::FuncOp function) {
  Builder b = Builder::atBlockBegin(function.getLoc(), &function.front());
  Value sample = call(b, "sample", b.getI32Type(), {});
  Value pair = apply(b, "shr", sample, 1);
  salt = apply(b, "mul", pair, mixers[2]);
  isOpposite = b.create<arith::TruncIOp>(b.getI1Type(), sample);
  shiftKeyMask = apply(b, "mul", apply(b, "and", pair, 1), -1);
}

Value Noise::choose(Builder &b, Value key) {
  Value place = apply(b, "add", salt, static_cast<int32_t>(++places * mixers[1]));
  Value hash = apply(b, "mul", applyFunction(b, "xor", {key, place}), mixers[0]);
  hash = apply(b, "mul", applyFunction(b, "xor", {hash, apply(b, "shr", hash, 15)}), mixers[1]);
  return applyFunction(b, "xor", {apply(b, "gt", hash, INT32_MAX), isOpposite});
}

Value Noise::either(Builder &b, Value first, Value second) {
  return b.create<arith::SelectOp>(choose(b, apply(b, "mul", salt, mixers[0])), first, second);
}

Value Noise::shift(Builder &b, Value value, Value amount) {
  Value upwards = choose(b, applyFunction(b, "and", {keyOf(b, value), shiftKeyMask}));
  Value moved = b.create<arith::AddFOp>(
      value, b.create<arith::SelectOp>(upwards, amount, b.create<arith::NegFOp>(amount)));
  return b.create<arith::SelectOp>(applyFunction(b, "isfinite", amount), moved, value);
}

static Value neighbourOf(Builder &b, Value value, FloatType type, Value isLarger) {
  if (type.isF64())
    return value;
  // With the smallest normal number added, a subnormal has its last place where that has.
  Type f64 = b.getF64Type();
  double least = std::ldexp(1, APFloat::semanticsMinExponent(type.getFloatSemantics()));
  Value size = applyFunction(b, "abs", value), smallest = constant(b, f64, least);
  Value lift = b.create<arith::SelectOp>(applyFunction(b, "lt", {size, smallest}), smallest,
                                         constant(b, f64, 0));
  Value bits = b.create<arith::BitcastOp>(b.getI64Type(), b.create<arith::AddFOp>(size, lift));
  int64_t dropped = (int64_t(1) << (53 - type.getFPMantissaWidth())) - 1;
  bits = b.create<arith::SelectOp>(isLarger, apply(b, "add", bits, dropped), bits);
  size = b.create<arith::BitcastOp>(f64, apply(b, "and", bits, ~dropped));
  Value rounded = applyFunction(b, "copysign", {b.create<arith::SubFOp>(size, lift), value});
  return convert(b, rounded, b.getF32Type());
}

Value Noise::round(Builder &b, Value value, FloatType type) {
  return neighbourOf(b, value, type, choose(b, keyOf(b, value)));
}

Value Noise::shiftAndRound(Builder &b, Value value, Value amount, FloatType type) {
  Value moved = shift(b, value, amount);
  Value hasGrown =
      applyFunction(b, "gt", {applyFunction(b, "abs", moved), applyFunction(b, "abs", value)});
  return neighbourOf(b, moved, type, hasGrown);
}

Value Noise::exempt(Value result) {
  result.getDefiningOp()->setAttr(exemptAttrName, UnitAttr::get(result.getContext()));
  return result;
}

bool Noise::isExempt(Operation *op) { return op->hasAttr(exemptAttrName); }

} // namespace foothill::reference
