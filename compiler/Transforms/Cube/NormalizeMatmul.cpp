#include "compiler/Conversion/Generalize/Passes.h"
#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Conversion/Generalize/Scalars.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Support/Cores.h"
#include "compiler/Support/IR.h"
#include "compiler/Support/Shaped.h"
#include "compiler/Transforms/Cube/Chains.h"
#include "compiler/Transforms/Cube/Matchers.h"
#include "compiler/Transforms/Cube/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/Dominance.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_NORMALIZEMATMUL
#include "compiler/Transforms/Cube/Passes.h.inc"

namespace {
using namespace arrays;
using namespace cube;
using arrays::Builder;

/// One matrix of a batch, as the offsets, sizes and strides of a slice.
std::array<Extents, 3> sliceAt(Builder &b, Value batch, Value position) {
  Extents offsets(3, b.getIndexAttr(0));
  Extents sizes = extentsOf(b, batch);
  offsets[0] = position;
  sizes[0] = b.getIndexAttr(1);
  return {offsets, sizes, Extents(3, b.getIndexAttr(1))};
}

Value matrixAt(Builder &b, Value batch, Value position) {
  auto [offsets, sizes, strides] = sliceAt(b, batch, position);
  RankedTensorType type =
      RankedTensorType::Builder(cast<RankedTensorType>(batch.getType())).dropDim(0);
  return b.create<tensor::ExtractSliceOp>(type, batch, offsets, sizes, strides);
}

template <typename Product>
void loopOverBatch(Operation *op) {
  Builder b(op->getLoc(), op);
  Value whole = op->getOperand(2);
  Extents extents = extentsOf(b, whole);
  Type element = getElementTypeOrSelf(whole);
  bool startsAtZero = isZeroFill(whole.getDefiningOp());
  auto loop = b.create<scf::ForOp>(asIndex(b, b.getIndexAttr(0)), asIndex(b, extents[0]),
                                   asIndex(b, b.getIndexAttr(1)),
                                   startsAtZero ? emptyTensor(b, extents, element) : whole);
  b.setInsertionPointToStart(loop.getBody());
  Value position = loop.getInductionVar();
  Value carried = loop.getRegionIterArg(0);
  Values factors = {matrixAt(b, op->getOperand(0), position),
                    matrixAt(b, op->getOperand(1), position)};
  Value start =
      startsAtZero ? zeros(b, {extents[1], extents[2]}, element) : matrixAt(b, carried, position);
  Value product = b.create<Product>(factors, start).getResult(0);
  copyPrecision(op, product);
  auto [offsets, sizes, strides] = sliceAt(b, carried, position);
  b.create<scf::YieldOp>(
      b.create<tensor::InsertSliceOp>(product, carried, offsets, sizes, strides).getResult());
  op->replaceAllUsesWith(loop);
  op->erase();
}

struct Factor {
  Value matrix;
  bool isTransposed;
};

Factor factorOf(Builder &b, Value matrix, bool isTransposed, Type element) {
  while (Value source = transposedSource(matrix)) {
    matrix = source;
    isTransposed = !isTransposed;
  }
  return {getElementTypeOrSelf(matrix) == element ? matrix : convertAll(b, matrix, element),
          isTransposed};
}

/// Rewrites one chain of products.
class Accumulation {
public:
  explicit Accumulation(Chain found)
      : chain(std::move(found)), b(chain.products.front().getLoc(), chain.start->getOwner()),
        start(chain.start->get()), types(*cubeTypesOf(chain.products.front())) {}

  LogicalResult build() {
    FailureOr<SmallVector<int64_t>> shape = boundingShape(start);
    if (failed(shape))
      return failure();
    extents = extentsOf(b, start);
    accumulator = b.create<memref::AllocOp>(
        hivm::withSpace(MemRefType::get(*shape, types.accumulator), Space::L0C));
    bool addsStart = !chooseBias();
    Value clearsFirst = clear();
    readOut(addsStart);
    for (linalg::LinalgOp product : chain.products)
      convertProduct(product, product == chain.products.front() ? clearsFirst : nullptr);
    return success();
  }

private:
  Value flag(bool value) { return b.create<arith::ConstantIntOp>(value, 1); }

  /// Returns whether the bias, or its absence, accounts for the start.
  bool chooseBias() {
    bool isZero = isUndefined(start) || isZeroFill(start.getDefiningOp());
    if (getElementTypeOrSelf(start) != types.accumulator)
      return isZero;
    if (!isZero) {
      bias = repeatedRow(start);
      return bias != nullptr;
    }
    Operation *user = chain.end.hasOneUse() ? *chain.end.user_begin() : nullptr;
    Value row = user ? addedRow(user, chain.end) : nullptr;
    if (row && DominanceInfo().properlyDominates(row, chain.start->getOwner())) {
      bias = row;
      user->getResult(0).replaceAllUsesWith(chain.end);
      user->erase();
    }
    return true;
  }

  /// Only a product can clear L0C.
  void multiplyZeros() {
    OpFoldResult one = b.getIndexAttr(1);
    Extents padded = extentsOf(b, accumulator);
    Value left = zeros(b, {padded[0], one}, types.factor);
    Value right = zeros(b, {one, padded[1]}, types.factor);
    multiply({left, false}, {right, false}, flag(true), bias);
  }

  /// Returns the condition under which the first product clears the accumulator. Null if it is not
  /// sure to run, or may have no terms: then the accumulator is cleared beforehand.
  Value clear() {
    linalg::LinalgOp first = chain.products.front();
    auto loop = dyn_cast<scf::ForOp>(chain.start->getOwner());
    if (first.getStaticLoopRanges().back() <= 0 || (loop && first->getParentOp() != loop)) {
      multiplyZeros();
      return nullptr;
    }
    if (!loop)
      return flag(true);
    auto ifEmpty = b.create<scf::IfOp>(b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::sge,
                                                                     loop.getLowerBound(),
                                                                     loop.getUpperBound()),
                                       /*withElseRegion=*/false);
    b.setInsertionPointToStart(ifEmpty.thenBlock());
    multiplyZeros();
    b.setInsertionPoint(first);
    return b.create<arith::CmpIOp>(arith::CmpIPredicate::eq, loop.getInductionVar(),
                                   loop.getLowerBound());
  }

  hivm::MmadL1Op multiply(Factor left, Factor right, Value clears, Value row) {
    Value m = asIndex(b, extents[0]);
    Value k = asIndex(b, extentsOf(b, left.matrix)[left.isTransposed ? 0 : 1]);
    Value n = asIndex(b, extents[1]);
    auto mmad =
        b.create<hivm::MmadL1Op>(left.matrix, right.matrix, clears, m, k, n, accumulator, row);
    mmad.setATranspose(left.isTransposed);
    mmad.setBTranspose(right.isTransposed);
    mmad->setAttr("already_set_real_mkn", b.getUnitAttr());
    return mmad;
  }

  void convertProduct(linalg::LinalgOp product, Value clears) {
    b.setInsertionPoint(product);
    b.setLoc(product.getLoc());
    Type element = cubeTypesOf(product)->factor;
    // The cube takes the two kinds of fp8 together.
    auto factor = [&](Value matrix, bool isTransposed) {
      bool isByte = element.getIntOrFloatBitWidth() == 8;
      return factorOf(b, matrix, isTransposed, isByte ? getElementTypeOrSelf(matrix) : element);
    };
    Factor left = factor(product->getOperand(0), isa<linalg::MatmulTransposeAOp>(product));
    Factor right = factor(product->getOperand(1), isa<linalg::MatmulTransposeBOp>(product));
    hivm::MmadL1Op mmad =
        multiply(left, right, clears ? clears : flag(false), clears ? bias : nullptr);
    mmad.setEnable_HF32(asksForHF32(product));
    product->getResult(0).replaceAllUsesWith(product->getOperand(2));
    product->erase();
  }

  void readOut(bool addsStart) {
    b.setInsertionPointAfterValue(chain.end);
    Value source = cast<ShapedType>(start.getType()).hasStaticShape()
                       ? accumulator
                       : corner(b, accumulator, extents);
    Value sum = b.create<hivm::FixpipeOp>(source, emptyTensor(b, extents, types.accumulator))
                    .getResultTensor();
    Type element = getElementTypeOrSelf(start);
    if (element != types.accumulator)
      sum = convertAll(b, sum, element, {.wrap = element.isInteger()});
    if (addsStart)
      sum = mapInto(b, {sum, start}, emptyTensor(b, extents, element), [&](ValueRange elements) {
        return Values{applyFunction(b, "add", elements.take_front(2))};
      });
    chain.end.replaceAllUsesWith(b.createOrFold<tensor::CastOp>(start.getType(), sum));
  }

  Chain chain;
  Builder b;
  Value start;
  CubeTypes types;
  Extents extents;
  Value accumulator;
  Value bias;
};

bool holdsOnlyAtFirst(Value condition, scf::ForOp loop) {
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  if (!test || test.getPredicate() != arith::CmpIPredicate::eq)
    return false;
  Value counter = test.getLhs();
  if (auto narrowed = counter.getDefiningOp<arith::IndexCastOp>())
    counter = narrowed.getType().isInteger(32) ? narrowed.getIn() : counter;
  return counter == loop.getInductionVar() &&
         isEqualConstantIntOrValue(test.getRhs(), loop.getLowerBound());
}

/// TileLang clears an accumulator by `initC=(k == 0)`. As a loop that starts from zeros, the sum
/// can stay in L0C.
void clearBeforeLoop(hivm::MmadL1Op op) {
  auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
  auto carried = dyn_cast<BlockArgument>(op.getC());
  OpOperand *start = loop && carried ? loop.getTiedLoopInit(carried) : nullptr;
  if (!start || !isUndefined(start->get()) || !carried.hasOneUse() || op.getPerChannelBias() ||
      !holdsOnlyAtFirst(op.getInitCondition(), loop))
    return;
  Builder b(op.getLoc(), loop);
  start->set(zeros(b, extentsOf(b, start->get()), getElementTypeOrSelf(carried)));
  op.getInitConditionMutable().assign(b.create<arith::ConstantIntOp>(0, 1));
}

struct NormalizeMatmul : impl::NormalizeMatmulBase<NormalizeMatmul> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    function.walk(clearBeforeLoop);
    if (failed(raiseTensorOps()))
      return signalPassFailure();
    if (!contains(function, isProduct))
      return;
    if (failed(generalizeNeighbours()) || failed(convertChains()))
      return signalPassFailure();
    IRRewriter rewriter(&getContext());
    function.walk([&](linalg::ContractionOpInterface left) {
      rewriter.setInsertionPoint(left);
      (void)linalg::generalizeNamedOp(rewriter, cast<linalg::LinalgOp>(*left));
    });
    dropDeadCode(function);
  }

  /// On tensors, hivm's cube ops say nothing that linalg cannot, so both take the same way down.
  LogicalResult raiseTensorOps() {
    IRRewriter rewriter(&getContext());
    WalkResult result = getOperation().walk([&](Operation *op) -> WalkResult {
      auto fixpipe = dyn_cast<hivm::FixpipeOp>(op);
      bool isWhole = fixpipe && fixpipe.getDualDstMode() == hivm::FixpipeDualDstMode::NO_DUAL &&
                     !fixpipe.getSubBlockIdxAttr();
      auto isPlaced = [&](Type type) {
        return isOnChip(hivm::spaceOf(type)) && (!isWhole || hivm::spaceOf(type) != Space::UB);
      };
      if (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) ||
          llvm::any_of(op->getOperandTypes(), isPlaced))
        return success();
      Rewrite rewrite(op, rewriter);
      if (Outcome outcome = decomposeProduct(rewrite))
        return *outcome;
      return decomposeLayoutOp(rewrite).value_or(success());
    });
    return failure(result.wasInterrupted());
  }

  /// Leaves one form of each op for the matchers to know, and no batches.
  LogicalResult generalizeNeighbours() {
    IRRewriter rewriter(&getContext());
    WalkResult result = getOperation().walk([&](Operation *op) -> WalkResult {
      bool onTensors = llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
      return onTensors ? generalize(op, rewriter) : success();
    });
    getOperation().walk([](linalg::LinalgOp op) {
      if (!op.hasPureTensorSemantics())
        return;
      if (isa<linalg::BatchMatmulOp>(op))
        loopOverBatch<linalg::MatmulOp>(op);
      else if (isa<linalg::BatchMatmulTransposeAOp>(op))
        loopOverBatch<linalg::MatmulTransposeAOp>(op);
      else if (isa<linalg::BatchMatmulTransposeBOp>(op))
        loopOverBatch<linalg::MatmulTransposeBOp>(op);
    });
    return failure(result.wasInterrupted());
  }

  LogicalResult convertChains() {
    llvm::SetVector<Operation *> waiting;
    getOperation().walk([&](Operation *op) {
      if (cubeTypesOf(op))
        waiting.insert(op);
    });
    while (!waiting.empty()) {
      Chain chain = chainFrom(cast<linalg::LinalgOp>(waiting.front()));
      for (linalg::LinalgOp product : chain.products)
        waiting.remove(product);
      if (failed(Accumulation(std::move(chain)).build()))
        return failure();
    }
    return success();
  }
};

} // namespace
} // namespace foothill
