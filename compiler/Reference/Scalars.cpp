// Gives each scalar op the meaning that it has on the chip, in ops that LLVM defines for all
// inputs.
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Reference/Noise.h"
#include "compiler/Reference/Numbers.h"
#include "compiler/Support/IR.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>

using namespace mlir;
using namespace foothill::arrays;

namespace foothill::reference {

/// How many units in the last place of an f32 a library function may be off.
constexpr double libraryUlps = 2;

static Value withInteger(Builder &b, StringRef name, Value value, int64_t operand) {
  return applyFunction(b, name, {value, constant(b, value.getType(), operand)}, true);
}

static Value roundToBF16(Builder &b, Value value) {
  Value bits = b.create<arith::BitcastOp>(b.getI32Type(), value);
  Value isOdd = withInteger(b, "and", withInteger(b, "shr", bits, 16), 1);
  Value rounded = applyFunction(b, "add", {withInteger(b, "add", bits, 0x7fff), isOdd});
  bits = b.create<arith::SelectOp>(applyFunction(b, "isnan", value),
                                   withInteger(b, "or", bits, 0x400000), rounded);
  return b.create<arith::BitcastOp>(
      b.getBF16Type(), b.create<arith::TruncIOp>(b.getI16Type(), withInteger(b, "shr", bits, 16)));
}

static Value convertInSoftware(Builder &b, Value value, Type type, CastMode mode) {
  auto dtypeOf = [&](Type number, bool isUnsigned) {
    if (isUnsigned && number.isInteger() && !number.isInteger(1))
      number = b.getIntegerType(number.getIntOrFloatBitWidth(), false);
    return hivm::dtypeOf(number);
  };
  std::optional<DType> from = dtypeOf(signlessOf(value.getType()), mode.unsignedSource);
  std::optional<DType> to = dtypeOf(signlessOf(type), mode.unsignedResult);
  if (!from || !to)
    return nullptr;
  auto reinterpret = [&](Value bits, Type as) -> Value {
    if (bits.getType() == as)
      return bits;
    if (isa<FloatType>(as) || isa<FloatType>(bits.getType()))
      return b.create<arith::BitcastOp>(as, bits);
    return b.create<UnrealizedConversionCastOp>(as, bits).getResult(0);
  };
  Value bits = reinterpret(value, b.getIntegerType(bitWidth(*from)));
  if (isFloat(*from) || isFloat(*to) || bitWidth(*from) != bitWidth(*to) || !mode.wrap) {
    auto how = std::bit_cast<uint32_t>(Conversion{*from, *to, mode.rounding, mode.wrap});
    bits = call(b, "convert", b.getI64Type(),
                {convert(b, bits, b.getI64Type(), {.unsignedSource = true}),
                 constant(b, b.getI32Type(), how)});
  }
  return reinterpret(convert(b, bits, b.getIntegerType(bitWidth(*to)), {.wrap = true}), type);
}

/// LLVM converts among f16, f32 and f64, and from integers, to nearest. It knows no fp8.
static Value convertNumber(Builder &b, Value value, Type type, CastMode mode = {}) {
  Type from = value.getType(), f32 = b.getF32Type();
  bool toWide = type.isF32() || type.isF64();
  if (from.isBF16() && toWide) {
    Value bits = b.create<arith::BitcastOp>(b.getI16Type(), value);
    bits = withInteger(b, "shl", b.create<arith::ExtUIOp>(b.getI32Type(), bits), 16);
    return convert(b, b.create<arith::BitcastOp>(f32, bits), type);
  }
  if (from != type && mode.rounding == Rounding::NearestEven) {
    bool fromNative = from.isF16() || from.isF32() || from.isF64() || from.isSignlessInteger();
    if (fromNative && toWide)
      return convert(b, value, type, mode);
    // An integer that f32 cannot hold overflows f16 anyway.
    if (fromNative && type.isF16() && !from.isF64())
      return convert(b, convert(b, value, f32, mode), type);
    if (from.isF32() && type.isBF16())
      return roundToBF16(b, value);
  }
  return convertInSoftware(b, value, type, mode);
}

static Value lowerConversion(Builder &b, Operation *op) {
  CastMode mode = {.unsignedSource = isa<arith::UIToFPOp>(op),
                   .unsignedResult = isa<arith::FPToUIOp>(op)};
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    mode.rounding = Rounding::TowardZero;
  if (auto full = dyn_cast<ConvertOp>(op))
    mode = {full.getRounding(), full.getWrap(), full.getUnsignedSource(), full.getUnsignedResult()};
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op); narrowing && narrowing.getRoundingmode()) {
    constexpr Rounding inArithOrder[] = {Rounding::NearestEven, Rounding::Down, Rounding::Up,
                                         Rounding::TowardZero, Rounding::NearestAway};
    mode.rounding = inArithOrder[static_cast<size_t>(*narrowing.getRoundingmode())];
  }
  return convertNumber(b, op->getOperand(0), op->getResult(0).getType(), mode);
}

static Value cloneOn(Builder &b, Operation *op, ValueRange operands) {
  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  if (!isa<arith::CmpFOp>(op))
    copy->getResult(0).setType(operands[0].getType());
  if (auto flagged = dyn_cast<arith::ArithFastMathInterface>(copy))
    copy->setAttr(flagged.getFastMathAttrName(),
                  b.getAttr<arith::FastMathFlagsAttr>(arith::FastMathFlags::none));
  return copy->getResult(0);
}

static Value guardDivision(Builder &b, Operation *op) {
  Value x = op->getOperand(0), y = op->getOperand(1), one = constant(b, y.getType(), 1);
  bool isRemainder = isa<arith::RemSIOp, arith::RemUIOp>(op);
  Value byZero = withInteger(b, "eq", y, 0);
  Value divisor = b.create<arith::SelectOp>(byZero, one, y);
  if (isa<arith::DivSIOp, arith::RemSIOp>(op)) {
    // The most negative number over -1 wraps to itself.
    Value lowest = identityOf(b, "max", x.getType(), false);
    Value overflows =
        applyFunction(b, "and", {applyFunction(b, "eq", {x, lowest}), withInteger(b, "eq", y, -1)});
    divisor = b.create<arith::SelectOp>(overflows, one, divisor);
  }
  return b.create<arith::SelectOp>(byZero, isRemainder ? x : constant(b, x.getType(), -1),
                                   cloneOn(b, op, {x, divisor}));
}

static Value guardShift(Builder &b, Operation *op) {
  Value x = op->getOperand(0), y = op->getOperand(1);
  int64_t width = x.getType().isIndex() ? 64 : x.getType().getIntOrFloatBitWidth();
  Value shifted = cloneOn(b, op, {x, withInteger(b, "min", y, width - 1)});
  if (isa<arith::ShRSIOp>(op))
    return shifted;
  return b.create<arith::SelectOp>(withInteger(b, "le", y, width - 1), shifted,
                                   constant(b, x.getType(), 0));
}

static Value raiseInteger(Builder &b, Operation *op) {
  Values operands = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return convert(b, operand, b.getI64Type()); });
  return convert(b, call(b, "integerPower", b.getI64Type(), operands), op->getResult(0).getType(),
                 {.wrap = true});
}

/// On operands of f32 or f64. What LLVM has no exact intrinsic for goes to the C library.
static Value evaluate(Builder &b, Operation *op, ValueRange operands) {
  using namespace math;
  if (isa<FPowIOp>(op))
    return b.create<PowFOp>(operands);
  if (!isa<AcosOp, AcoshOp, AsinOp, AsinhOp, AtanOp, Atan2Op, AtanhOp, CbrtOp, CoshOp, ErfOp,
           ExpM1Op, Log1pOp, SinhOp, TanOp, TanhOp>(op))
    return cloneOn(b, op, operands);
  Type type = operands[0].getType();
  return call(b, (op->getName().stripDialect() + (type.isF32() ? "f" : "")).str(), type, operands);
}

/// A function that the chip builds from several operations, on f64 operands.
static Value evaluateRoughly(Builder &b, Operation *op, Values operands, Noise &noise) {
  Type f64 = b.getF64Type();
  FloatType working = op->getResult(0).getType().isF64() ? b.getF64Type() : b.getF32Type();
  auto apply = [&](StringRef name, ValueRange values) { return applyFunction(b, name, values); };
  auto ulpsOf = [&](Value value) {
    return apply("mul", {apply("abs", value), constant(b, f64, 2 * unitRoundoff(working))});
  };
  // Near a zero, reducing the angle leaves an error that is small only beside the angle.
  if (isa<math::SinOp, math::CosOp, math::TanOp>(op))
    operands[0] = noise.shift(b, operands[0], ulpsOf(operands[0]));
  Value exact = evaluate(b, op, operands);

  Value ulps = constant(b, f64, libraryUlps);
  // These go through exp, whose result is as far off, relatively, as its argument absolutely.
  if (isa<math::PowFOp, math::FPowIOp, math::Exp2Op>(op)) {
    Value exponent = apply("abs", apply("log", apply("abs", exact)));
    ulps = apply("add", {ulps, apply("minnumf", {exponent, constant(b, f64, 750)})});
  }
  double underflow = std::ldexp(1, APFloat::semanticsMinExponent(working.getFloatSemantics()));
  return noise.shift(
      b, exact, apply("add", {apply("mul", {ulps, ulpsOf(exact)}), constant(b, f64, underflow)}));
}

/// Narrow floats are computed in f32 and rounded back, which for basic operations is exact.
static Value lowerFloatOp(Builder &b, Operation *op, Noise *noise) {
  using namespace arith;
  using namespace math;
  auto type = cast<FloatType>(op->getOperand(0).getType());
  bool isBasic = isa<AddFOp, SubFOp, MulFOp, DivFOp, SqrtOp, FmaOp>(op);
  bool isLibrary = !isBasic && isa<MathDialect>(op->getDialect()) &&
                   !isa<AbsFOp, CeilOp, CopySignOp, FloorOp, RoundOp, RoundEvenOp, TruncOp>(op);
  bool isPerturbed = noise && (isBasic || isLibrary) && !Noise::isExempt(op);
  Type working = isPerturbed || type.isF64() ? b.getF64Type() : b.getF32Type();
  Values operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return operand.getType() == working ? operand : convertNumber(b, operand, working);
  });
  if (llvm::is_contained(operands, nullptr))
    return nullptr;
  Value result = isPerturbed && isLibrary ? evaluateRoughly(b, op, operands, *noise)
                                          : evaluate(b, op, operands);
  if (isPerturbed)
    result = noise->round(b, result, type);
  return isa<CmpFOp>(op) || result.getType() == type ? result : convertNumber(b, result, type);
}

static Value lowerScalar(Builder &b, Operation *op, Noise *noise) {
  using namespace arith;
  if (isa<ConvertOp, ExtFOp, TruncFOp, SIToFPOp, UIToFPOp, FPToSIOp, FPToUIOp>(op))
    return lowerConversion(b, op);
  if (isa<math::IPowIOp>(op))
    return raiseInteger(b, op);
  if (isa<FloatType>(op->getOperand(0).getType()) && !isa<BitcastOp>(op))
    return lowerFloatOp(b, op, noise);
  APInt second;
  bool isPositive = op->getNumOperands() == 2 &&
                    matchPattern(op->getOperand(1), m_ConstantInt(&second)) &&
                    second.isStrictlyPositive();
  if (isa<DivSIOp, DivUIOp, RemSIOp, RemUIOp>(op) && !isPositive)
    return guardDivision(b, op);
  if (isa<ShLIOp, ShRSIOp, ShRUIOp>(op) && !(isPositive && second.ult(second.getBitWidth())))
    return guardShift(b, op);
  return nullptr;
}

void lowerScalars(func::FuncOp function, Noise *noise) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (isa<arith::ArithDialect, math::MathDialect, FoothillDialect>(op->getDialect()) &&
        op->getNumOperands() > 0 && op->getResult(0).getType().isIntOrIndexOrFloat())
      ops.push_back(op);
  });
  for (Operation *op : ops) {
    Builder b(op->getLoc(), op);
    if (Value result = lowerScalar(b, op, noise)) {
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
    }
  }
}

} // namespace foothill::reference
