#include "compiler/Transforms/Sync/Integers.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Transforms/Memory/Buffers.h"
#include "compiler/Transforms/Memory/Slots.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <numeric>
#include <utility>

using namespace mlir;

namespace foothill::sync {

static int symbolOf(const Linear &form) { return form.terms.begin()->first; }

static bool isSymbol(const Linear &form) {
  return form.constant == 0 && form.terms.size() == 1 && form.terms.begin()->second == 1;
}

static bool isWide(Type type) {
  return type.isIndex() || (type.isInteger() && type.getIntOrFloatBitWidth() >= 32);
}

Linear Integers::unknown(Bounds bounds, int loop, Value value) {
  int symbol = geometry.symbols.size();
  geometry.symbols.push_back({bounds, loop, value != nullptr});
  if (value)
    values[symbol] = value;
  return {0, {{symbol, 1}}};
}

int Integers::loopOf(Operation *op) {
  while (op && !isLoop(op))
    op = op->getParentOp();
  if (!op)
    return none;
  if (auto known = loops.find(op); known != loops.end())
    return known->second;
  int parent = loopOf(op->getParentOp()), index = geometry.loops.size();
  geometry.loops.push_back({parent, none});
  loops[op] = index;
  if (auto counted = dyn_cast<scf::ForOp>(op)) {
    Linear induction = inductionOf(op);
    forms[counted.getInductionVar()] = induction;
  }
  return index;
}

/// The lower bound plus a multiple of the loop's counter.
Linear Integers::inductionOf(Operation *op) {
  auto loop = cast<scf::ForOp>(op);
  Linear lower = of(loop.getLowerBound()), step = of(loop.getStep());
  int64_t unit = step.constant;
  for (auto [symbol, coefficient] : step.terms)
    unit = std::gcd(unit, coefficient);
  unit = std::max<int64_t>(unit, 1);
  int64_t length = geometry.boundsOf(of(loop.getUpperBound()) - lower).high;
  int64_t last = length == unbounded ? unbounded : std::max<int64_t>(length - 1, 0) / unit;
  Linear counter = unknown({0, last}, loops[op]);
  geometry.loops[loops[op]].counter = symbolOf(counter);
  if (step.terms.empty() && geometry.loops[loops[op]].parent == none)
    outermostBodies[symbolOf(counter)] = loop.getBody();
  return lower + counter * unit;
}

int Integers::changesIn(Value value) {
  if (auto known = changes.find(value); known != changes.end())
    return known->second;
  Operation *op = value.getDefiningOp();
  int loop = none;
  if (!op || op->getNumRegions() != 0 || !isPure(op)) {
    loop = loopOf(value.getParentBlock()->getParentOp());
  } else {
    for (Value operand : op->getOperands())
      if (int inner = changesIn(operand); geometry.encloses(loop, inner))
        loop = inner;
  }
  return changes[value] = loop;
}

Linear Integers::of(OpFoldResult any) {
  if (std::optional<int64_t> constant = getConstantIntValue(any))
    return {std::clamp(*constant, -unbounded, unbounded), {}};
  auto value = cast<Value>(any);
  loopOf(value.getParentBlock()->getParentOp()); // Enters the induction variables.
  if (auto known = forms.find(value); known != forms.end())
    return known->second;
  Linear form = compute(value);
  return forms[value] = form;
}

Linear Integers::compute(Value value) {
  Operation *op = value.getDefiningOp();
  if (value.getType().isInteger(1)) {
    if (isa_and_present<arith::IndexCastOp, arith::TruncIOp>(op))
      if (Linear bit = of(op->getOperand(0)); isSymbol(bit) &&
                                              geometry.symbols[symbolOf(bit)].selects &&
                                              geometry.boundsOf(bit) == Bounds{0, 1})
        return bit;
    return unknown({0, 1}, changesIn(value), value);
  }
  if (!op || !isWide(value.getType()))
    return unknown({}, changesIn(value));
  if (auto split = dyn_cast<affine::AffineDelinearizeIndexOp>(op)) {
    // Each result but the first is a remainder, and leaves its quotient to those before it.
    Linear rest = of(split.getLinearIndex());
    for (unsigned i = split.getNumResults() - 1; i > 0; --i) {
      Linear base = of(split.getBasis()[i]);
      forms[split.getResult(i)] = divide(rest, base, true, changesIn(value), split.getResult(i));
      rest = divide(rest, base, false, changesIn(value), {});
    }
    forms[split.getResult(0)] = rest;
    return forms[value];
  }
  return op->getNumResults() == 1 ? compute(op) : unknown({}, changesIn(value));
}

Linear Integers::compute(Operation *op) {
  Value result = op->getResult(0);
  int loop = changesIn(result);
  auto operand = [&](unsigned index) { return of(op->getOperand(index)); };
  auto isNatural = [&](unsigned index) { return boundsOf(op->getOperand(index)).low >= 0; };
  auto results = [&](AffineMap map) {
    return llvm::map_to_vector(map.getResults(), [&](AffineExpr expression) {
      return compute(expression, op->getOperands(), map.getNumDims(), loop);
    });
  };

  if (std::optional<Linear> slot = slotOf(op))
    return *slot;
  if (isa<arith::AddIOp>(op))
    return operand(0) + operand(1);
  if (isa<arith::SubIOp>(op))
    return operand(0) - operand(1);
  if (isa<arith::MulIOp>(op))
    return multiply(operand(0), operand(1), loop);
  if (isa<arith::DivSIOp, arith::DivUIOp>(op))
    return divide(operand(0), operand(1), false, loop, {});
  if (isa<arith::RemSIOp>(op))
    return divide(operand(0), operand(1), true, loop, result);
  if (isa<arith::RemUIOp>(op)) {
    Linear remainder = divide(operand(0), operand(1), true, loop, result);
    geometry.symbols[symbolOf(remainder)].bounds.low = 0;
    return remainder;
  }
  if (isa<arith::AndIOp>(op) && isNatural(1))
    return unknown({0, boundsOf(op->getOperand(1)).high}, loop, result);
  if (isa<arith::ShLIOp>(op))
    if (auto shift = getConstantIntValue(op->getOperand(1)); shift && *shift >= 0 && *shift < 32)
      return operand(0) * (int64_t{1} << *shift);
  if (isa<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(op) &&
      isWide(op->getOperand(0).getType()))
    return operand(0);
  if (isa<arith::IndexCastUIOp, arith::ExtUIOp>(op) && isNatural(0))
    return operand(0);
  if (isa<arith::MinSIOp, arith::MaxSIOp>(op) ||
      (isa<arith::MaxUIOp>(op) && isNatural(0) && isNatural(1)))
    return extremum({operand(0), operand(1)}, isa<arith::MinSIOp>(op), loop);
  if (isa<arith::MinUIOp>(op)) {
    auto limit = [&](unsigned i) {
      return isNatural(i) ? boundsOf(op->getOperand(i)).high : unbounded;
    };
    return unknown({0, std::min(limit(0), limit(1))}, loop);
  }
  if (isa<arith::SelectOp>(op)) {
    if (Linear gap = operand(1) - operand(2); gap.terms.empty())
      return operand(2) + Linear{0, {{conditionSymbol(op->getOperand(0)), 1}}} * gap.constant;
    Bounds a = geometry.boundsOf(operand(1)), b = geometry.boundsOf(operand(2));
    return unknown({std::min(a.low, b.low), std::max(a.high, b.high)}, loop);
  }
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op)) {
    size_t known = geometry.symbols.size();
    Linear form = results(apply.getMap()).front();
    if (apply.getMap().getResult(0).getKind() == AffineExprKind::Mod && isSymbol(form) &&
        std::cmp_greater_equal(symbolOf(form), known) &&
        !geometry.symbols[symbolOf(form)].selects) {
      geometry.symbols[symbolOf(form)].selects = true;
      values[symbolOf(form)] = result;
    }
    return form;
  }
  if (auto least = dyn_cast<affine::AffineMinOp>(op))
    return extremum(results(least.getMap()), true, loop);
  if (auto most = dyn_cast<affine::AffineMaxOp>(op))
    return extremum(results(most.getMap()), false, loop);
  if (isa<hivm::GetSubBlockIdxOp, hivm::GetSubBlockNumOp, hivm::GetBlockIdxOp, hivm::GetBlockNumOp,
          hivm::MultiBufferCounterOp, memref::DimOp>(op))
    return unknown({0, unbounded}, loop);
  return unknown({}, loop);
}

Linear Integers::compute(AffineExpr expression, ValueRange operands, unsigned dimensions,
                         int loop) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expression))
    return Linear{1, {}} * constant.getValue();
  if (auto dimension = dyn_cast<AffineDimExpr>(expression))
    return of(operands[dimension.getPosition()]);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expression))
    return of(operands[dimensions + symbol.getPosition()]);
  auto binary = cast<AffineBinaryOpExpr>(expression);
  Linear a = compute(binary.getLHS(), operands, dimensions, loop);
  Linear b = compute(binary.getRHS(), operands, dimensions, loop);
  AffineExprKind kind = expression.getKind();
  if (kind == AffineExprKind::Add)
    return a + b;
  if (kind == AffineExprKind::Mul)
    return multiply(a, b, loop);
  if (kind == AffineExprKind::CeilDiv)
    a = a + b - Linear{1, {}};
  // Below zero these round otherwise than arith's divisions do.
  if (geometry.boundsOf(a).low < 0)
    return unknown(kind == AffineExprKind::Mod
                       ? Bounds{0, geometry.boundsOf(b - Linear{1, {}}).high}
                       : Bounds{},
                   loop);
  return divide(a, b, kind == AffineExprKind::Mod, loop, {});
}

Linear Integers::multiply(const Linear &a, const Linear &b, int loop) {
  if (a.terms.empty() || b.terms.empty())
    return a.terms.empty() ? b * a.constant : a * b.constant;
  bool natural = geometry.boundsOf(a).low >= 0 && geometry.boundsOf(b).low >= 0;
  return unknown({natural ? 0 : -unbounded, unbounded}, loop);
}

Linear Integers::divide(const Linear &dividend, const Linear &divisor, bool remainder, int loop,
                        Value value) {
  Bounds top = geometry.boundsOf(dividend), bottom = geometry.boundsOf(divisor), bounds;
  if (remainder) {
    bounds.high = bottom.low >= 0 && bottom.high < unbounded ? std::max<int64_t>(bottom.high - 1, 0)
                                                             : unbounded;
    bounds.low = top.low >= 0 ? 0 : -bounds.high;
  } else if (top.low >= 0 && bottom.low >= 0) {
    bounds = {0, top.high == unbounded ? unbounded : top.high / std::max<int64_t>(bottom.low, 1)};
  }
  // A loop that is entered once has the same counter as its rotating buffers.
  Block *body = isSymbol(dividend) ? outermostBodies.lookup(symbolOf(dividend)) : nullptr;
  bool isSlot = remainder && body && divisor.terms.empty() && divisor.constant > 1 &&
                divisor.constant <= maxSlots;
  Linear result =
      isSlot ? Linear{0, {{slotSymbol(body, divisor.constant), 1}}} : unknown(bounds, loop, value);

  // As in (i - lower) / step, which counts a loop's iterations.
  auto divides = [&](int64_t number) { return number % divisor.constant == 0; };
  if (!remainder && divisor.terms.empty() && divisor.constant > 0 && top.low >= 0 &&
      divides(dividend.constant) &&
      llvm::all_of(llvm::make_second_range(dividend.terms), divides)) {
    result = dividend;
    result.constant /= divisor.constant;
    for (auto &term : result.terms)
      term.second /= divisor.constant;
    return result;
  }
  std::array<std::vector<int>, 2> &parts = divisions[{dividend, divisor}];
  int symbol = symbolOf(result);
  parts[remainder].push_back(symbol);
  if (!parts[!remainder].empty()) {
    int other = parts[!remainder].back();
    geometry.divisions.push_back(
        {dividend, divisor, remainder ? other : symbol, remainder ? symbol : other});
  }
  return result;
}

Linear Integers::extremum(ArrayRef<Linear> choices, bool least, int loop) {
  Bounds bounds = geometry.boundsOf(choices.front());
  auto pick = [&](int64_t a, int64_t b) { return least ? std::min(a, b) : std::max(a, b); };
  for (const Linear &choice : choices) {
    Bounds other = geometry.boundsOf(choice);
    bounds = {pick(bounds.low, other.low), pick(bounds.high, other.high)};
  }
  return unknown(bounds, loop);
}

/// Recognises what `buildSlot` builds.
std::optional<Linear> Integers::slotOf(Operation *op) {
  if (!isa<arith::RemUIOp, arith::AndIOp>(op))
    return std::nullopt;
  Operation *counter = op->getOperand(0).getDefiningOp();
  if (counter && !isa<hivm::MultiBufferCounterOp>(counter) && !counter->hasAttr(iterationAttrName))
    return std::nullopt;
  bool masks = isa<arith::AndIOp>(op);
  int64_t count = getConstantIntValue(op->getOperand(1)).value_or(maxSlots + 1);
  if (!counter || !loopBodyAround(counter) || count < 1 || count > maxSlots - masks ||
      (masks && !llvm::isPowerOf2_64(count + 1)))
    return std::nullopt;
  return Linear{0, {{slotSymbol(loopBodyAround(counter), count + masks), 1}}};
}

int Integers::slotSymbol(Block *loopBody, int64_t count) {
  int loop = loopOf(loopBody->getParentOp());
  auto [entry, isNew] = slots.try_emplace({loopBody, count});
  if (isNew) {
    entry->second = symbolOf(unknown({0, count - 1}, loop));
    geometry.symbols.back().selects = true;
  }
  return entry->second;
}

int Integers::conditionSymbol(Value condition) {
  Linear form = of(condition);
  return symbolOf(form.terms.empty() ? unknown({0, 1}, none, condition) : form);
}

Value Integers::materialize(int symbol) {
  Value &value = values[symbol];
  for (auto [key, slot] : slots)
    if (!value && slot == symbol)
      value = buildSlot(key.first, key.second);
  return value;
}

} // namespace foothill::sync
