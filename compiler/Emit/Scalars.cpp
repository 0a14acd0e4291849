// Arithmetic on the scalar unit: arith, math, index, affine and foothill.convert.

#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Emit/Emitter.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace foothill;
using namespace foothill::emit;

namespace {
struct Meaning {
  Function function;
  bool isUnsigned = false;
};
} // namespace

/// The ops that are one instruction, by their name within arith, index or math.
static const llvm::StringMap<Meaning> &simpleOps() {
  using enum Function;
  static const llvm::StringMap<Meaning> table = {
      {"addi", {Add}},        {"addf", {Add}},        {"add", {Add}},
      {"subi", {Sub}},        {"subf", {Sub}},        {"sub", {Sub}},
      {"muli", {Mul}},        {"mulf", {Mul}},        {"mul", {Mul}},
      {"divsi", {Div}},       {"divf", {Div}},        {"divs", {Div}},
      {"divfhp", {Div}},      {"divui", {Div, true}}, {"divu", {Div, true}},
      {"remsi", {Rem}},       {"remf", {Rem}},        {"rems", {Rem}},
      {"remui", {Rem, true}}, {"remu", {Rem, true}},  {"minsi", {Min}},
      {"minimumf", {Min}},    {"mins", {Min}},        {"minui", {Min, true}},
      {"minu", {Min, true}},  {"maxsi", {Max}},       {"maximumf", {Max}},
      {"maxs", {Max}},        {"maxui", {Max, true}}, {"maxu", {Max, true}},
      {"andi", {And}},        {"and", {And}},         {"ori", {Or}},
      {"or", {Or}},           {"xori", {Xor}},        {"xor", {Xor}},
      {"shli", {Shl}},        {"shl", {Shl}},         {"shrsi", {Shr}},
      {"shrs", {Shr}},        {"shrui", {Shr, true}}, {"shru", {Shr, true}},
      {"negf", {Neg}},        {"absf", {Abs}},        {"absi", {Abs}},
      {"exp", {Exp}},         {"log", {Log}},         {"sqrt", {Sqrt}},
      {"rsqrt", {Rsqrt}},     {"powf", {Pow}},        {"ipowi", {Pow}}};
  return table;
}

/// Predicates are named alike in arith and index: "eq", "slt", "uge" and so on.
static Meaning comparisonOf(StringRef predicate) {
  return {*parseEnum<Function>(predicate.take_back(2)), predicate.starts_with("u")};
}

static std::optional<Rounding> roundingOf(Operation *op) {
  return llvm::StringSwitch<std::optional<Rounding>>(op->getName().getStringRef())
      .Case("math.roundeven", Rounding::NearestEven)
      .Case("math.round", Rounding::NearestAway)
      .Case("math.floor", Rounding::Down)
      .Case("math.ceil", Rounding::Up)
      .Case("math.trunc", Rounding::TowardZero)
      .Default(std::nullopt);
}

static Rounding roundingOf(arith::TruncFOp op) {
  constexpr Rounding inArithOrder[] = {Rounding::NearestEven, Rounding::Down, Rounding::Up,
                                       Rounding::TowardZero, Rounding::NearestAway};
  return inArithOrder[static_cast<size_t>(
      op.getRoundingmode().value_or(arith::RoundingMode::to_nearest_even))];
}

Reg RoutineEmitter::convert(const Operand &source, DType result, Modes modes) {
  modes.function = Function::Convert;
  return code.apply(modes, result, source);
}

Operand RoutineEmitter::readAs(Operand operand, bool isUnsigned) {
  if (!isUnsigned)
    return operand;
  DType type = asUnsigned(operand.type);
  if (!operand.isView() && type != operand.type)
    operand.value = convert(operand, type);
  operand.type = type;
  return operand;
}

/// As a signed number, true is -1.
Operand RoutineEmitter::extended(Value value, bool isUnsigned) {
  if (!isUnsigned && get(value).type == DType::I1)
    return inRegister(code.sub(code.constant(0), reg(value)));
  return readAs(get(value), isUnsigned);
}

Reg RoutineEmitter::applyTo(Function function, ValueRange inputs, bool isUnsigned) {
  DType type = get(inputs[0]).type;
  bool isBitwise = llvm::is_contained(
      {Function::And, Function::Or, Function::Xor, Function::Eq, Function::Ne}, function);
  std::vector<Operand> operands;
  for (Value input : inputs)
    operands.push_back(extended(input, isUnsigned || (isBitwise && type == DType::I1)));
  DType result = isComparison(function) ? DType::I1 : operands[0].type;
  Reg output = code.apply({.function = function}, result, operands);
  return isComparison(function) || result == type ? output
                                                  : convert(inRegister(output, result), type);
}

Reg RoutineEmitter::compareFloats(Operation *op) {
  StringRef predicate = stringifyEnum(cast<arith::CmpFOp>(op).getPredicate());
  auto holds = [&](Function function) { return applyTo(function, op->getOperands(), false); };
  auto either = [&](Reg a, Reg b) { return code.apply(Function::Or, DType::I1, {a, b}); };
  auto negated = [&](Reg a) { return code.apply(Function::Xor, DType::I1, {a, code.constant(1)}); };
  if (predicate == "true" || predicate == "false")
    return code.constant(predicate == "true");
  if (predicate == "ord" || predicate == "uno") {
    Reg ordered = either(holds(Function::Lt), holds(Function::Ge));
    return predicate == "ord" ? ordered : negated(ordered);
  }
  if (predicate == "one" || predicate == "ueq") {
    Reg differs = either(holds(Function::Lt), holds(Function::Gt));
    return predicate == "one" ? differs : negated(differs);
  }
  if (predicate.starts_with("o") || predicate == "une")
    return holds(comparisonOf(predicate).function);
  return negated(holds(llvm::StringSwitch<Function>(predicate)
                           .Case("ult", Function::Ge)
                           .Case("ule", Function::Gt)
                           .Case("ugt", Function::Le)
                           .Default(Function::Lt)));
}

Reg RoutineEmitter::evaluate(AffineExpr expression, unsigned dimensions, ValueRange inputs) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expression))
    return code.constant(constant.getValue());
  if (auto dimension = dyn_cast<AffineDimExpr>(expression))
    return reg(inputs[dimension.getPosition()]);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expression))
    return reg(inputs[dimensions + symbol.getPosition()]);
  auto binary = cast<AffineBinaryOpExpr>(expression);
  Reg a = evaluate(binary.getLHS(), dimensions, inputs);
  Reg b = evaluate(binary.getRHS(), dimensions, inputs);
  switch (binary.getKind()) {
  case AffineExprKind::Add:
    return code.add(a, b);
  case AffineExprKind::Mul:
    return code.mul(a, b);
  case AffineExprKind::Mod:
    return code.mod(a, b);
  case AffineExprKind::FloorDiv:
    return code.floorDiv(a, b);
  default:
    return code.ceilDiv(a, b);
  }
}

void RoutineEmitter::emitSelect(Operation *op) {
  auto select = cast<arith::SelectOp>(op);
  Operand chosen = get(select.getTrueValue());
  Operand other = get(select.getFalseValue());
  if (chosen.space != other.space || chosen.sizes.size() != other.sizes.size() ||
      chosen.isView() != isa<BaseMemRefType>(select.getType()))
    return refuse("chooses between buffers in different memories");
  SmallVector<Reg> alternatives;
  forEachRegister(other, [&](Reg part) { alternatives.push_back(part); });
  const Reg *alternative = alternatives.begin();
  forEachRegister(chosen, [&](Reg &part) {
    part = code.select(reg(select.getCondition()), part, *alternative++,
                       chosen.isView() ? DType::I64 : chosen.type);
  });
  set(select.getResult(), chosen);
}

std::optional<Reg> RoutineEmitter::emitConversion(Operation *op) {
  Value input = op->getOperand(0);
  DType type = *dtypeOf(op->getResult(0).getType());
  auto toInteger = [&](const Operand &source, bool isUnsigned, Modes modes) {
    DType wanted = isUnsigned ? asUnsigned(type) : type;
    Reg result = convert(source, wanted, modes);
    return wanted == type ? result : convert(inRegister(result, wanted), type);
  };
  if (auto chip = dyn_cast<ConvertOp>(op))
    return toInteger(readAs(get(input), chip.getUnsignedSource()), chip.getUnsignedResult(),
                     {.rounding = chip.getRounding(), .wrap = chip.getWrap() && type != DType::I1});
  if (isa<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp, index::CastSOp, arith::SIToFPOp,
          arith::ExtFOp>(op))
    return convert(extended(input, false), type, {.wrap = !isFloat(type)});
  if (isa<arith::ExtUIOp, arith::IndexCastUIOp, index::CastUOp, arith::UIToFPOp>(op))
    return convert(extended(input, true), type, {.wrap = !isFloat(type)});
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return toInteger(get(input), isa<arith::FPToUIOp>(op), {.rounding = Rounding::TowardZero});
  if (auto truncation = dyn_cast<arith::TruncFOp>(op))
    return convert(get(input), type, {.rounding = roundingOf(truncation)});
  if (std::optional<Rounding> rounding = roundingOf(op))
    return convert(get(input), type, {.rounding = *rounding});
  if (isa<arith::BitcastOp, UnrealizedConversionCastOp>(op) &&
      bitWidth(type) == bitWidth(get(input).type))
    return code.apply({.function = Function::Copy}, type, get(input));
  return std::nullopt;
}

std::optional<Reg> RoutineEmitter::emitArithmetic(Operation *op) {
  ValueRange inputs = op->getOperands();
  DType type = *dtypeOf(op->getResult(0).getType());
  auto simply = [&](Meaning meaning) {
    return applyTo(meaning.function, inputs, meaning.isUnsigned);
  };
  auto extreme = [&](AffineMap map, Function function) {
    Reg best = evaluate(map.getResult(0), map.getNumDims(), inputs);
    for (AffineExpr expression : map.getResults().drop_front())
      best =
          code.apply(function, DType::I64, {best, evaluate(expression, map.getNumDims(), inputs)});
    return best;
  };
  if (isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op))
    return extreme(cast<AffineMapAttr>(*op->getInherentAttr("map")).getValue(),
                   isa<affine::AffineMinOp>(op) ? Function::Min : Function::Max);
  if (auto simple = simpleOps().find(op->getName().stripDialect());
      simple != simpleOps().end() && op->getName().getDialectNamespace() != "llvm")
    return simply(simple->second);
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return simply(comparisonOf(stringifyEnum(compare.getPredicate())));
  if (auto compare = dyn_cast<index::CmpOp>(op))
    return simply(comparisonOf(stringifyEnum(compare.getPred())));
  if (isa<arith::CmpFOp>(op))
    return compareFloats(op);
  if (isa<arith::FloorDivSIOp, index::FloorDivSOp>(op))
    return code.floorDiv(reg(inputs[0]), reg(inputs[1]), type);
  if (isa<arith::CeilDivSIOp, index::CeilDivSOp>(op))
    return code.ceilDiv(reg(inputs[0]), reg(inputs[1]), type);
  if (isa<arith::CeilDivUIOp, index::CeilDivUOp>(op)) {
    Reg isInexact =
        code.apply(Function::Ne, type, {simply({Function::Rem, true}), code.constant(0)});
    return code.apply(Function::Add, type, {simply({Function::Div, true}), isInexact});
  }
  if (isa<arith::MinNumFOp, arith::MaxNumFOp>(op)) {
    Reg best = simply({isa<arith::MinNumFOp>(op) ? Function::Min : Function::Max});
    for (auto [tested, other] : {std::pair(inputs[0], inputs[1]), {inputs[1], inputs[0]}})
      best = code.select(applyTo(Function::Ne, {tested, tested}, false), reg(other), best, type);
    return best;
  }
  return inputs.size() == 1 ? emitConversion(op) : std::nullopt;
}

bool RoutineEmitter::emitScalar(Operation *op) {
  if (isa<arith::SelectOp>(op)) {
    emitSelect(op);
    return true;
  }
  auto isShaped = llvm::IsaPred<ShapedType>;
  if (op->getNumResults() == 0 || llvm::any_of(op->getOperandTypes(), isShaped) ||
      llvm::any_of(op->getResultTypes(), isShaped))
    return false;
  Value result = op->getResult(0);
  DType type = *dtypeOf(result.getType());
  APInt integer;
  APFloat real(0.0);
  if (isa<ub::PoisonOp>(op)) {
    set(result, code.constant(0));
  } else if (matchPattern(result, m_ConstantInt(&integer))) {
    set(result, code.constant(isSigned(type) ? integer.getSExtValue()
                                             : static_cast<int64_t>(integer.getZExtValue())));
  } else if (matchPattern(result, m_ConstantFloat(&real))) {
    set(result, code.constant(static_cast<int64_t>(real.bitcastToAPInt().getZExtValue())));
  } else if (isa<arith::MulSIExtendedOp, arith::MulUIExtendedOp>(op)) {
    set(result, applyTo(Function::Mul, op->getOperands(), false));
    set(op->getResult(1),
        applyTo(Function::MulHigh, op->getOperands(), isa<arith::MulUIExtendedOp>(op)));
  } else if (isa<arith::AddUIExtendedOp>(op)) {
    set(result, applyTo(Function::Add, op->getOperands(), false));
    set(op->getResult(1), applyTo(Function::Lt, {result, op->getOperand(0)}, true));
  } else if (std::optional<Reg> computed = emitArithmetic(op)) {
    set(result, *computed);
  } else {
    return false;
  }
  return true;
}
