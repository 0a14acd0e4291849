// The pass, and the ops that have a counterpart in linalg, tensor or hfusion.
#include "compiler/Conversion/TritonToLinalg/Lowering.h"
#include "compiler/Conversion/TritonToLinalg/Passes.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/Dialect.h"
#include "compiler/Support/IR.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_TRITONTOLINALG
#include "compiler/Conversion/TritonToLinalg/Passes.h.inc"

namespace triton {

Value mapElements(Builder &b, ValueRange inputs, Type result,
                  function_ref<Value(ValueRange)> body) {
  if (!isa<TensorType>(result))
    return body(inputs);
  return arrays::mapInto(b, inputs,
                         arrays::emptyTensor(b, extentsOf(b, result), getElementTypeOrSelf(result)),
                         [&](ValueRange elements) { return Values{body(elements.drop_back())}; });
}

namespace {

class TileOp {
public:
  explicit TileOp(Operation *op) : op(op), b(op->getLoc(), op) {}

  FailureOr<Values> lower() {
    using namespace tt;
    return TypeSwitch<Operation *, FailureOr<Values>>(op)
        .Case<SplatOp, BroadcastOp>(
            [&](Operation *) { return map([](ValueRange x) { return x[0]; }); })
        .Case<ExpandDimsOp, ReshapeOp>(
            [&](Operation *) { return Values{reshape(source(), type())}; })
        .Case([&](ReduceOp reduce) { return lowerReduce(b, reduce); })
        .Case([&](ScanOp scan) { return lowerScan(b, scan); })
        .Case([&](ExternOp call) -> FailureOr<Values> {
          FailureOr<Value> result = lowerExtern(b, call);
          return failed(result) ? FailureOr<Values>() : Values{*result};
        })
        .Case<RangeOp, UnsplatOp, TransOp, CatOp, JoinOp, SplitOp, BitcastOp, FloatToFloatOp,
              ClampOp, SqrtOp, DivideOp, MulHighOp, DotOp, GatherOp, HistogramOp, tt::PrintOp,
              AssertOp>([&](auto known) { return lower(known); })
        .Default(
            [&](Operation *) -> FailureOr<Values> { return op->emitOpError("is not supported"); });
  }

private:
  Value source() { return op->getOperand(0); }
  Type type() { return op->getResult(0).getType(); }
  Value empty() {
    return arrays::emptyTensor(b, extentsOf(b, type()), getElementTypeOrSelf(type()));
  }
  Values map(function_ref<Value(ValueRange)> body) {
    return {mapElements(b, op->getOperands(), type(), body)};
  }

  Value reshape(Value tile, Type to) {
    if (isa<TensorType>(to))
      return arrays::reshape(b, tile, extentsOf(b, to));
    return b.create<tensor::ExtractOp>(
        tile, Values(arrays::rankOf(tile), b.create<arith::ConstantIndexOp>(0)));
  }

  Values lower(tt::RangeOp range) {
    return {arrays::generate(b, extentsOf(b, type()), b.getI32Type(), [&](const Values &at) {
      return b.createOrFold<arith::AddIOp>(b.create<arith::IndexCastOp>(b.getI32Type(), at[0]),
                                           b.create<arith::ConstantOp>(range.getStartAttr()));
    })};
  }

  Values lower(tt::UnsplatOp) { return {reshape(source(), type())}; }

  Values lower(tt::TransOp transpose) {
    return {arrays::transpose(b, source(), SmallVector<int64_t>(transpose.getOrder()))};
  }

  Values lower(tt::CatOp) { return {b.create<tensor::ConcatOp>(type(), 0, op->getOperands())}; }

  /// Pairs, as one axis of twice the length.
  RankedTensorType flattenedPairs(Type pairs) {
    SmallVector<int64_t> shape(tt::shapeOf(pairs));
    if (shape.size() > 1) {
      shape.pop_back();
      shape.back() *= 2;
    }
    return RankedTensorType::get(shape, getElementTypeOrSelf(pairs));
  }

  Values lower(tt::JoinOp) {
    return {reshape(b.create<hfusion::InterleaveOp>(flattenedPairs(type()), op->getOperands()),
                    type())};
  }

  Values lower(tt::SplitOp) {
    RankedTensorType flat = flattenedPairs(source().getType());
    SmallVector<int64_t> shape(flat.getShape());
    shape.back() /= 2;
    Type half = flat.clone(shape);
    Value pairs = reshape(source(), flat);
    auto channel = [&](int64_t index) {
      return reshape(b.create<hfusion::DeinterleaveOp>(half, pairs, index)->getResult(0), type());
    };
    return {channel(0), channel(1)};
  }

  Values lower(tt::BitcastOp) { return {b.create<arith::BitcastOp>(type(), source())}; }

  Values lower(tt::FloatToFloatOp cast) {
    bool truncates = cast.getRounding() == tt::Narrowing::TowardZero;
    return map([&](ValueRange x) {
      return arrays::convert(
          b, x[0], getElementTypeOrSelf(type()),
          {.rounding = truncates ? Rounding::TowardZero : Rounding::NearestEven});
    });
  }

  Values lower(tt::ClampOp clamp) {
    if (clamp.getPropagateNan() == tt::NaNRule::Propagate)
      return {b.create<arith::MinimumFOp>(b.create<arith::MaximumFOp>(source(), clamp.getLow()),
                                          clamp.getHigh())};
    return {b.create<arith::MinNumFOp>(b.create<arith::MaxNumFOp>(source(), clamp.getLow()),
                                       clamp.getHigh())};
  }

  Values lower(tt::SqrtOp) { return {b.create<math::SqrtOp>(source())}; }
  Values lower(tt::DivideOp divide) {
    return {b.create<arith::DivFOp>(divide.getX(), divide.getY())};
  }

  Values lower(tt::MulHighOp product) {
    return map(
        [&](ValueRange x) { return b.create<arith::MulUIExtendedOp>(x[0], x[1]).getHigh(); });
  }

  Values lower(tt::DotOp dot) {
    ValueRange factors = op->getOperands().take_front(2);
    Operation *product = arrays::rankOf(source()) == 2
                             ? b.create<linalg::MatmulOp>(factors, dot.getC()).getOperation()
                             : b.create<linalg::BatchMatmulOp>(factors, dot.getC());
    if (dot.getInputPrecision() == tt::Precision::TF32 && getElementTypeOrSelf(source()).isF32())
      product->setAttr("input_precision", b.getStringAttr("hf32"));
    return product->getResults();
  }

  Values lower(tt::GatherOp gather) {
    return b
        .create<hfusion::GatherOp>(type(), source(), gather.getIndices(), empty(), gather.getAxis())
        ->getResults();
  }

  Values lower(tt::HistogramOp histogram) {
    return {b.create<hfusion::HistogramOp>(
        type(), source(), cast<ShapedType>(type()).getNumElements(), histogram.getMask())};
  }

  Values lower(tt::PrintOp print) {
    Values shown = print.getValues();
    if (shown.empty())
      shown.push_back(b.create<arith::ConstantIntOp>(0, 32));
    for (Value value : shown)
      b.create<hfusion::PrintOp>(print.getPrefix(), print.getHex(), value);
    return {};
  }

  Values lower(tt::AssertOp check) {
    b.create<hfusion::AssertOp>(check.getMessage(), check.getCondition());
    return {};
  }

  Operation *op;
  Builder b;
};

struct TritonToLinalg : impl::TritonToLinalgBase<TritonToLinalg> {
  void runOnOperation() override {
    if (failed(lowerAccesses()))
      return signalPassFailure();
    // The tiles of offsets and masks are mostly dead by now.
    for (Block &block : llvm::reverse(getOperation().getBody()))
      eraseDeadOps(block);
    WalkResult walk = getOperation().walk([&](Operation *op) -> WalkResult {
      if (!isa<tt::TritonDialect>(op->getDialect()) || op->hasTrait<OpTrait::IsTerminator>())
        return success();
      FailureOr<Values> results = TileOp(op).lower();
      if (failed(results))
        return failure();
      op->replaceAllUsesWith(*results);
      op->erase();
      return success();
    });
    if (walk.wasInterrupted())
      signalPassFailure();
  }

  LogicalResult lowerAccesses() {
    SmallVector<Operation *> accesses;
    getOperation().walk([&](Operation *op) {
      if (isa<tt::LoadOp, tt::StoreOp, tt::AtomicUpdateOp, tt::AtomicSwapOp>(op))
        accesses.push_back(op);
    });
    return success(
        llvm::all_of(accesses, [](Operation *op) { return succeeded(lowerAccess(op)); }));
  }
};

} // namespace
} // namespace triton

} // namespace foothill
