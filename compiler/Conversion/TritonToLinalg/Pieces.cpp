#include "compiler/Conversion/TritonToLinalg/Lowering.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace foothill::triton {
namespace {

using Test = arith::CmpIPredicate;

/// Follows sums, products and loops back to constants and the grid. A value that is met again is
/// so by induction.
bool isNonNegative(Value value, DenseSet<Value> &assumed) {
  if (std::optional<int64_t> number = getConstantIntValue(value))
    return *number >= 0;
  if (!assumed.insert(value).second)
    return true;
  auto all = [&](ValueRange values) {
    return llvm::all_of(values, [&](Value one) { return isNonNegative(one, assumed); });
  };
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::AddIOp, arith::MulIOp, arith::DivSIOp, arith::MinSIOp, arith::MaxSIOp,
                      arith::ExtSIOp, arith::IndexCastOp>(op))
    return all(op->getOperands());
  if (isa_and_present<arith::RemSIOp>(op))
    return all(op->getOperand(0));
  Operation *owner = op ? op : value.getParentBlock()->getParentOp();
  if (auto kernel = dyn_cast<func::FuncOp>(owner)) {
    constexpr unsigned gridArguments = 6;
    return llvm::is_contained(kernel.getArguments().take_back(gridArguments), value);
  }
  auto loop = dyn_cast<scf::ForOp>(owner);
  if (!loop)
    return false;
  if (value == loop.getInductionVar())
    return all(loop.getLowerBound());
  BlockArgument carried =
      op ? loop.getTiedLoopRegionIterArg(cast<OpResult>(value)) : cast<BlockArgument>(value);
  return all({loop.getTiedLoopInit(carried)->get(), loop.getTiedLoopYieldedValue(carried)->get()});
}

bool isNonNegative(Value value) {
  DenseSet<Value> assumed;
  return isNonNegative(value, assumed);
}

/// Another tile, rearranged as `op` rearranges its own.
Value rearrangeLike(Operation *op, Value source) {
  Operation *copy = OpBuilder(op).clone(*op);
  copy->setOperand(0, source);
  Value result = copy->getResult(0);
  result.setType(tt::withElement(result.getType(), getElementTypeOrSelf(source)));
  return result;
}

/// Moves a rearrangement of a conjunction or a comparison to its operands.
Value exposed(Value mask) {
  Operation *outer = mask.getDefiningOp();
  if (!isa_and_present<tt::BroadcastOp, tt::ExpandDimsOp, tt::TransOp, tt::ReshapeOp>(outer))
    return mask;
  Operation *inner = exposed(outer->getOperand(0)).getDefiningOp();
  if (!isa_and_present<arith::AndIOp, arith::CmpIOp>(inner))
    return mask;
  Values operands = llvm::map_to_vector(
      inner->getOperands(), [&](Value operand) { return rearrangeLike(outer, operand); });
  Operation *copy = OpBuilder(outer).clone(*inner);
  copy->setOperands(operands);
  copy->getResult(0).setType(mask.getType());
  return copy->getResult(0);
}

} // namespace

Pieces::Pieces(Value pointers, Value mask, bool distinct, Dependences &dependences)
    : dependences(dependences), shape(tt::shapeOf(pointers.getType())) {
  auto address = pointers.getDefiningOp<tt::AddressOp>();
  buffer = address.getBuffer();
  offsets = address.getOffsets();
  Dependence own = dependences.of(offsets);
  irregular = own.irregular;
  piecewise = own.piecewise;
  for (auto [axis, slope] : llvm::enumerate(own.slopes))
    if (distinct && slope == 0)
      irregular |= bitOf(axis) & longAxes();
  Axes innermost = llvm::bit_floor(longAxes()), before = irregular;
  if (mask)
    addTerms(mask);
  settleTerms();
  isMaskToBlame = !(before & innermost) && irregular != before;
  if (irregular & innermost)
    irregular = longAxes();
  piecewise &= ~irregular;
}

Axes Pieces::longAxes() const {
  Axes axes = 0;
  for (auto [axis, extent] : llvm::enumerate(shape))
    axes |= extent == 1 ? 0 : bitOf(axis);
  return axes;
}

bool Pieces::areSingleElements() const { return irregular == longAxes(); }

std::optional<std::string> Pieces::slowness() const {
  if (!areSingleElements() || isOnePiece())
    return std::nullopt;
  return isMaskToBlame ? "its mask is not a range of positions on the last axis"
                       : "its addresses are not evenly spaced on the last axis";
}

void Pieces::addTerms(Value mask) {
  mask = exposed(mask);
  if (auto both = mask.getDefiningOp<arith::AndIOp>()) {
    addTerms(both.getLhs());
    return addTerms(both.getRhs());
  }
  auto test = mask.getDefiningOp<arith::CmpIOp>();
  bool isBound = test && llvm::is_contained({Test::slt, Test::sle, Test::sgt, Test::sge, Test::eq},
                                            test.getPredicate());
  terms.push_back({mask, isBound && isa<TensorType>(mask.getType()) ? test : nullptr});
}

/// A bound may move along one axis of a piece, at a known rate. Other terms may not move at all.
void Pieces::settleTerms() {
  for (Term &term : terms) {
    Dependence own = term.bound ? dependences.ofDifference(term.bound.getLhs(), term.bound.getRhs())
                                : dependences.of(term.value);
    irregular |= own.irregular;
    piecewise |= own.piecewise;
    bool hasAxis = false;
    for (unsigned axis = own.slopes.size(); axis-- > 0;)
      if (own.slopes[axis] != 0 && (own.varying & ~irregular & bitOf(axis)))
        if (!own.slopes[axis] || std::exchange(hasAxis, true))
          irregular |= bitOf(axis);
  }
}

void Pieces::loopOver(Builder &b, Evaluator &evaluator, Position &at, Extents &lengths,
                      Axes remaining, function_ref<void()> body) {
  if (!remaining)
    return body();
  OpBuilder::InsertionGuard guard(b);
  // The length of a run may depend on where the irregular axes stand.
  unsigned axis = llvm::countr_zero(remaining & irregular ? remaining & irregular : remaining);
  Value extent = b.create<arith::ConstantIndexOp>(shape[axis]);
  if (irregular & bitOf(axis)) {
    auto loop = b.create<scf::ForOp>(at[axis], extent, b.create<arith::ConstantIndexOp>(1));
    b.setInsertionPointToStart(loop.getBody());
    at[axis] = loop.getInductionVar();
    lengths[axis] = b.getIndexAttr(1);
    return loopOver(b, evaluator, at, lengths, remaining & ~bitOf(axis), body);
  }
  auto loop = b.create<scf::WhileOp>(b.getIndexType(), at[axis], nullptr, nullptr);
  b.setInsertionPointToStart(loop.getBeforeBody());
  Value start = loop.getBeforeArguments()[0];
  b.create<scf::ConditionOp>(b.create<arith::CmpIOp>(Test::slt, start, extent), start);
  b.setInsertionPointToStart(loop.getAfterBody());
  at[axis] = start = loop.getAfterArguments()[0];
  Value length = evaluator.run(offsets, at, axis, b.create<arith::SubIOp>(extent, start));
  for (Term &term : terms)
    for (Value tile : term.bound ? term.bound->getOperands() : ValueRange(term.value))
      length = evaluator.run(tile, at, axis, length);
  lengths[axis] = length;
  loopOver(b, evaluator, at, lengths, remaining & ~bitOf(axis), body);
  b.create<scf::YieldOp>(b.create<arith::AddIOp>(start, length).getResult());
}

Piece Pieces::pieceAt(Builder &b, Evaluator &evaluator, const Position &at, const Extents &lengths,
                      Value &isWanted) {
  unsigned rank = shape.size();
  AffineExpr x, y;
  bindSymbols(b.getContext(), x, y);
  AffineMap pair = AffineMap::get(0, 2, {x, y}, b.getContext());
  auto least = [&](OpFoldResult one, OpFoldResult other) {
    return affine::makeComposedFoldedAffineMin(b, b.getLoc(), pair, {one, other});
  };
  auto most = [&](OpFoldResult one, OpFoldResult other) {
    return affine::makeComposedFoldedAffineMax(b, b.getLoc(), pair, {one, other});
  };
  OpFoldResult zero = b.getIndexAttr(0), one = b.getIndexAttr(1);
  Extents lows(rank, zero), highs = lengths;

  // Keeps the steps i along an axis for which left + slope * i >= right + margin.
  auto require = [&](Value left, Value right, int64_t margin, unsigned axis, int64_t slope) {
    Value first = evaluator.index(left, at), second = evaluator.index(right, at);
    if (slope < 0)
      highs[axis] = least(
          highs[axis], arrays::compute(b, (x - y - margin).floorDiv(-slope) + 1, {first, second}));
    else if (getConstantIntValue(second).value_or(1) + margin > 0 || !isNonNegative(first))
      lows[axis] =
          most(lows[axis], arrays::compute(b, (y + margin - x).ceilDiv(slope), {first, second}));
  };
  for (Term &term : terms) {
    std::optional<unsigned> axis;
    Dependence own;
    if (term.bound)
      own = dependences.ofDifference(term.bound.getLhs(), term.bound.getRhs());
    for (auto [candidate, slope] : llvm::enumerate(own.slopes))
      if (slope != 0 && (own.varying & ~irregular & bitOf(candidate)))
        axis = candidate;
    if (!axis) {
      Value holds = evaluator.element(term.value, at);
      isWanted = isWanted ? b.createOrFold<arith::AndIOp>(isWanted, holds) : holds;
      continue;
    }
    Test test = term.bound.getPredicate();
    Value left = term.bound.getLhs(), right = term.bound.getRhs();
    if (test != Test::slt && test != Test::sle)
      require(left, right, test == Test::sgt, *axis, *own.slopes[*axis]);
    if (test != Test::sgt && test != Test::sge)
      require(right, left, test == Test::slt, *axis, -*own.slopes[*axis]);
  }

  Piece piece;
  Extents strides, whole;
  for (unsigned axis = 0; axis < rank; ++axis) {
    lows[axis] = least(lows[axis], lengths[axis]);
    piece.extents.push_back(most(zero, arrays::compute(b, x - y, {highs[axis], lows[axis]})));
    piece.offsets.push_back(arrays::compute(b, x + y, {at[axis], lows[axis]}));
    bool isSingle = shape[axis] == 1 || (irregular & bitOf(axis));
    Value stride = isSingle ? arrays::asIndex(b, one) : evaluator.slope(offsets, at, axis);
    // A type cannot say that a stride is zero.
    strides.push_back(isConstantIntValue(stride, 0) ? stride : getAsOpFoldResult(stride));
    whole.push_back(isSingle ? one : b.getIndexAttr(shape[axis]));
  }
  if (rank == 0) {
    piece.offsets = lows = {zero};
    piece.extents = strides = whole = {one};
  }
  auto type = MemRefType::get(
      *getConstantIntValues(whole), getElementTypeOrSelf(buffer),
      b.getAttr<StridedLayoutAttr>(
          ShapedType::kDynamic, llvm::map_to_vector(strides, [](OpFoldResult stride) {
            return isa<Value>(stride) ? ShapedType::kDynamic : *getConstantIntValue(stride);
          })));
  piece.memory = b.create<memref::ReinterpretCastOp>(type, buffer, evaluator.index(offsets, at),
                                                     whole, strides);
  if (piece.extents != whole)
    piece.memory =
        b.create<memref::SubViewOp>(piece.memory, lows, piece.extents, Extents(whole.size(), one));
  return piece;
}

Value Pieces::leavesSomeOut(Builder &b) {
  if (!isOnePiece())
    return nullptr;
  Evaluator evaluator(b, dependences);
  Extents whole = getAsIndexOpFoldResult(b.getContext(), shape);
  Value isWanted;
  Piece piece = pieceAt(b, evaluator, Position(shape.size(), b.create<arith::ConstantIndexOp>(0)),
                        whole, isWanted);
  Value yes = b.create<arith::ConstantIntOp>(1, 1);
  Value isShort = b.createOrFold<arith::XOrIOp>(isWanted ? isWanted : yes, yes);
  for (auto [extent, all] : llvm::zip(piece.extents, whole))
    isShort = b.createOrFold<arith::OrIOp>(
        isShort, b.createOrFold<arith::CmpIOp>(Test::slt, arrays::asIndex(b, extent),
                                               arrays::asIndex(b, all)));
  return isShort;
}

void Pieces::forEach(Builder &b, function_ref<void(const Piece &)> body) {
  Evaluator evaluator(b, dependences);
  Position at(shape.size(), b.create<arith::ConstantIndexOp>(0));
  Extents lengths = getAsIndexOpFoldResult(b.getContext(), shape);
  loopOver(b, evaluator, at, lengths, irregular | piecewise, [&] {
    Value isWanted;
    Piece piece = pieceAt(b, evaluator, at, lengths, isWanted);
    OpBuilder::InsertionGuard guard(b);
    if (isWanted)
      b.setInsertionPointToStart(
          b.create<scf::IfOp>(isWanted, /*withElseRegion=*/false).thenBlock());
    body(piece);
  });
}

} // namespace foothill::triton
