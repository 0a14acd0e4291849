#include "compiler/Conversion/TritonToLinalg/Indexing.h"
#include "compiler/Conversion/TritonToLinalg/Passes.h"
#include "compiler/Dialect/Triton/Triton.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_TRITONHOISTUNIFORM
#include "compiler/Conversion/TritonToLinalg/Passes.h.inc"

namespace {

using triton::isUniform;
using triton::scalarOf;

void replaceBySplat(Operation *op, ImplicitLocOpBuilder &b, Value scalar) {
  op->replaceAllUsesWith(b.create<tt::SplatOp>(op->getResult(0).getType(), scalar));
  op->erase();
}

void scalarize(Operation *op) {
  if (op->getNumResults() != 1 || op->getNumOperands() == 0 ||
      !isa<TensorType>(op->getResult(0).getType()) || !llvm::all_of(op->getOperands(), isUniform))
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  if (isa<tt::BroadcastOp, tt::ExpandDimsOp, tt::TransOp, tt::ReshapeOp>(op))
    return replaceBySplat(op, b, scalarOf(b, op->getOperand(0)));
  if (!isa<arith::ArithDialect>(op->getDialect()))
    return;
  auto scalars = llvm::map_to_vector(op->getOperands(), [&](Value v) { return scalarOf(b, v); });
  replaceBySplat(op, b, triton::applyToScalars(b, op, scalars));
}

/// A tile of integers as another tile, plus a number.
class Shift {
public:
  static Value rootOf(Value tile) {
    if (Value rest = unshifted(tile))
      return rootOf(rest);
    auto select = tile.getDefiningOp<arith::SelectOp>();
    if (!select || !isUniform(select.getCondition()))
      return tile;
    Value root = rootOf(select.getTrueValue());
    return root == rootOf(select.getFalseValue()) ? root : tile;
  }

  static Value amountOf(ImplicitLocOpBuilder &b, Value tile) {
    if (rootOf(tile) == tile)
      return b.create<arith::ConstantOp>(b.getZeroAttr(getElementTypeOrSelf(tile)));
    Operation *op = tile.getDefiningOp();
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      bool isShifted = isa<arith::SelectOp>(op) ? operand.getType() == tile.getType()
                                                : operand == unshifted(tile);
      return isShifted ? amountOf(b, operand) : scalarOf(b, operand);
    });
    return triton::applyToScalars(b, op, operands);
  }

  static Value apply(ImplicitLocOpBuilder &b, Value root, Value amount) {
    return b.create<arith::AddIOp>(root, b.create<tt::SplatOp>(root.getType(), amount));
  }

private:
  static Value unshifted(Value tile) {
    Operation *op = tile.getDefiningOp();
    if (isa_and_present<arith::AddIOp, arith::SubIOp>(op) && isUniform(op->getOperand(1)))
      return op->getOperand(0);
    if (isa_and_present<arith::AddIOp>(op) && isUniform(op->getOperand(0)))
      return op->getOperand(1);
    return nullptr;
  }
};

bool isIntegerTile(Value value) {
  Type element = getElementTypeOrSelf(value);
  return isa<TensorType>(value.getType()) && (element.isInteger(32) || element.isInteger(64));
}

/// Makes `value`, which was a tile, the amount by which `root` is shifted.
void becomeAmount(Value value, Value root) {
  ImplicitLocOpBuilder b(value.getLoc(), value.getContext());
  b.setInsertionPointAfterValue(value);
  value.setType(getElementTypeOrSelf(value));
  Value tile = Shift::apply(b, root, value);
  value.replaceAllUsesExcept(tile, tile.getDefiningOp()->getOperand(1).getDefiningOp());
}

void yieldAmount(OpOperand &yielded) {
  ImplicitLocOpBuilder b(yielded.getOwner()->getLoc(), yielded.getOwner());
  yielded.set(Shift::amountOf(b, yielded.get()));
}

/// Makes a loop carry a number. `stops` has the tile's argument in each region, and the operand
/// that passes it on from there.
void carryAmount(OpOperand &init, ArrayRef<std::pair<Value, OpOperand *>> stops, Value result) {
  if (!isIntegerTile(init.get()) || !llvm::all_of(stops, [](auto stop) {
        return Shift::rootOf(stop.second->get()) == stop.first;
      }))
    return;
  Value root = init.get();
  ImplicitLocOpBuilder b(init.getOwner()->getLoc(), init.getOwner());
  init.set(b.create<arith::ConstantOp>(b.getZeroAttr(getElementTypeOrSelf(root))));
  for (auto [argument, yielded] : stops) {
    b.setInsertionPoint(yielded->getOwner());
    Value step = Shift::amountOf(b, yielded->get());
    becomeAmount(argument, root);
    yielded->set(b.create<arith::AddIOp>(argument, step));
  }
  becomeAmount(result, root);
}

void carryAmounts(scf::ForOp loop) {
  for (BlockArgument argument : loop.getRegionIterArgs())
    carryAmount(*loop.getTiedLoopInit(argument),
                {{argument, loop.getTiedLoopYieldedValue(argument)}},
                loop.getTiedLoopResult(argument));
}

void carryAmounts(scf::WhileOp loop) {
  for (OpOperand &passed : loop.getConditionOp().getArgsMutable()) {
    auto before = dyn_cast<BlockArgument>(Shift::rootOf(passed.get()));
    if (!before || before.getOwner() != loop.getBeforeBody())
      continue;
    unsigned in = before.getArgNumber(), out = passed.getOperandNumber() - 1;
    carryAmount(
        loop->getOpOperand(in),
        {{before, &passed}, {loop.getAfterArguments()[out], &loop.getYieldOp()->getOpOperand(in)}},
        loop.getResult(out));
  }
}

void carryAmounts(scf::IfOp branch) {
  for (OpResult result : branch.getResults()) {
    OpOperand &one = branch.thenYield()->getOpOperand(result.getResultNumber());
    OpOperand &other = branch.elseYield()->getOpOperand(result.getResultNumber());
    Value root = Shift::rootOf(one.get());
    if (!isIntegerTile(result) || root != Shift::rootOf(other.get()))
      continue;
    yieldAmount(one);
    yieldAmount(other);
    becomeAmount(result, root);
  }
}

struct HoistUniform : impl::TritonHoistUniformBase<HoistUniform> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (auto counted = dyn_cast<scf::ForOp>(op))
        carryAmounts(counted);
      else if (auto loop = dyn_cast<scf::WhileOp>(op))
        carryAmounts(loop);
      else if (auto branch = dyn_cast<scf::IfOp>(op))
        carryAmounts(branch);
      else
        scalarize(op);
    });
  }
};

} // namespace
} // namespace foothill
