#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Dialect/HFusion/HFusion.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace foothill::arrays {

/// The identity of the one op through which `accumulator` reaches its yield, or null.
static Value findIdentity(Builder &b, BlockArgument accumulator) {
  if (!accumulator.hasOneUse())
    return nullptr;
  Operation *combiner = *accumulator.user_begin();
  if (isa<arith::ExtFOp>(combiner) && combiner->hasOneUse())
    combiner = *combiner->user_begin();
  StringRef name = combiner->getName().stripDialect();
  for (StringRef function : {"add", "mul", "min", "max", "and", "or", "xor"})
    if (name.starts_with(function) && isa<arith::ArithDialect>(combiner->getDialect()))
      return identityOf(b, function, accumulator.getType(), name.ends_with("ui"));
  return nullptr;
}

void fillAccumulators(Rewrite &rewrite, linalg::LinalgOp op) {
  if (op.getNumReductionLoops() == 0 && !isa<linalg::ReduceOp>(*op))
    return;
  for (OpOperand &init : op.getDpsInitsMutable()) {
    if (!isUndefined(init.get()))
      continue;
    if (Value identity = findIdentity(rewrite.b, op.getMatchingBlockArgument(&init)))
      rewrite.rewriter.modifyOpInPlace(op,
                                       [&] { init.set(fill(rewrite.b, init.get(), identity)); });
  }
}

/// Runs a body of comparisons, selects and logic on small numbers. Nothing if it holds anything
/// else. As signed numbers, they are the same as unsigned ones unless they are negative.
static std::optional<std::pair<int, int>> probe(Block &body, ArrayRef<int> arguments) {
  DenseMap<Value, int> known;
  for (auto [argument, value] : llvm::zip(body.getArguments(), arguments))
    known[argument] = value;
  for (Operation &op : body) {
    if (!llvm::all_of(op.getOperands(), [&](Value operand) { return known.contains(operand); }))
      return std::nullopt;
    auto in = llvm::map_to_vector(op.getOperands(), [&](Value value) { return known[value]; });
    int result = 0;
    if (isa<linalg::YieldOp>(op))
      return std::pair(in[0], in[1]);
    if (auto test = dyn_cast<arith::CmpIOp>(op))
      result = applyCmpPredicate(test.getPredicate(), APInt(8, in[0], true), APInt(8, in[1], true));
    else if (auto test = dyn_cast<arith::CmpFOp>(op))
      result = applyCmpPredicate(test.getPredicate(), APFloat(1.0 * in[0]), APFloat(1.0 * in[1]));
    else if (isa<arith::SelectOp>(op))
      result = in[0] ? in[1] : in[2];
    else if (isa<arith::AndIOp, arith::OrIOp>(op) && op.getResult(0).getType().isInteger(1))
      result = isa<arith::AndIOp>(op) ? in[0] & in[1] : in[0] | in[1];
    else if (isa<arith::MaximumFOp, arith::MaxSIOp>(op))
      result = std::max(in[0], in[1]);
    else if (isa<arith::MinimumFOp, arith::MinSIOp>(op))
      result = std::min(in[0], in[1]);
    else
      return std::nullopt;
    known[op.getResult(0)] = result;
  }
  return std::nullopt;
}

/// Such a body sees only how its operands are ordered, so a few cases settle what it does.
static bool findsExtreme(Block &body, bool largest, bool isUnsigned, bool takesFirst) {
  for (int value : {-1, 1, 2})
    for (int best : {-1, 1, 2})
      for (auto [position, bestPosition] : {std::pair(3, 4), std::pair(4, 3)}) {
        bool isLarger = isUnsigned ? unsigned(value) > unsigned(best) : value > best;
        bool wins = value == best ? (position < bestPosition) == takesFirst : isLarger == largest;
        if (probe(body, {value, position, best, bestPosition}) !=
            (wins ? std::pair(value, position) : std::pair(best, bestPosition)))
          return false;
      }
  return true;
}

/// Whether no element could lose to the first value of the accumulator.
static bool startsAtIdentity(Value init, bool largest, bool isUnsigned) {
  if (isUndefined(init))
    return true;
  Attribute start;
  auto filler = init.getDefiningOp<linalg::GenericOp>();
  if (!filler || filler->getNumResults() != 1 ||
      !matchPattern(filler.getBlock()->getTerminator()->getOperand(0), m_Constant(&start)))
    return false;
  if (auto real = dyn_cast<FloatAttr>(start))
    return real.getValue().isInfinity() && real.getValue().isNegative() == largest;
  APInt bits = cast<IntegerAttr>(start).getValue();
  if (isUnsigned)
    return largest ? bits.isMinValue() : bits.isMaxValue();
  return largest ? bits.isMinSignedValue() : bits.isMaxSignedValue();
}

LogicalResult raiseArgReduction(Rewrite &rewrite, linalg::ReduceOp op) {
  if (op->getNumResults() != 2 || op.getDimensions().size() != 1 ||
      !getElementTypeOrSelf(op.getInputs()[1]).isInteger())
    return failure();
  using Kind = hfusion::ReduceWithIndexKind;
  for (Kind kind : {Kind::MAX, Kind::MIN, Kind::MAXUI, Kind::MINUI})
    for (bool takesFirst : {true, false}) {
      bool largest = kind == Kind::MAX || kind == Kind::MAXUI;
      bool isUnsigned = kind == Kind::MAXUI || kind == Kind::MINUI;
      if (!findsExtreme(*op.getBlock(), largest, isUnsigned, takesFirst) ||
          !startsAtIdentity(op.getInits()[0], largest, isUnsigned))
        continue;
      Builder &b = rewrite.b;
      auto raised = b.create<hfusion::ReduceWithIndexOp>(
          op->getResultTypes(), op.getInputs(), op.getInits(),
          b.getAttr<hfusion::ReduceWithIndexKindAttr>(kind), b.getBoolAttr(isUnsigned),
          b.getBoolAttr(takesFirst), op.getDimensionsAttr());
      rewrite.rewriter.replaceOp(op, raised);
      return success();
    }
  return failure();
}

} // namespace foothill::arrays
