#include "compiler/Conversion/TritonToLinalg/Indexing.h"

#include "compiler/Dialect/Triton/Triton.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;

namespace foothill::triton {
namespace {

using Slope = std::optional<int64_t>;

/// For an op that only rearranges its operand, the axis of the result that each axis of the operand
/// follows. Axes of extent 1 follow none.
std::optional<SmallVector<std::optional<unsigned>>> followedAxes(Operation *op) {
  if (!isa_and_present<tt::BroadcastOp, tt::ExpandDimsOp, tt::TransOp, tt::ReshapeOp>(op))
    return std::nullopt;
  ArrayRef<int64_t> from = tt::shapeOf(op->getOperand(0).getType());
  ArrayRef<int64_t> to = tt::shapeOf(op->getResult(0).getType());
  SmallVector<std::optional<unsigned>> followed(from.size());
  for (unsigned axis = 0, next = 0; axis < from.size(); ++axis) {
    if (from[axis] == 1)
      continue;
    if (auto transpose = dyn_cast<tt::TransOp>(op))
      next = llvm::find(transpose.getOrder(), int32_t(axis)) - transpose.getOrder().begin();
    else if (isa<tt::BroadcastOp>(op))
      next = axis;
    while (next < to.size() && to[next] == 1)
      ++next;
    if (next == to.size() || to[next] != from[axis])
      return std::nullopt;
    followed[axis] = next++;
  }
  return followed;
}

/// Narrower integers wrap too easily to be taken for affine.
bool isWide(Value value) {
  Type element = getElementTypeOrSelf(value);
  return element.isInteger(32) || element.isInteger(64);
}

Slope constantOf(Value value) {
  APInt number;
  if (auto splat = value.getDefiningOp<tt::SplatOp>())
    value = splat.getSrc();
  return matchPattern(value, m_ConstantInt(&number)) ? number.trySExtValue() : std::nullopt;
}

Dependence combine(Dependence left, const Dependence &right,
                   function_ref<Slope(Slope, Slope)> rule) {
  left.varying |= right.varying;
  left.irregular |= right.irregular;
  left.piecewise |= right.piecewise;
  for (auto [mine, theirs] : llvm::zip(left.slopes, right.slopes))
    mine = rule(mine, theirs);
  return left;
}

Slope unknown(Slope left, Slope right) { return left == 0 && right == 0 ? Slope(0) : std::nullopt; }

} // namespace

bool isUniform(Value value) {
  SplatElementsAttr splat;
  return !isa<TensorType>(value.getType()) || value.getDefiningOp<tt::SplatOp>() ||
         matchPattern(value, m_Constant(&splat));
}

Value scalarOf(ImplicitLocOpBuilder &b, Value uniform) {
  SplatElementsAttr constant;
  if (matchPattern(uniform, m_Constant(&constant)))
    return b.create<arith::ConstantOp>(constant.getSplatValue<TypedAttr>());
  auto splat = uniform.getDefiningOp<tt::SplatOp>();
  return splat ? splat.getSrc() : uniform;
}

Value applyToScalars(ImplicitLocOpBuilder &b, Operation *op, ValueRange scalars) {
  Operation *scalar = b.clone(*op);
  scalar->setOperands(scalars);
  scalar->getResult(0).setType(getElementTypeOrSelf(scalar->getResult(0)));
  SmallVector<Value> folded;
  if (failed(b.tryFold(scalar, folded)) || folded.empty())
    return scalar->getResult(0);
  scalar->erase();
  return folded[0];
}

Dependence Dependences::of(Value tile) {
  if (!known.contains(tile)) {
    Dependence found = analyse(tile);
    known[tile] = std::move(found);
  }
  return known[tile];
}

Dependence Dependences::ofDifference(Value left, Value right) {
  return combine(of(left), of(right),
                 [](Slope x, Slope y) { return x && y ? llvm::checkedSub(*x, *y) : std::nullopt; });
}

Dependence Dependences::ofProduct(Value left, Value right) {
  Dependence x = of(left), y = of(right);
  Dependence product = combine(x, y, unknown);
  // One factor must stand still, and it is best if that is the one along the outer axes.
  if (x.affine() && y.affine())
    product.irregular |= std::min(x.varying, y.varying);
  for (auto [factor, other] : {std::pair(constantOf(left), &y), std::pair(constantOf(right), &x)})
    for (auto [slope, own] : llvm::zip(product.slopes, other->slopes))
      if (factor && own)
        slope = llvm::checkedMul(*factor, *own);
  return product;
}

Dependence Dependences::ofDivision(Operation *op) {
  Dependence dividend = of(op->getOperand(0)), divisor = of(op->getOperand(1));
  Dependence result = combine(dividend, divisor, unknown);
  result.irregular |= divisor.varying;
  Axes inner = llvm::bit_floor(result.affine());
  result.irregular = result.varying;
  if (!inner)
    return result;
  unsigned axis = llvm::countr_zero(inner);
  if (dividend.slopes[axis].value_or(-1) < 0)
    return result;
  result.irregular &= ~inner;
  result.piecewise |= inner;
  result.slopes[axis] = isa<arith::RemSIOp>(op) ? dividend.slopes[axis] : 0;
  return result;
}

Dependence Dependences::analyse(Value tile) {
  ArrayRef<int64_t> shape = tt::shapeOf(tile.getType());
  Dependence result{.slopes = SmallVector<Slope, 4>(shape.size(), 0)};
  Operation *op = tile.getDefiningOp();
  if (isUniform(tile))
    return result;
  if (isa_and_present<tt::RangeOp>(op))
    return shape[0] == 1 ? result : Dependence{.varying = 1, .slopes = {1}};
  if (auto followed = followedAxes(op)) {
    Dependence source = of(op->getOperand(0));
    for (auto [axis, to] : llvm::enumerate(*followed)) {
      if (!to)
        continue;
      for (Axes Dependence::*set :
           {&Dependence::varying, &Dependence::irregular, &Dependence::piecewise})
        result.*set |= source.*set & bitOf(axis) ? bitOf(*to) : 0;
      result.slopes[*to] = source.slopes[axis];
    }
    return result;
  }

  if (op && isWide(tile)) {
    if (isa<arith::ExtSIOp, arith::TruncIOp>(op) && isWide(op->getOperand(0)))
      return of(op->getOperand(0));
    if (isa<arith::AddIOp>(op))
      return combine(of(op->getOperand(0)), of(op->getOperand(1)), [](Slope x, Slope y) {
        return x && y ? llvm::checkedAdd(*x, *y) : std::nullopt;
      });
    if (isa<arith::SubIOp>(op))
      return ofDifference(op->getOperand(0), op->getOperand(1));
    if (isa<arith::MulIOp>(op))
      return ofProduct(op->getOperand(0), op->getOperand(1));
    if (isa<arith::DivSIOp, arith::RemSIOp>(op))
      return ofDivision(op);
    if (auto select = dyn_cast<arith::SelectOp>(op)) {
      result = combine(of(select.getTrueValue()), of(select.getFalseValue()),
                       [](Slope x, Slope y) { return x == y ? x : std::nullopt; });
      Axes chosen = of(select.getCondition()).varying;
      result.varying |= chosen;
      result.irregular |= chosen;
      return result;
    }
  }

  if (op && op->hasTrait<OpTrait::Elementwise>())
    for (Value operand : op->getOperands())
      result.varying |= of(operand).varying;
  else
    for (auto [axis, extent] : llvm::enumerate(shape))
      result.varying |= extent == 1 ? 0 : bitOf(axis);
  result.irregular = result.varying;
  return result;
}

Value Evaluator::constant(int64_t value) { return b.create<arith::ConstantIndexOp>(value); }

/// Where an element of the result comes from.
static Position sourceOf(ArrayRef<std::optional<unsigned>> followed, const Position &at,
                         Value zero) {
  Position position;
  for (std::optional<unsigned> axis : followed)
    position.push_back(axis ? at[*axis] : zero);
  return position;
}

Value Evaluator::element(Value tile, const Position &at) {
  if (isUniform(tile))
    return scalarOf(b, tile);
  std::vector<void *> key{tile.getAsOpaquePointer()};
  for (Value place : at)
    key.push_back(getAsOpFoldResult(place).getOpaqueValue());
  Value &built = elements[key];
  if (!built)
    built = buildElement(tile, at);
  return built;
}

Value Evaluator::buildElement(Value tile, const Position &at) {
  Operation *op = tile.getDefiningOp();
  if (auto range = dyn_cast_if_present<tt::RangeOp>(op))
    return b.createOrFold<arith::AddIOp>(b.createOrFold<arith::IndexCastOp>(b.getI32Type(), at[0]),
                                         b.create<arith::ConstantOp>(range.getStartAttr()));
  if (auto followed = followedAxes(op))
    return element(op->getOperand(0), sourceOf(*followed, at, constant(0)));
  auto isInteger = [](Type type) { return getElementTypeOrSelf(type).isInteger(); };
  if (op && isa<arith::ArithDialect>(op->getDialect()) && op->getNumResults() == 1 &&
      op->getNumOperands() != 0 && isInteger(tile.getType()) &&
      llvm::all_of(op->getOperandTypes(), isInteger))
    return applyToScalars(
        b, op, llvm::map_to_vector(op->getOperands(), [&](Value v) { return element(v, at); }));
  return b.create<tensor::ExtractOp>(tile, at);
}

Value Evaluator::index(Value tile, const Position &at) {
  return b.createOrFold<arith::IndexCastOp>(b.getIndexType(), element(tile, at));
}

Value Evaluator::slope(Value tile, const Position &at, unsigned axis) {
  if (isUniform(tile) || !(dependences.of(tile).varying & bitOf(axis)))
    return constant(0);
  if (Slope number = dependences.of(tile).slopes[axis])
    return constant(*number);
  Operation *op = tile.getDefiningOp();
  auto along = [&](unsigned operand) { return slope(op->getOperand(operand), at, axis); };
  if (auto followed = followedAxes(op))
    return slope(op->getOperand(0), sourceOf(*followed, at, constant(0)),
                 llvm::find(*followed, axis) - followed->begin());
  if (isa<arith::AddIOp>(op))
    return b.createOrFold<arith::AddIOp>(along(0), along(1));
  if (isa<arith::SubIOp>(op))
    return b.createOrFold<arith::SubIOp>(along(0), along(1));
  if (isa<arith::SelectOp>(op))
    return b.createOrFold<arith::SelectOp>(element(op->getOperand(0), at), along(1), along(2));
  if (!isa<arith::MulIOp>(op))
    return along(0);
  unsigned moving = dependences.of(op->getOperand(0)).varying & bitOf(axis) ? 0 : 1;
  return b.createOrFold<arith::MulIOp>(along(moving), index(op->getOperand(1 - moving), at));
}

Value Evaluator::run(Value tile, const Position &at, unsigned axis, Value limit) {
  if (isUniform(tile) || !(dependences.of(tile).piecewise & bitOf(axis)))
    return limit;
  Operation *op = tile.getDefiningOp();
  if (auto followed = followedAxes(op))
    return run(op->getOperand(0), sourceOf(*followed, at, constant(0)),
               llvm::find(*followed, axis) - followed->begin(), limit);
  for (Value operand : op->getOperands())
    limit = run(operand, at, axis, limit);
  if (!isa<arith::DivSIOp, arith::RemSIOp>(op))
    return limit;
  int64_t step = *dependences.of(op->getOperand(0)).slopes[axis];
  if (step == 0)
    return limit;
  // Negative numbers divide towards zero, and are taken one at a time.
  Value dividend = index(op->getOperand(0), at), divisor = index(op->getOperand(1), at);
  Value isUsual = b.createOrFold<arith::AndIOp>(
      b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::sge, dividend, constant(0)),
      b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::sgt, divisor, constant(0)));
  Value room =
      b.createOrFold<arith::SubIOp>(divisor, b.createOrFold<arith::RemSIOp>(dividend, divisor));
  Value length = b.createOrFold<arith::DivSIOp>(
      b.createOrFold<arith::AddIOp>(room, constant(step - 1)), constant(step));
  return b.createOrFold<arith::MinSIOp>(
      limit, b.createOrFold<arith::SelectOp>(isUsual, length, constant(1)));
}

} // namespace foothill::triton
