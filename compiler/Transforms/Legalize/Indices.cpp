#include "compiler/Transforms/Legalize/ScalarLegalizer.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;

namespace foothill::legalize {
namespace {

bool wrapsAround(Operation *op) { return isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op); }

/// Whether the result is no larger than the larger operand, and the same at any width that holds
/// them.
bool staysInRange(Operation *op) {
  return isa<arith::DivSIOp, arith::RemSIOp, arith::FloorDivSIOp, arith::CeilDivSIOp,
             arith::MinSIOp, arith::MaxSIOp, arith::SelectOp>(op);
}

class IndexRewriter {
public:
  explicit IndexRewriter(linalg::GenericOp generic)
      : body(generic.getBody()), extents(generic.getStaticLoopRanges()),
        builder(generic.getContext()) {}

  void rewrite(Operation *op) {
    builder.setInsertionPoint(op);
    Value index = op->getOperand(0);
    if (isa<arith::CmpIOp>(op))
      op->setOperands(operandsAs(op, exactTypeFor(op->getOperands())));
    else
      op->getResult(0).replaceAllUsesWith(as(index, cast<IntegerType>(op->getResult(0).getType())));
  }

private:
  Operation *definitionInBody(Value value) {
    return value.getParentBlock() == body ? value.getDefiningOp() : nullptr;
  }

  double magnitudeBound(Value value) {
    if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
      return std::abs(constant.signedRoundToDouble());
    if (!value.getType().isIndex())
      return std::ldexp(1.0, static_cast<int>(value.getType().getIntOrFloatBitWidth()) - 1) - 1;
    if (auto known = bounds.find(value); known != bounds.end())
      return known->second;
    double bound = INFINITY;
    Operation *op = value.getDefiningOp();
    if (auto index = dyn_cast_or_null<linalg::IndexOp>(definitionInBody(value))) {
      if (!ShapedType::isDynamic(extents[index.getDim()]))
        bound = static_cast<double>(extents[index.getDim()]);
    } else if (isa_and_nonnull<arith::IndexCastOp>(op)) {
      bound = magnitudeBound(op->getOperand(0));
    } else if (op && (wrapsAround(op) || staysInRange(op))) {
      ValueRange pair = op->getOperands().take_back(2);
      double a = magnitudeBound(pair[0]), b = magnitudeBound(pair[1]);
      bound = isa<arith::MulIOp>(op) ? a * b : wrapsAround(op) ? a + b : std::max(a, b);
    }
    return bounds[value] = bound;
  }

  IntegerType exactTypeFor(ValueRange values) {
    auto fits = [&](Value value) { return magnitudeBound(value) <= INT32_MAX; };
    return builder.getIntegerType(llvm::all_of(values, fits) ? 32 : 64);
  }

  SmallVector<Value> operandsAs(Operation *op, IntegerType type) {
    return llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      return operand.getType().isIndex() ? as(operand, type) : operand;
    });
  }

  Value as(Value index, IntegerType type) {
    if (Value known = integers.lookup({index, type}))
      return known;
    IntegerType enough = type.getWidth() <= 32 ? builder.getI32Type() : exactTypeFor(index);
    Operation *op = definitionInBody(index);
    Location loc = index.getLoc();
    Value integer;
    if (op && (wrapsAround(op) || staysInRange(op))) {
      IntegerType width = wrapsAround(op) ? enough : exactTypeFor(op->getOperands());
      integer = builder.create(loc, op->getName().getIdentifier(), operandsAs(op, width), width)
                    ->getResult(0);
    } else if (isa_and_nonnull<arith::IndexCastOp>(op)) {
      integer = op->getOperand(0);
    } else {
      integer = builder.create<arith::IndexCastOp>(loc, enough, index);
    }
    integer = convertScalarToDtype(builder, loc, integer, type, /*isUnsignedCast=*/false);
    return integers[{index, type}] = integer;
  }

  Block *body;
  SmallVector<int64_t> extents;
  OpBuilder builder;
  DenseMap<Value, double> bounds;
  DenseMap<std::pair<Value, Type>, Value> integers;
};

} // namespace

void computeIndicesAsIntegers(linalg::GenericOp generic) {
  Block &body = *generic.getBody();
  for (auto apply : llvm::make_early_inc_range(body.getOps<affine::AffineApplyOp>())) {
    OpBuilder builder(apply);
    apply.replaceAllUsesWith(
        affine::expandAffineMap(builder, apply.getLoc(), apply.getMap(), apply.getOperands())
            ->front());
    apply.erase();
  }
  std::optional<IndexRewriter> rewriter;
  for (Operation &op : body)
    if (isa<arith::IndexCastOp, arith::IndexCastUIOp, arith::CmpIOp>(op) &&
        op.getOperand(0).getType().isIndex()) {
      if (!rewriter)
        rewriter.emplace(generic);
      rewriter->rewrite(&op);
    }
}

bool isIota(Operation *op) {
  return isa<arith::IndexCastOp>(op) && op->getOperand(0).getDefiningOp<linalg::IndexOp>();
}

} // namespace foothill::legalize
