#include "compiler/Transforms/Schedule/IndexMath.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace foothill::schedule {

using Index = IndexMath::Index;

template <typename Op, typename Fold>
static Index combine(IndexMath &b, Index lhs, Index rhs, Fold fold) {
  std::optional<int64_t> left = getConstantIntValue(lhs), right = getConstantIntValue(rhs);
  if (left && right)
    return b.index(fold(*left, *right));
  return b.create<Op>(b.value(lhs), b.value(rhs)).getResult();
}

Value IndexMath::value(Index index) {
  return getValueOrCreateConstantIndexOp(*this, getLoc(), index);
}

Index IndexMath::add(Index a, Index b) {
  if (isZeroIndex(a) || isZeroIndex(b))
    return isZeroIndex(a) ? b : a;
  return combine<arith::AddIOp>(*this, a, b, std::plus());
}

Index IndexMath::sub(Index a, Index b) {
  return isZeroIndex(b) ? a : combine<arith::SubIOp>(*this, a, b, std::minus());
}

Index IndexMath::mul(Index a, Index b) {
  if (isZeroIndex(a) || isConstantIntValue(b, 1))
    return a;
  if (isZeroIndex(b) || isConstantIntValue(a, 1))
    return b;
  return combine<arith::MulIOp>(*this, a, b, std::multiplies());
}

Index IndexMath::div(Index a, Index b) {
  if (isZeroIndex(a) || isConstantIntValue(b, 1))
    return a;
  return combine<arith::DivSIOp>(*this, a, b, [](int64_t x, int64_t y) { return y ? x / y : 0; });
}

Index IndexMath::rem(Index a, Index b) {
  if (isZeroIndex(a) || isConstantIntValue(b, 1))
    return index(0);
  return combine<arith::RemSIOp>(*this, a, b, [](int64_t x, int64_t y) { return y ? x % y : 0; });
}

Index IndexMath::min(Index a, Index b) {
  return combine<arith::MinSIOp>(*this, a, b, [](int64_t x, int64_t y) { return std::min(x, y); });
}

Index IndexMath::max(Index a, Index b) {
  return combine<arith::MaxSIOp>(*this, a, b, [](int64_t x, int64_t y) { return std::max(x, y); });
}

Index IndexMath::product(ArrayRef<Index> factors) {
  Index result = index(1);
  for (Index factor : factors)
    result = mul(result, factor);
  return result;
}

Value IndexMath::equal(Index a, Index b) {
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, value(a), value(b));
}

SmallVector<Index> IndexMath::digits(Index number, ArrayRef<Index> sizes) {
  SmallVector<Index> result(sizes.size(), index(0));
  const auto *leading =
      llvm::find_if(sizes, [](Index size) { return !isConstantIntValue(size, 1); });
  size_t first = leading - sizes.begin();
  for (size_t place = sizes.size(); place-- > first;) {
    result[place] = place == first ? number : rem(number, sizes[place]);
    if (place != first)
      number = div(number, sizes[place]);
  }
  return result;
}

void IndexMath::loop(Index first, Index end, Index step, function_ref<void(Index)> body) {
  if (isZeroIndex(first) && isConstantIntValue(end, 1))
    return body(first);
  auto loop = create<scf::ForOp>(value(first), value(end), value(step));
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  body(loop.getInductionVar());
}

void IndexMath::when(Value condition, function_ref<void()> body) {
  if (!condition)
    return body();
  auto branch = create<scf::IfOp>(condition, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  body();
}

} // namespace foothill::schedule
