// linalg's named ops, and arith, math and mathExt.
#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Dialect/MathExt/MathExt.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace foothill::arrays {

/// The scalar ops that the rest of the compiler does not know.
static bool needsExpansion(Operation *op) {
  return isa_and_present<mathExt::MathExtDialect>(op->getDialect()) ||
         isa<arith::FloorDivSIOp, arith::CeilDivSIOp, arith::CeilDivUIOp>(op);
}

/// What `op` does to one element of each operand.
static Values applyToElements(Builder &b, Operation *op, ValueRange elements) {
  if (needsExpansion(op))
    return {applyFunction(b, op->getName().stripDialect(), elements)};
  Operation *scalar = b.clone(*op);
  scalar->setOperands(elements);
  for (Value result : scalar->getResults())
    result.setType(getElementTypeOrSelf(result));
  return scalar->getResults();
}

static LogicalResult generalizeMapped(Rewrite &rewrite) {
  auto &[op, rewriter, b] = rewrite;
  auto shaped = llvm::find_if(op->getOperands(),
                              [](Value operand) { return isa<TensorType>(operand.getType()); });
  if (!llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>))
    return op->emitOpError("needs tensors of known rank");
  Values outputs;
  for (Value result : op->getResults())
    outputs.push_back(emptyTensor(b, extentsOf(b, *shaped), getElementTypeOrSelf(result)));
  return rewrite.withGeneric(op->getOperands(), outputs, [&](ValueRange elements) -> Values {
    Operation *op = rewrite.op;
    if (isa<tensor::BitcastOp>(op))
      return {rewrite.b.createOrFold<arith::BitcastOp>(elements[1].getType(), elements[0])};
    return applyToElements(rewrite.b, op, elements.take_front(op->getNumOperands()));
  });
}

static LogicalResult generalizeNamed(Rewrite &rewrite, linalg::LinalgOp op) {
  Builder &b = rewrite.b;
  Block *body = op.getBlock();
  auto copyBody = [&](ValueRange elements) -> Values {
    IRMapping mapping;
    for (auto [argument, element] : llvm::zip(body->getArguments(), elements))
      mapping.map(argument, convert(b, element, argument.getType(), {.wrap = true}));
    for (Operation &scalar : body->without_terminator())
      b.clone(scalar, mapping);
    return llvm::map_to_vector(body->getTerminator()->getOperands(),
                               [&](Value value) { return mapping.lookupOrDefault(value); });
  };
  return rewrite.withGeneric(op.getDpsInputs(), op.getDpsInits(), copyBody,
                             op.getIndexingMapsArray());
}

static LogicalResult fillWith(Rewrite &rewrite, Value scalar, ValueRange dynamicSizes) {
  Value empty = rewrite.b.create<tensor::EmptyOp>(rewrite.op->getResult(0).getType(), dynamicSizes);
  return rewrite.withTensors({}, fill(rewrite.b, empty, scalar));
}

/// A builtin is named after a C function, with a suffix for its type.
static LogicalResult expandBuiltin(Rewrite &rewrite, func::CallOp call, StringRef name) {
  Builder &b = rewrite.b;
  for (StringRef suffix : {"", "f", "Dh", "Db", "_fp32", "_i32"}) {
    StringRef stem = name;
    if (!stem.consume_back(suffix) || call.getNumResults() != 1 || call.getNumOperands() == 0)
      continue;
    Values operands = llvm::map_to_vector(call.getOperands(), [&](Value operand) {
      Type first = call.getOperand(0).getType();
      return first.isIntOrFloat() && operand.getType().isIntOrFloat() ? convert(b, operand, first)
                                                                      : Value();
    });
    Type type = call.getResult(0).getType();
    if (llvm::is_contained(operands, nullptr) || !type.isIntOrFloat())
      break;
    if (Value result = applyFunction(b, stem, operands)) {
      rewrite.rewriter.replaceOp(call, convert(b, result, type));
      return success();
    }
  }
  return call.emitError("the builtin '") << call.getCallee() << "' is not supported";
}

static Outcome generalizeLinalg(Rewrite &rewrite, linalg::LinalgOp op) {
  if (auto reduce = dyn_cast<linalg::ReduceOp>(*op))
    if (succeeded(raiseArgReduction(rewrite, reduce)))
      return success();
  fillAccumulators(rewrite, op);
  if (isa<linalg::GenericOp, linalg::ContractionOpInterface>(*op))
    return success();
  return generalizeNamed(rewrite, op);
}

/// The vendor lets a negative width cut elements off, which MLIR's own lowering does not.
static LogicalResult cropBeforePadding(Rewrite &rewrite, tensor::PadOp op) {
  auto takeCut = [](int64_t &width) {
    return width < 0 && !ShapedType::isDynamic(width) ? -std::exchange(width, 0) : 0;
  };
  Builder &b = rewrite.b;
  SmallVector<int64_t> low(op.getStaticLow()), high(op.getStaticHigh());
  Extents offsets, extents = extentsOf(b, op.getSource());
  for (auto [before, extent, after] : llvm::zip(low, extents, high)) {
    int64_t skipped = takeCut(before);
    offsets.push_back(b.getIndexAttr(skipped));
    extent = compute(b, b.getAffineSymbolExpr(0) - skipped - takeCut(after), extent);
  }
  if (ArrayRef(low) == op.getStaticLow() && ArrayRef(high) == op.getStaticHigh())
    return success();
  Value part = b.create<tensor::ExtractSliceOp>(op.getSource(), offsets, extents,
                                                Extents(extents.size(), b.getIndexAttr(1)));
  rewrite.rewriter.modifyOpInPlace(op, [&] {
    op.getSourceMutable().set(part);
    op.setStaticLow(low);
    op.setStaticHigh(high);
  });
  return success();
}

Outcome generalizeStockOp(Rewrite &rewrite) {
  if (auto padding = dyn_cast<tensor::PadOp>(rewrite.op))
    return cropBeforePadding(rewrite, padding);
  auto &[op, rewriter, b] = rewrite;
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return generalizeLinalg(rewrite, structured);
  if (auto splat = dyn_cast<tensor::SplatOp>(op))
    return fillWith(rewrite, splat.getInput(), splat.getDynamicSizes());
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    auto splat = dyn_cast<SplatElementsAttr>(constant.getValue());
    if (!splat || !isa<TensorType>(splat.getType()) ||
        !splat.getElementType().isSignlessIntOrIndexOrFloat())
      return std::nullopt;
    return fillWith(rewrite, b.create<arith::ConstantOp>(splat.getSplatValue<TypedAttr>()), {});
  }
  if (auto call = dyn_cast<func::CallOp>(op)) {
    StringRef name = call.getCallee();
    auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
    if (name.consume_front("__hmf_") && callee && callee.isExternal())
      return expandBuiltin(rewrite, call, name);
    return std::nullopt;
  }

  bool isScalarMath =
      isa_and_present<arith::ArithDialect, math::MathDialect, mathExt::MathExtDialect>(
          op->getDialect());
  if (!isScalarMath && !isa<tensor::BitcastOp>(op))
    return std::nullopt;
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
    return generalizeMapped(rewrite);
  if (!needsExpansion(op) || !op->getResult(0).getType().isIntOrFloat())
    return std::nullopt;
  Value result = applyToElements(b, op, op->getOperands())[0];
  if (!result)
    return op->emitOpError("is not supported");
  rewriter.replaceOp(op, result);
  return success();
}

} // namespace foothill::arrays
