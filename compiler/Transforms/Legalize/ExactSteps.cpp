#include "compiler/Transforms/Legalize/ExactSteps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace foothill::legalize {
namespace {

/// The one op of the generic that makes a tensor from others of its shape, if there is such.
Operation *stepOf(Value tensor) {
  auto generic = tensor.getDefiningOp<linalg::GenericOp>();
  if (!generic || generic.getNumResults() != 1 || !llvm::hasNItems(*generic.getBody(), 2) ||
      !llvm::all_of(generic.getIndexingMapsArray(), [](AffineMap m) { return m.isIdentity(); }))
    return nullptr;
  return generic.getBody()->back().getOperand(0).getDefiningOp() == &generic.getBody()->front()
             ? &generic.getBody()->front()
             : nullptr;
}

/// The tensor whose elements are an operand of a step, or else the operand.
Value sourceOf(Operation *step, unsigned operand) {
  auto element = dyn_cast<BlockArgument>(step->getOperand(operand));
  return element && element.getOwner() == step->getBlock()
             ? step->getParentOp()->getOperand(element.getArgNumber())
             : step->getOperand(operand);
}

/// What a step multiplies by a constant.
Value scaledBy(Operation *step, double factor) {
  if (isa<arith::MulFOp>(step))
    for (unsigned operand : {0, 1})
      if (FloatAttr number; matchPattern(step->getOperand(operand), m_Constant(&number)) &&
                            number.getValueAsDouble() == factor)
        return sourceOf(step, 1 - operand);
  return nullptr;
}

bool holdsExactly(FloatType narrow, Value value, unsigned depth = 4) {
  if (FloatAttr constant; matchPattern(value, m_Constant(&constant))) {
    APFloat number = constant.getValue();
    bool losesBits = false;
    number.convert(narrow.getFloatSemantics(), APFloat::rmNearestTiesToEven, &losesBits);
    return !losesBits;
  }
  Operation *step = stepOf(value);
  if (!step || depth == 0)
    return false;
  if (isa<arith::ExtFOp>(step))
    return step->getOperand(0).getType() == narrow;
  if (Value negated = scaledBy(step, -1))
    return holdsExactly(narrow, negated, depth - 1);
  return isa<arith::NegFOp, math::AbsFOp, arith::MaximumFOp, arith::MinimumFOp>(step) &&
         llvm::all_of(llvm::seq(step->getNumOperands()), [&](unsigned operand) {
           return holdsExactly(narrow, sourceOf(step, operand), depth - 1);
         });
}

Value earlierEqual(Operation *step) {
  if (!isa<arith::ExtFOp>(step))
    return scaledBy(step, 1);
  Operation *narrowing = stepOf(sourceOf(step, 0));
  if (!isa_and_nonnull<arith::TruncFOp>(narrowing))
    return nullptr;
  Value wide = sourceOf(narrowing, 0);
  return holdsExactly(cast<FloatType>(step->getOperand(0).getType()), wide) ? wide : nullptr;
}

} // namespace

void skipExactSteps(Operation *root) {
  root->walk([](linalg::GenericOp generic) {
    Operation *step = generic.getNumResults() == 1 ? stepOf(generic.getResult(0)) : nullptr;
    Value same = step ? earlierEqual(step) : nullptr;
    if (same && same.getType() == generic.getResult(0).getType())
      generic.getResult(0).replaceAllUsesWith(same);
  });
}

} // namespace foothill::legalize
