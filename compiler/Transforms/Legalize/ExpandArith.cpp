#include "compiler/Transforms/Legalize/Expansions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace foothill::legalize {
namespace {

Number expandComparison(arith::CmpFPredicate predicate, Number a, Number b) {
  using enum arith::CmpFPredicate;
  switch (predicate) {
  case ONE:
    return (a < b) | (a > b);
  case UEQ:
    return ~((a < b) | (a > b));
  case ULT:
    return ~(a >= b);
  case ULE:
    return ~(a > b);
  case UGT:
    return ~(a <= b);
  case UGE:
    return ~(a < b);
  case ORD:
    return a.value == b.value ? equal(a, a) : equal(a, a) & equal(b, b);
  case UNO:
    return a.value == b.value ? isNan(a) : isNan(a) | isNan(b);
  default:
    return a.with(a.builder->create<arith::ConstantIntOp>(predicate == AlwaysTrue, 1));
  }
}

/// As a signed number, a set bit is -1.
Number orderOfBits(arith::CmpIPredicate predicate, Number a, Number b) {
  using enum arith::CmpIPredicate;
  if (llvm::is_contained({ugt, uge, slt, sle}, predicate))
    std::swap(a, b);
  return llvm::is_contained({ult, ugt, slt, sgt}, predicate) ? ~a & b : ~a | b;
}

Number ignoringNan(Function extreme, Number a, Number b) {
  auto unlessNan = [](Number x, Number other) {
    return x.known() && !std::isnan(*x.known()) ? x : select(isNan(x), other, x);
  };
  return apply(extreme, {unlessNan(a, b), unlessNan(b, a)});
}

Number roundedDivision(Operation *op, Number a, Number b) {
  bool isUnsigned = isa<arith::CeilDivUIOp>(op);
  Number quotient = apply(Function::Div, {a, b}, isUnsigned);
  Number rest = a - quotient * b, inexact = unequal(rest, 0);
  if (isUnsigned)
    return select(inexact, quotient + 1, quotient);
  return isa<arith::FloorDivSIOp>(op) ? select(inexact & ((rest ^ b) < 0), quotient - 1, quotient)
                                      : select(inexact & ((rest ^ b) >= 0), quotient + 1, quotient);
}

/// Two estimates in f32, which are kept too small so that the rest keeps its sign, leave at most
/// one more divisor to take away.
Number divideInFloats(Number a, Number b) {
  Number divisor = b.to(DType::F32), dividend = a.to(DType::F32);
  Number reciprocal = (1 - 0x1p-21) / divisor;
  Number quotient = (dividend * reciprocal).to(DType::I32);
  quotient = quotient + ((a - quotient * b).to(DType::F32) * reciprocal).to(DType::I32);
  // Magnitudes are compared as negative numbers, which cannot overflow.
  Number rest = a - quotient * b, restSize = min(rest, -rest);
  Number step = select(dividend * divisor < 0, a.constant(-1), a.constant(1));
  return select(equal(min(restSize, min(b, -b)), restSize), quotient + step, quotient);
}

Number divide(const ScalarFunction &function, Number a, Number b) {
  Number quotient;
  if (holdsAllValues(DType::F32, function.type)) {
    bool isUnsigned = function.isUnsigned();
    quotient = a.to(DType::F32, isUnsigned) / b.to(DType::F32, isUnsigned);
    quotient = quotient.to(DType::I32).wrapTo(function.type);
  } else if (function.type == DType::I32) {
    quotient = divideInFloats(a, b);
  }
  if (!quotient || matchPattern(b.value, m_NonZero()))
    return quotient;
  return select(equal(b, 0), a.constant(-1), quotient);
}

/// One shift by a constant for each bit of the amount.
Number shiftInStages(const ScalarFunction &function, Number x, Number amount) {
  unsigned width = bitWidth(function.type);
  auto shiftWhere = [&](double mask, Number shifted) {
    x = select(unequal(amount & mask, 0), shifted, x);
  };
  for (unsigned step = 1; step < width; step *= 2)
    shiftWhere(step, apply(function.function, {x, x.constant(step)}, function.isUnsigned()));
  bool keepsSign = function.function == Function::Shr && !function.isUnsigned();
  shiftWhere(-static_cast<double>(width), keepsSign ? x >> (width - 1) : x.constant(0));
  return x;
}

/// From the products of halves of 16 bits.
Number highProduct(Number a, Number b, bool isUnsigned) {
  auto upper = [](Number x, bool asUnsigned) {
    return apply(Function::Shr, {x, x.constant(16)}, asUnsigned);
  };
  Number aLow = a & 0xffff, aHigh = upper(a, isUnsigned);
  Number bLow = b & 0xffff, bHigh = upper(b, isUnsigned);
  Number middle = aHigh * bLow + upper(aLow * bLow, true);
  Number carried = aLow * bHigh + (middle & 0xffff);
  return aHigh * bHigh + upper(middle, isUnsigned) + upper(carried, isUnsigned);
}

/// Flipping the top bit turns the unsigned order into the signed one.
Number inSignedOrder(const ScalarFunction &function, Number a, Number b) {
  Number top = a.bits(uint64_t{1} << (bitWidth(function.type) - 1));
  Number result = apply(function.function, {a + top, b + top});
  return isComparison(function.function) ? result : result + top;
}

Number expandOnBits(Function function, Number a, Number b) {
  using enum Function;
  if (function == Add || function == Sub || function == Ne)
    return a ^ b;
  if (function == Eq)
    return ~(a ^ b);
  return function == Mul ? a & b : Number();
}

Number expandOnIntegers(const ScalarFunction &function, ArrayRef<Number> operands) {
  using enum Function;
  Number a = operands.front(), b = operands.back();
  switch (function.function) {
  case Abs:
    return max(a, -a);
  case Not:
    return -1 - a;
  case Xor:
    return (a | b) - (a & b);
  case Div:
    return divide(function, a, b);
  case Rem:
    return a - apply(Div, operands, function.isUnsigned()) * b;
  case MulHigh:
    return bitWidth(function.type) == 32 ? highProduct(a, b, function.isUnsigned()) : Number();
  case Shl:
  case Shr:
    return shiftInStages(function, a, b);
  case Ne:
    return ~equal(a, b);
  case Min:
  case Max:
    return function.isUnsigned() ? inSignedOrder(function, a, b) : Number();
  case Lt:
  case Le:
  case Gt:
  case Ge:
    if (function.isUnsigned())
      return inSignedOrder(function, a, b);
    if (function.function == Gt || function.function == Le)
      std::swap(a, b);
    return apply(function.function == Lt || function.function == Gt ? Ne : Eq, {max(a, b), a});
  default:
    return {};
  }
}

/// Whether the low bits of the result follow from the low bits of the operands.
bool ignoresHighBits(Function function) {
  using enum Function;
  return llvm::is_contained({Add, Sub, Mul, And, Or, Xor, Not, Shl, Select}, function);
}

} // namespace

Number expandArith(Operation *op, ArrayRef<Number> operands) {
  if (operands.empty() || op->getNumResults() != 1)
    return {};
  Number a = operands.front(), b = operands.back();
  std::optional<DType> type = numberTypeOf(op->getResult(0).getType());
  if (!type || !numberTypeOf(a.type()))
    return {};
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return expandComparison(compare.getPredicate(), a, b);
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return orderOfBits(compare.getPredicate(), a, b);
  if (isa<arith::MaxNumFOp, arith::MinNumFOp>(op))
    return ignoringNan(isa<arith::MaxNumFOp>(op) ? Function::Max : Function::Min, a, b);
  if (isa<arith::FloorDivSIOp, arith::CeilDivSIOp, arith::CeilDivUIOp>(op))
    return roundedDivision(op, a, b);
  if (isa<arith::TruncIOp>(op))
    return unequal(a & 1, 0);
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return abs(a) >= 1;
  if (isa<arith::ExtSIOp, arith::SIToFPOp>(op))
    return 0 - a.to(*type);
  return {};
}

Number expandFunction(const ScalarFunction &function, ArrayRef<Number> operands) {
  Number a = operands.front(), b = operands.back();
  if (function.type == DType::I1)
    return expandOnBits(function.function, a, b);
  if (!isFloat(function.type))
    return expandOnIntegers(function, operands);
  switch (function.function) {
  case Function::Neg:
    return -a;
  case Function::Rsqrt:
    return bitWidth(function.type) >= 32 ? 1 / sqrt(a) : Number();
  case Function::Pow: {
    DType wide = function.type == DType::F64 ? DType::F64 : DType::F32;
    auto widen = [&](Number x) { return x.known() ? x.to(wide).constant(*x.known()) : x.to(wide); };
    Number result =
        power(widen(a), widen(b),
              holdsAllValues(DType::F16, function.type) ? Accuracy::Half : Accuracy::Full);
    return result ? result.to(function.type) : result;
  }
  default:
    return {};
  }
}

Number computeIn(DType wide, const ScalarFunction &function, ArrayRef<Number> operands) {
  using enum Function;
  DType type = function.type;
  Function what = function.function;
  bool onlyChooses = isComparison(what) || what == Min || what == Max || what == Select;
  if (bitWidth(wide) <= bitWidth(type) || !holdsAllValues(wide, type) || what == Copy ||
      (isFloat(wide) && !isFloat(type) && !onlyChooses) || (type == DType::I1) ||
      (what == MulHigh && bitWidth(wide) < 2 * bitWidth(type)))
    return {};

  SmallVector<Number> widened(operands.take_front(inputCount(what)));
  for (Number &operand : MutableArrayRef(widened).drop_front(what == Select))
    operand = operand.to(wide, function.isUnsigned() && !ignoresHighBits(what));
  Number result =
      what == MulHigh ? (widened[0] * widened[1]) >> bitWidth(type) : apply(what, widened);
  if (isComparison(what))
    return result;
  return isFloat(wide) ? result.to(type) : result.wrapTo(type);
}

} // namespace foothill::legalize
