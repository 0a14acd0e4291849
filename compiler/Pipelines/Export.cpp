#include "compiler/Pipelines/Export.h"

#include "compiler/Conversion/Generalize/Scalars.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Transforms/Memory/Slots.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace foothill {
namespace {

/// Our count of a loop's iterations goes on when the loop is entered again, and that of the
/// vendor's release 1.2 does not. They agree on a counted loop that is entered once.
scf::ForOp outermostLoopOf(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(*op->getParentOfType<LoopLikeOpInterface>());
  return loop && !loop->getParentOfType<LoopLikeOpInterface>() ? loop : nullptr;
}

Operation *countByFormula(arrays::Builder &b, scf::ForOp loop) {
  auto wide = [&](Value value) { return arrays::convert(b, value, b.getI64Type()); };
  Value done = b.create<arith::SubIOp>(wide(loop.getInductionVar()), wide(loop.getLowerBound()));
  return b.create<arith::DivSIOp>(done, wide(loop.getStep()));
}

Operation *countInVariable(arrays::Builder &b, func::FuncOp function) {
  auto top = arrays::Builder::atBlockBegin(b.getLoc(), &function.front());
  Value variable = top.create<memref::AllocaOp>(MemRefType::get(1, b.getI64Type()));
  Value place = top.create<arith::ConstantIndexOp>(0);
  top.create<memref::StoreOp>(top.create<arith::ConstantIntOp>(0, 64), variable, place);
  auto count = b.create<memref::LoadOp>(variable, place);
  Value next = b.create<arith::AddIOp>(count, b.create<arith::ConstantIntOp>(1, 64));
  b.create<memref::StoreOp>(next, variable, place);
  return count;
}

void spellOut(hivm::MultiBufferCounterOp counter) {
  arrays::Builder b(counter.getLoc(), counter);
  scf::ForOp loop = outermostLoopOf(counter);
  Operation *count =
      loop ? countByFormula(b, loop) : countInVariable(b, counter->getParentOfType<func::FuncOp>());
  count->setAttr(iterationAttrName, b.getUnitAttr());
  counter->replaceAllUsesWith(count);
  counter.erase();
}

Value roundToWhole(arrays::Builder &b, Value value, Rounding rounding) {
  constexpr std::pair<Rounding, StringLiteral> names[] = {{Rounding::NearestEven, "roundeven"},
                                                          {Rounding::NearestAway, "round"},
                                                          {Rounding::Down, "floor"},
                                                          {Rounding::Up, "ceil"},
                                                          {Rounding::TowardZero, "trunc"}};
  for (auto [known, name] : names)
    if (known == rounding)
      return arrays::applyFunction(b, name, value);
  return nullptr;
}

/// The scalar unit saturates, so for it `arith.fptosi` is a conversion towards zero.
Value convertByStockOps(arrays::Builder &b, ConvertOp op) {
  Value source = op.getSource();
  if (!isa<FloatType>(source.getType()) || op.getWrap() ||
      (op.getType() != source.getType() &&
       (!op.getType().isSignlessInteger() || op.getType().isInteger(1))))
    return nullptr;
  if (op.getType() == source.getType() || op.getRounding() != Rounding::TowardZero)
    source = roundToWhole(b, source, op.getRounding());
  if (!source || op.getType() == source.getType())
    return source;
  if (op.getUnsignedResult())
    return b.create<arith::FPToUIOp>(op.getType(), source);
  return b.create<arith::FPToSIOp>(op.getType(), source);
}

} // namespace

void prepareForVendorTools(ModuleOp module) {
  module.getContext()->loadDialect<arith::ArithDialect, math::MathDialect, memref::MemRefDialect>();
  for (auto function : module.getOps<func::FuncOp>()) {
    chooseSlots(function, [](Operation *pointer) {
      return pointer->getParentOfType<LoopLikeOpInterface>() && !outermostLoopOf(pointer);
    });
    function.walk([](hivm::MultiBufferCounterOp counter) {
      if (counter->getParentOfType<LoopLikeOpInterface>())
        spellOut(counter);
    });
    function.walk([](ConvertOp op) {
      arrays::Builder b(op.getLoc(), op);
      if (Value same = convertByStockOps(b, op)) {
        op.replaceAllUsesWith(same);
        op.erase();
      }
    });
  }
}

} // namespace foothill
