// The part of RoutineBuilder that knows about integers: folding, and division that rounds.

#include "compiler/Emit/RoutineBuilder.h"

#include "llvm/Support/MathExtras.h"

using namespace foothill;
using namespace foothill::emit;

static int64_t wrapTo(DType type, uint64_t bits) {
  unsigned width = bitWidth(type);
  return isSigned(type) ? llvm::SignExtend64(bits, width)
                        : static_cast<int64_t>(bits & llvm::maskTrailingOnes<uint64_t>(width));
}

/// Leaves to the simulator whatever C++ does not define.
static std::optional<uint64_t> evaluate(Function function, int64_t a, int64_t b) {
  switch (function) {
  case Function::Add:
    return uint64_t(a) + b;
  case Function::Sub:
    return uint64_t(a) - b;
  case Function::Mul:
    return uint64_t(a) * b;
  case Function::Div:
    return b > 0 ? std::optional<uint64_t>(a / b) : std::nullopt;
  case Function::Rem:
    return b > 0 ? std::optional<uint64_t>(a % b) : std::nullopt;
  case Function::Shr:
    return b >= 0 && b < 64 ? std::optional<uint64_t>(a >> b) : std::nullopt;
  case Function::Min:
    return std::min(a, b);
  case Function::Max:
    return std::max(a, b);
  case Function::And:
    return a & b;
  case Function::Or:
    return a | b;
  case Function::Xor:
    return a ^ b;
  case Function::Eq:
    return a == b;
  case Function::Ne:
    return a != b;
  case Function::Lt:
    return a < b;
  case Function::Le:
    return a <= b;
  case Function::Gt:
    return a > b;
  case Function::Ge:
    return a >= b;
  default:
    return std::nullopt;
  }
}

/// The operand with which `function` returns its other one.
static std::optional<int64_t> neutralOf(Function function, DType type) {
  if (llvm::is_contained({Function::Mul, Function::Div}, function))
    return 1;
  if (function == Function::And)
    return wrapTo(type, ~0ULL);
  if (llvm::is_contained(
          {Function::Add, Function::Sub, Function::Or, Function::Xor, Function::Shl, Function::Shr},
          function))
    return 0;
  return std::nullopt;
}

std::optional<Reg> RoutineBuilder::fold(Modes modes, DType result, llvm::ArrayRef<Operand> inputs) {
  Function function = modes.function;
  DType type = inputs[0].type;
  Reg first = inputs[0].value;
  std::optional<int64_t> a = constantIn(first);
  if (function == Function::Select && (a || inputs[1].value == inputs[2].value))
    return inputs[a == 0 ? 2 : 1].value;
  if (isFloat(type) || isFloat(result))
    return std::nullopt;

  if (function == Function::Copy || (function == Function::Convert && modes.wrap)) {
    bool fits = bitWidth(result) > bitWidth(type) && (isSigned(result) || !isSigned(type));
    if (type == result || bitWidth(result) == 64 || fits)
      return first;
    return a && result != DType::I1 ? std::optional(constant(wrapTo(result, *a))) : std::nullopt;
  }
  if (inputs.size() != 2 || type == DType::U64)
    return std::nullopt;

  Reg second = inputs[1].value;
  std::optional<int64_t> b = constantIn(second);
  if (std::optional<uint64_t> value = a && b ? evaluate(function, *a, *b) : std::nullopt)
    return constant(wrapTo(result, *value));
  std::optional<int64_t> neutral = neutralOf(function, type);
  if (neutral && b == neutral)
    return first;
  if (neutral && a == neutral &&
      !llvm::is_contained({Function::Sub, Function::Div, Function::Shl, Function::Shr}, function))
    return second;
  if ((function == Function::Mul || function == Function::And) && (a == 0 || b == 0))
    return constant(0);
  if (first == second && (function == Function::Min || function == Function::Max))
    return first;
  if (first == second && (function == Function::Sub || isComparison(function)))
    return constant(static_cast<int64_t>(*evaluate(function, 0, 0)));
  return std::nullopt;
}

static bool isPowerOfTwo(std::optional<int64_t> value) {
  return value > 0 && llvm::isPowerOf2_64(*value);
}

Reg RoutineBuilder::floorDiv(Reg a, Reg b, DType type) {
  std::optional<int64_t> divisor = constantIn(b);
  if (divisor && isPowerOfTwo(divisor))
    return apply(Function::Shr, type, {a, constant(llvm::Log2_64(*divisor))});
  Reg zero = constant(0);
  Reg rest = apply(Function::Rem, type, {a, b});
  Reg isOver = apply(Function::Lt, type, {rest, zero});
  if (divisor <= 0)
    isOver = select(apply(Function::Lt, type, {b, zero}), apply(Function::Gt, type, {rest, zero}),
                    isOver, DType::I1);
  return apply(Function::Sub, type, {apply(Function::Div, type, {a, b}), isOver});
}

Reg RoutineBuilder::ceilDiv(Reg a, Reg b, DType type) {
  // Extents are far from the ends of i64, so rounding up by adding is safe for them.
  if (type == DType::I64 && isPowerOfTwo(constantIn(b)))
    return floorDiv(add(a, sub(b, constant(1))), b);
  Reg isInexact = apply(Function::Ne, type, {apply(Function::Rem, type, {a, b}), constant(0)});
  return apply(Function::Add, type, {floorDiv(a, b, type), isInexact});
}

Reg RoutineBuilder::mod(Reg a, Reg b) {
  if (isPowerOfTwo(constantIn(b)))
    return apply(Function::And, DType::I64, {a, sub(b, constant(1))});
  return sub(a, mul(floorDiv(a, b), b));
}
