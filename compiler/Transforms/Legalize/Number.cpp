#include "compiler/Transforms/Legalize/Number.h"

#include "compiler/Dialect/Foothill/Foothill.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace foothill::legalize {
namespace {

/// The ops of a function on floats, signed and unsigned integers.
struct Spelling {
  Function function;
  StringLiteral floats, signedIntegers, unsignedIntegers;
};

constexpr Spelling spellings[] = {
    {Function::Abs, "math.absf", "math.absi", "math.absi"},
    {Function::Neg, "arith.negf", "", ""},
    {Function::Sqrt, "math.sqrt", "", ""},
    {Function::Rsqrt, "math.rsqrt", "", ""},
    {Function::Exp, "math.exp", "", ""},
    {Function::Log, "math.log", "", ""},
    {Function::Add, "arith.addf", "arith.addi", "arith.addi"},
    {Function::Sub, "arith.subf", "arith.subi", "arith.subi"},
    {Function::Mul, "arith.mulf", "arith.muli", "arith.muli"},
    {Function::Div, "arith.divf", "arith.divsi", "arith.divui"},
    {Function::Rem, "arith.remf", "arith.remsi", "arith.remui"},
    {Function::Pow, "math.powf", "math.ipowi", "math.ipowi"},
    {Function::Min, "arith.minimumf", "arith.minsi", "arith.minui"},
    {Function::Max, "arith.maximumf", "arith.maxsi", "arith.maxui"},
    {Function::And, "", "arith.andi", "arith.andi"},
    {Function::Or, "", "arith.ori", "arith.ori"},
    {Function::Xor, "", "arith.xori", "arith.xori"},
    {Function::Shl, "", "arith.shli", "arith.shli"},
    {Function::Shr, "", "arith.shrsi", "arith.shrui"},
    {Function::Select, "arith.select", "arith.select", "arith.select"}};

Value compare(Function function, Number a, Number b, bool isUnsigned) {
  size_t index = static_cast<size_t>(function) - static_cast<size_t>(Function::Eq);
  if (isa<FloatType>(a.type())) {
    using enum arith::CmpFPredicate;
    static constexpr arith::CmpFPredicate predicates[] = {OEQ, UNE, OLT, OLE, OGT, OGE};
    return a.builder->create<arith::CmpFOp>(predicates[index], a.value, b.value);
  }
  using enum arith::CmpIPredicate;
  static constexpr arith::CmpIPredicate predicates[2][6] = {{eq, ne, slt, sle, sgt, sge},
                                                            {eq, ne, ult, ule, ugt, uge}};
  return a.builder->create<arith::CmpIOp>(predicates[isUnsigned][index], a.value, b.value);
}

Number asInteger(Number x) {
  return x.bitcastTo(*numberTypeOf(x.builder->getIntegerType(x.type().getIntOrFloatBitWidth())));
}

} // namespace

Number Number::constant(double number) const {
  if (!isa<FloatType>(type()))
    return bits(static_cast<int64_t>(number));
  return with(builder->create<arith::ConstantOp>(builder->getFloatAttr(type(), number)));
}

Number Number::bits(uint64_t pattern) const {
  APInt number = APInt(64, pattern).trunc(type().getIntOrFloatBitWidth());
  return with(builder->create<arith::ConstantOp>(builder->getIntegerAttr(type(), number)));
}

std::optional<double> Number::known() const {
  FloatAttr number;
  return matchPattern(value, m_Constant(&number)) ? std::optional(number.getValueAsDouble())
                                                  : std::nullopt;
}

Number Number::convert(const ScalarFunction &cast) const {
  DType from = cast.type, to = cast.resultType;
  Type result = signlessTypeOf(to, builder->getContext());
  bool widens = bitWidth(to) > bitWidth(from);
  // Where arith has the same conversion, its op folds and is easier to read.
  if (isFloat(from) && isFloat(to)) {
    if (widens)
      return with(builder->create<arith::ExtFOp>(result, value));
    if (bitWidth(to) < bitWidth(from) && cast.rounding == Rounding::NearestEven)
      return with(builder->create<arith::TruncFOp>(result, value));
  } else if (isFloat(to)) {
    if (cast.rounding == Rounding::NearestEven)
      return with(isSigned(from) ? builder->create<arith::SIToFPOp>(result, value).getResult()
                                 : builder->create<arith::UIToFPOp>(result, value).getResult());
  } else if (!isFloat(from) && (cast.wrap || holdsAllValues(to, from))) {
    if (result == type())
      return *this;
    if (!widens)
      return with(builder->create<arith::TruncIOp>(result, value));
    return with(isSigned(from) ? builder->create<arith::ExtSIOp>(result, value).getResult()
                               : builder->create<arith::ExtUIOp>(result, value).getResult());
  }
  return with(builder->create<ConvertOp>(result, value, cast.rounding, cast.wrap, cast.isUnsigned(),
                                         asSigned(to) != to));
}

Number Number::to(DType result, bool isUnsigned) const {
  DType from = *numberTypeOf(type(), isUnsigned);
  if (from == result)
    return *this;
  return convert({Function::Convert, from, result,
                  isFloat(result) ? Rounding::NearestEven : Rounding::TowardZero});
}

Number Number::wrapTo(DType result) const {
  return convert({Function::Convert, *numberTypeOf(type()), result, Rounding::TowardZero, true});
}

Number Number::bitcastTo(DType result) const {
  return with(
      builder->create<arith::BitcastOp>(signlessTypeOf(result, type().getContext()), value));
}

Number Number::rounded(Rounding rounding) const {
  return with(builder->create<ConvertOp>(type(), value, rounding, false, false, false));
}

Number apply(Function function, ArrayRef<Number> operands, bool isUnsigned) {
  Number last = operands.back();
  if (isComparison(function))
    return last.with(compare(function, operands[0], last, isUnsigned));
  if (function == Function::Not)
    return operands[0] ^ last.constant(-1);
  const Spelling &spelling =
      *llvm::find_if(spellings, [&](const Spelling &row) { return row.function == function; });
  OperationState state(last.builder->getLoc(), isa<FloatType>(last.type()) ? spelling.floats
                                               : isUnsigned ? spelling.unsignedIntegers
                                                            : spelling.signedIntegers);
  for (Number operand : operands)
    state.addOperands(operand.value);
  state.addTypes(last.type());
  return last.with(static_cast<OpBuilder *>(last.builder)->create(state)->getResult(0));
}

Number withSignOf(Number magnitude, Number sign) {
  Number bits = asInteger(sign);
  Number signBit = bits & bits.bits(uint64_t{1} << (bits.type().getIntOrFloatBitWidth() - 1));
  return (asInteger(magnitude) | signBit).bitcastTo(*numberTypeOf(sign.type()));
}

Number hasSignBit(Number x) { return withSignOf(x.constant(1), x) < 0; }

Number polynomial(Number x, ArrayRef<double> coefficients) {
  Number sum = x * coefficients.back();
  for (double coefficient : llvm::reverse(coefficients.drop_front().drop_back()))
    sum = (sum + coefficient) * x;
  return sum + coefficients.front();
}

} // namespace foothill::legalize
