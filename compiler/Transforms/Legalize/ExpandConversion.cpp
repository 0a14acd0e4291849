#include "compiler/Transforms/Legalize/Expansions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <deque>

using namespace mlir;

namespace foothill::legalize {
namespace {

/// Conversions in a row, of which at most one rounds.
struct Route {
  SmallVector<ScalarFunction, 4> steps;
  DType at;
  bool isWhole; ///< Whether the value is known to be a whole number.
};

/// The step from the end of `route` to `next`, if the whole conversion can still come out right.
std::optional<ScalarFunction> stepTo(DType next, const Route &route, const ScalarFunction &cast,
                                     const Target &target) {
  DType to = cast.resultType;
  ScalarFunction step{Function::Convert, route.at, next, cast.rounding};
  bool roundsToWhole = !isFloat(to) || cast.type == to;
  if (cast.wrap) {
    step.rounding = route.isWhole ? Rounding::TowardZero : cast.rounding;
    // The integer in between must keep the result's bits, and a float all of its own.
    bool keepsBits = isFloat(next) ? holdsAllValues(next, route.at)
                                   : isSigned(next) && bitWidth(next) >= bitWidth(to);
    if (!keepsBits)
      return std::nullopt;
    step.wrap = !isFloat(next);
    if (isFloat(next) && next != route.at)
      step.rounding = Rounding::NearestEven;
  } else if (next == route.at) {
    if (route.isWhole || !roundsToWhole)
      return std::nullopt;
  } else if (holdsAllValues(next, cast.type) && !(route.isWhole && isFloat(cast.type))) {
    step.rounding = Rounding::NearestEven;
  } else if (roundsToWhole) {
    if (!holdsAllValues(next, to) || (isFloat(next) && !route.isWhole))
      return std::nullopt;
    if (route.isWhole)
      step.rounding = Rounding::NearestEven;
  } else if (next != to) {
    // An integer that f32 rounds is too large for any narrower float but bf16.
    if (next != DType::F32 || isFloat(route.at) || to == DType::BF16)
      return std::nullopt;
  }
  return supportOf(step, target) == Support::Native ? std::optional(step) : std::nullopt;
}

std::optional<Route> shortestRoute(const ScalarFunction &cast, const Target &target) {
  std::deque<Route> open{{{}, cast.type, !isFloat(cast.type)}};
  std::array<std::array<bool, 2>, enumCount<DType>> reached{};
  for (; !open.empty(); open.pop_front())
    for (size_t index = 0; index < enumCount<DType>; ++index) {
      auto next = static_cast<DType>(index);
      Route route = open.front();
      std::optional<ScalarFunction> step = stepTo(next, route, cast, target);
      route.isWhole |= !isFloat(next) || next == route.at;
      if (!step || std::exchange(reached[index][route.isWhole], true))
        continue;
      route.steps.push_back(*step);
      route.at = next;
      if (next == cast.resultType && (route.isWhole || cast.type != next))
        return route;
      open.push_back(std::move(route));
    }
  return std::nullopt;
}

/// An f32 whose last bit is set if it is not exact, so that rounding it again does no harm.
Number roundedToOdd(Number integer, DType type) {
  Number truncated = integer.convert({Function::Convert, type, DType::F32, Rounding::TowardZero});
  Number isInexact = unequal(truncated.to(type), integer);
  return (truncated.bitcastTo(DType::I32) | isInexact.to(DType::I32)).bitcastTo(DType::F32);
}

/// Unsigned values, where the chip has no conversions of its own for them, are carried in a wider
/// signed type.
Number throughSignedType(ScalarFunction cast, Number source) {
  DType from = cast.type, to = cast.resultType;
  DType narrow = cast.isUnsigned() ? from : to;
  if (asSigned(narrow) == narrow || narrow == DType::U64)
    return {};
  DType wide = narrow == DType::U32 ? DType::I64 : DType::I32;
  uint64_t largest = llvm::maxUIntN(bitWidth(narrow));
  if (cast.isUnsigned()) {
    Number extended = source.to(wide);
    cast.type = wide;
    return (extended & extended.bits(largest)).convert(cast);
  }
  cast.resultType = wide;
  Number whole = source.convert(cast);
  return min(max(whole, 0), whole.bits(largest)).wrapTo(to);
}

} // namespace

Number expandConversion(const ScalarFunction &cast, Number source, const Target &target) {
  DType from = cast.type, to = cast.resultType;
  if (from == to && !isFloat(to))
    return source;
  if (to == DType::I1)
    return unequal(source, 0);
  if (std::optional<Route> route = shortestRoute(cast, target)) {
    for (const ScalarFunction &step : route->steps)
      source = source.convert(step);
    return source;
  }
  if (isSigned(from) && to == DType::BF16)
    return roundedToOdd(source, from).convert({Function::Convert, DType::F32, to, cast.rounding});
  if (from != DType::I1)
    return throughSignedType(cast, source);
  Number zero = source.with(source.builder->create<arith::ConstantOp>(
      source.builder->getZeroAttr(signlessTypeOf(to, source.builder->getContext()))));
  return select(source, zero.constant(1), zero);
}

} // namespace foothill::legalize
