// The products of hivm that go from GM to GM, with the vector work that they may end in.
#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/RareOps.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace foothill::arrays {
namespace {

bool haveOneDepth(Value left, Value right) {
  return left && right &&
         succeeded(verifyCompatibleDims({cast<ShapedType>(left.getType()).getShape().back(),
                                         cast<ShapedType>(right.getType()).getShape().end()[-2]}));
}

Value plainProduct(Builder &b, Value left, Value right) {
  Extents extents = {extentsOf(b, left)[0], extentsOf(b, right)[1]};
  return multiply(b, left, right, zeros(b, extents, accumulatorFor(b, left)));
}

constexpr StringLiteral epilogueAttrName = "post_vector_func";

template <typename Op>
LogicalResult callEpilogue(Op op, ValueRange furtherOutputs) {
  auto name = op->template getAttrOfType<StringAttr>(epilogueAttrName);
  if (!name) {
    if (!op.getPostVecFuncIns().empty() || !furtherOutputs.empty())
      emitWarning(op.getLoc(), "this product names no post_vector_func, and so has no use for that "
                               "function's operands");
    return success();
  }
  auto function = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(op, name);
  if (!function || function.isExternal())
    return op.emitOpError("needs the body of its post_vector_func @")
           << name.getValue() << " in this module";
  auto hasShapeOf = [](Type type, Value value) {
    return isa<RankedTensorType>(type) && succeeded(verifyCompatibleShape(type, value.getType()));
  };
  auto isLike = [&](Type type, Value value) {
    return hasShapeOf(type, value) && getElementTypeOrSelf(type) == getElementTypeOrSelf(value);
  };
  Values outputs = {op.getC()};
  llvm::append_range(outputs, furtherOutputs);
  ArrayRef<Type> parameters = function.getArgumentTypes();
  if (parameters.empty() || !hasShapeOf(parameters[0], op.getC()) ||
      !llvm::all_of_zip(parameters.drop_front(), op.getPostVecFuncIns(), isLike) ||
      !llvm::all_of_zip(function.getResultTypes(), outputs, isLike) ||
      !llvm::all_of(furtherOutputs.getTypes(), llvm::IsaPred<MemRefType>))
    return op.emitOpError("needs a post_vector_func on tensors, from the product and the further "
                          "inputs to the result and the further outputs, which are memrefs");

  IRRewriter rewriter(op);
  Rewrite rewrite(op, rewriter);
  Builder &b = rewrite.b;
  Value empty = emptyTensor(b, extentsOf(b, op.getC()), getElementTypeOrSelf(parameters[0]));
  auto bare = cast<Op>(clone(b, op, empty.getType(), op->getOperands()));
  bare.getCMutable().set(empty);
  bare->removeAttr(epilogueAttrName);
  Values inputs = {bare->getResult(0)};
  for (Value input : op.getPostVecFuncIns())
    inputs.push_back(asTensor(b, input));
  for (auto [input, type] : llvm::zip(inputs, parameters))
    input = b.createOrFold<tensor::CastOp>(type, input);
  ValueRange results = b.create<func::CallOp>(function, inputs).getResults();
  for (auto [result, output] : llvm::zip(results.drop_front(), furtherOutputs))
    store(b, result, output);
  return rewrite.withTensors(op.getC(), results.front());
}

/// Null after an error.
template <typename Op>
Value productOf(Builder &b, Op op) {
  Value left = asMatrix(b, op.getA(), 2, op.getATranspose());
  Value right = asMatrix(b, op.getB(), 2, op.getBTranspose());
  if (haveOneDepth(left, right))
    return plainProduct(b, left, right);
  op.emitOpError("needs two matrices that can be multiplied");
  return nullptr;
}

/// Each expert in turn multiplies its count of the next rows of the tokens by its weights. Rows
/// that are left over give zeros.
Value productOf(Builder &b, hivm::MixGroupMatmulOp op) {
  Value weights = asMatrix(b, op.getA(), 3, op.getATranspose());
  Value tokens = asMatrix(b, op.getB(), 2, op.getBTranspose());
  Value counts = asTensor(b, op.getTokensPerExpert());
  if (!haveOneDepth(tokens, weights) || rankOf(counts) != 1 ||
      !getElementTypeOrSelf(counts).isSignlessInteger()) {
    op.emitOpError("needs weights [experts, k, n], tokens [m, k] and a count for each expert");
    return nullptr;
  }
  Extents perExpert = extentsOf(b, weights);
  OpFoldResult rows = extentsOf(b, tokens)[0], zero = b.getIndexAttr(0), one = b.getIndexAttr(1);
  Values initial = {zeros(b, {rows, perExpert[2]}, accumulatorFor(b, tokens)), asIndex(b, zero)};
  auto step = [&](OpBuilder &, Location, Value expert, ValueRange carried) {
    Value first = carried[1];
    Value count =
        b.create<arith::IndexCastOp>(b.getIndexType(), b.create<tensor::ExtractOp>(counts, expert));
    count = b.create<arith::MinSIOp>(b.create<arith::MaxSIOp>(count, asIndex(b, zero)),
                                     b.create<arith::SubIOp>(asIndex(b, rows), first));
    Value own = b.create<tensor::ExtractSliceOp>(tokens, Extents{first, zero},
                                                 Extents{count, perExpert[1]}, Extents(2, one));
    RankedTensorType matrix =
        RankedTensorType::Builder(cast<RankedTensorType>(weights.getType())).dropDim(0);
    Value weight =
        b.create<tensor::ExtractSliceOp>(matrix, weights, Extents{expert, zero, zero},
                                         Extents{one, perExpert[1], perExpert[2]}, Extents(3, one));
    b.create<scf::YieldOp>(
        Values{withPart(b, carried[0], plainProduct(b, own, weight), {first, zero}),
               b.create<arith::AddIOp>(first, count)});
  };
  return b
      .create<scf::ForOp>(asIndex(b, zero), asIndex(b, perExpert[0]), asIndex(b, one), initial,
                          step)
      .getResult(0);
}

template <typename Op>
LogicalResult decompose(Rewrite &rewrite, Op op, Value product) {
  if (!product)
    return failure();
  Builder &b = rewrite.b;
  if (op.getBias())
    product = combineAlong(b, "add", product, op.getBias(), 1);
  if (op.getDescale())
    product = combineAlong(b, "mul", convertAll(b, product, b.getF32Type()), op.getDescale(), 1);
  return rewrite.withTensors(op.getC(), convertAll(b, product, getElementTypeOrSelf(op.getC())));
}

} // namespace

LogicalResult callEpilogues(Operation *root) {
  SmallVector<Operation *> fused;
  root->walk([&](Operation *op) {
    if (isa<hivm::MixMatmulOp, hivm::MixGroupMatmulOp>(op))
      fused.push_back(op);
  });
  if (!fused.empty())
    root->getContext()->loadDialect<bufferization::BufferizationDialect, linalg::LinalgDialect>();
  return success(llvm::all_of(fused, [](Operation *op) {
    auto grouped = dyn_cast<hivm::MixGroupMatmulOp>(op);
    return succeeded(grouped ? callEpilogue(grouped, grouped.getPostVecFuncOuts())
                             : callEpilogue(cast<hivm::MixMatmulOp>(op), {}));
  }));
}

Outcome decomposeWholeProduct(Rewrite &rewrite) {
  return TypeSwitch<Operation *, Outcome>(rewrite.op)
      .Case([&](hivm::MatmulOp op) { return decompose(rewrite, op, productOf(rewrite.b, op)); })
      .Case<hivm::MixMatmulOp, hivm::MixGroupMatmulOp>([&](auto op) -> Outcome {
        if (op.getCommParams())
          return op.emitOpError(
              "has comm_params, and so needs other chips, which are not modelled");
        if (op->hasAttr(epilogueAttrName))
          return std::nullopt;
        return decompose(rewrite, op, productOf(rewrite.b, op));
      })
      .Default([](Operation *) { return std::nullopt; });
}

} // namespace foothill::arrays
