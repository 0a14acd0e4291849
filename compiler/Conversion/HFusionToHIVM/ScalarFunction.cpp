#include "compiler/Conversion/HFusionToHIVM/ScalarFunction.h"

#include "compiler/Dialect/Foothill/Foothill.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace foothill {
namespace {

using MaybeFunction = std::optional<Function>;

MaybeFunction comparisonOf(arith::CmpFPredicate predicate) {
  using enum arith::CmpFPredicate;
  static constexpr std::pair<arith::CmpFPredicate, Function> table[] = {
      {OEQ, Function::Eq}, {UNE, Function::Ne}, {OLT, Function::Lt},
      {OLE, Function::Le}, {OGT, Function::Gt}, {OGE, Function::Ge}};
  for (auto [candidate, function] : table)
    if (candidate == predicate)
      return function;
  return std::nullopt;
}

Function comparisonOf(arith::CmpIPredicate predicate) {
  using enum Function;
  static constexpr Function inOrderOfPredicates[] = {Eq, Ne, Lt, Le, Gt, Ge, Lt, Le, Gt, Ge};
  return inOrderOfPredicates[static_cast<size_t>(predicate)];
}

MaybeFunction functionOf(Operation *op) {
  using namespace arith;
  using enum Function;
  auto is = [](Function function) { return [=](Operation *) { return function; }; };
  return TypeSwitch<Operation *, MaybeFunction>(op)
      .Case<AddFOp, AddIOp>(is(Add))
      .Case<SubFOp, SubIOp>(is(Sub))
      .Case<MulFOp, MulIOp>(is(Mul))
      .Case<DivFOp, DivSIOp, DivUIOp>(is(Div))
      .Case<RemFOp, RemSIOp, RemUIOp>(is(Rem))
      .Case<MinimumFOp, MinSIOp, MinUIOp>(is(Min))
      .Case<MaximumFOp, MaxSIOp, MaxUIOp>(is(Max))
      .Case<MulSIExtendedOp, MulUIExtendedOp>(is(MulHigh))
      .Case<AndIOp>(is(And))
      .Case<OrIOp>(is(Or))
      .Case([](XOrIOp xorOp) {
        APInt bits;
        return matchPattern(xorOp.getRhs(), m_ConstantInt(&bits)) && bits.isAllOnes() ? Not : Xor;
      })
      .Case<ShLIOp>(is(Shl))
      .Case<ShRSIOp, ShRUIOp>(is(Shr))
      .Case<SelectOp>(is(Select))
      .Case<BitcastOp>(is(Copy))

      .Case<NegFOp>(is(Neg))
      .Case<CmpFOp, CmpIOp>([](auto compare) { return comparisonOf(compare.getPredicate()); })
      .Case<math::AbsFOp, math::AbsIOp>(is(Abs))
      .Case<math::ExpOp>(is(Exp))
      .Case<math::LogOp>(is(Log))
      .Case<math::SqrtOp>(is(Sqrt))
      .Case<math::RsqrtOp>(is(Rsqrt))
      .Case<math::PowFOp, math::IPowIOp>(is(Pow))
      .Case<ExtFOp, TruncFOp, ExtSIOp, ExtUIOp, TruncIOp, SIToFPOp, UIToFPOp, FPToSIOp, FPToUIOp,
            ConvertOp>(is(Convert))
      .Default([](Operation *) { return std::nullopt; });
}

bool readsUnsigned(Operation *op) {
  using namespace arith;
  if (auto compare = dyn_cast<CmpIOp>(op))
    return compare.getPredicate() >= CmpIPredicate::ult;
  if (auto convert = dyn_cast<ConvertOp>(op))
    return convert.getUnsignedSource();
  return isa<DivUIOp, RemUIOp, MinUIOp, MaxUIOp, MulUIExtendedOp, ShRUIOp, ExtUIOp, UIToFPOp>(op);
}

std::optional<ScalarFunction> conversionOf(Operation *op, DType from) {
  auto convert = dyn_cast<ConvertOp>(op);
  bool unsignedResult = convert ? convert.getUnsignedResult() : isa<arith::FPToUIOp>(op);
  std::optional<DType> to = numberTypeOf(op->getResult(0).getType(), unsignedResult);
  // The chip reads a bit as 0 or 1 and makes one by comparing with zero; these ops do otherwise.
  if (!to || (*to == DType::I1 && !convert) ||
      (from == DType::I1 && isa<arith::ExtSIOp, arith::SIToFPOp>(op)))
    return std::nullopt;

  ScalarFunction cast{Function::Convert, from, *to};
  if (convert) {
    cast.rounding = convert.getRounding();
    cast.wrap = convert.getWrap() && !isFloat(*to) && *to != DType::I1;
  } else if (auto truncate = dyn_cast<arith::TruncFOp>(op)) {
    using enum Rounding;
    static constexpr Rounding modes[] = {NearestEven, Down, Up, TowardZero, NearestAway};
    if (std::optional<arith::RoundingMode> mode = truncate.getRoundingmode())
      cast.rounding = modes[static_cast<size_t>(*mode)];
  } else if (isa<arith::FPToSIOp, arith::FPToUIOp>(op)) {
    cast.rounding = Rounding::TowardZero;
  } else {
    cast.wrap = isa<arith::TruncIOp>(op);
  }

  // Drop the distinctions that change no bit of the result.
  bool isExact = from != *to && holdsAllValues(asSigned(*to), from);
  if (cast.wrap || isExact)
    cast.resultType = asSigned(*to);
  if (cast.wrap && bitWidth(*to) <= bitWidth(from))
    cast.type = asSigned(from);
  if (isExact || (!isFloat(from) && !isFloat(*to)))
    cast.rounding = Rounding::NearestEven;
  cast.wrap &= !isExact;
  // Only the sign in the type's name changes.
  if (cast.type == cast.resultType && !isFloat(from) &&
      op->getOperand(0).getType() != op->getResult(0).getType())
    cast.function = Function::Copy;
  return cast;
}

/// The bits of a value's magnitude that a type keeps, and those of a float's exponent.
std::pair<unsigned, unsigned> precisionAndRange(DType type) {
  static constexpr std::pair<unsigned, unsigned> floats[] = {{4, 4}, {3, 5},  {11, 5},
                                                             {8, 8}, {24, 8}, {53, 11}};
  if (isFloat(type))
    return floats[static_cast<size_t>(type) - static_cast<size_t>(DType::F8E4M3)];
  return {bitWidth(type) - isSigned(type), 0};
}

} // namespace

std::optional<ScalarFunction> scalarFunctionOf(Operation *op) {
  MaybeFunction function = functionOf(op);
  if (!function)
    return std::nullopt;
  std::optional<DType> type = numberTypeOf(op->getOperands().back().getType(), readsUnsigned(op));
  if (!type)
    return std::nullopt;
  if (*function == Function::Convert)
    return conversionOf(op, *type);
  // DType::I1 cannot say that a set bit is -1, as it is to a signed op.
  if (*type == DType::I1 && (*function == Function::Min || *function == Function::Max))
    function = (*function == Function::Min) == readsUnsigned(op) ? Function::And : Function::Or;
  else if (*type == DType::I1 && *function >= Function::Lt && *function <= Function::Ge)
    return std::nullopt;
  return ScalarFunction{*function, *type, isComparison(*function) ? DType::I1 : *type};
}

Support supportOf(Opcode opcode, Function function, DType type, const Target &target) {
  if (!target.hasVectorOp(opcode, function, type))
    return Support::Scalar;
  return target.isEmulated(opcode, function, type) ? Support::Emulated : Support::Native;
}

Support supportOf(const ScalarFunction &function, const Target &target) {
  DType from = function.type, to = function.resultType;
  if (function.function == Function::Neg)
    return Support::Scalar; // HIVM has no op for it.
  if (function.function != Function::Convert)
    return supportOf(Opcode::Elementwise, function.function, from, target);
  // One attribute of vcast gives the sign of both sides.
  bool mixesSigns =
      !isFloat(from) && !isFloat(to) && isSigned(from) != isSigned(to) && !holdsAllValues(to, from);
  // Its one mode that wraps also truncates.
  bool roundsAndWraps = function.wrap && isFloat(from) && function.rounding != Rounding::TowardZero;
  return !mixesSigns && !roundsAndWraps && target.hasConversion(from, to, function.rounding)
             ? Support::Native
             : Support::Scalar;
}

Support supportOf(Operation *scalarOp, const Target &target) {
  std::optional<ScalarFunction> function = scalarFunctionOf(scalarOp);
  if (!function) {
    StringRef dialect = scalarOp->getName().getDialectNamespace();
    return dialect == "math" || dialect == "mathExt" ? Support::None : Support::Scalar;
  }
  Support support = supportOf(*function, target);
  // Without vector registers, all elements shift by the same amount.
  bool isShift = function->function == Function::Shl || function->function == Function::Shr;
  if (isShift && !target.registerBased &&
      scalarOp->getOperand(1).getParentBlock() == scalarOp->getBlock())
    return Support::Scalar;
  return support;
}

std::optional<DType> numberTypeOf(Type type, bool isUnsigned) {
  isUnsigned |= type.isUnsignedInteger();
  if (auto integer = dyn_cast<IntegerType>(type))
    type = IntegerType::get(type.getContext(), integer.getWidth());
  for (size_t index = 0; index < enumCount<DType>; ++index) {
    auto candidate = static_cast<DType>(index);
    if (!(isUnsigned && isSigned(candidate)) && type.isIntOrFloat() &&
        bitWidth(candidate) == type.getIntOrFloatBitWidth() &&
        signlessTypeOf(candidate, type.getContext()) == type)
      return candidate;
  }
  return std::nullopt;
}

Type signlessTypeOf(DType type, MLIRContext *context) {
  switch (type) {
  case DType::F8E4M3:
    return FloatType::getFloat8E4M3FN(context);
  case DType::F8E5M2:
    return FloatType::getFloat8E5M2(context);
  case DType::F16:
    return FloatType::getF16(context);
  case DType::BF16:
    return FloatType::getBF16(context);
  case DType::F32:
    return FloatType::getF32(context);
  case DType::F64:
    return FloatType::getF64(context);
  default:
    return IntegerType::get(context, bitWidth(type));
  }
}

DType asSigned(DType type) {
  constexpr int distance = static_cast<int>(DType::U8) - static_cast<int>(DType::I8);
  bool isUnsigned = type >= DType::U8 && type <= DType::U64;
  return isUnsigned ? static_cast<DType>(static_cast<int>(type) - distance) : type;
}

bool holdsAllValues(DType wide, DType narrow) {
  if (isSigned(narrow) && !isSigned(wide) && !isFloat(wide))
    return false;
  auto [widePrecision, wideRange] = precisionAndRange(wide);
  auto [narrowPrecision, narrowRange] = precisionAndRange(narrow);
  return widePrecision >= narrowPrecision && wideRange >= narrowRange;
}

} // namespace foothill
