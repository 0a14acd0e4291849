#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Support/IR.h"
#include "compiler/Support/Shaped.h"
#include "compiler/Transforms/Fusion/Groups.h"
#include "compiler/Transforms/Legalize/ExactSteps.h"
#include "compiler/Transforms/Legalize/Number.h"
#include "compiler/Transforms/Legalize/Passes.h"
#include "compiler/Transforms/Legalize/ScalarLegalizer.h"
#include "compiler/Transforms/Legalize/Splitter.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_LEGALIZE
#include "compiler/Transforms/Legalize/Passes.h.inc"

namespace legalize {
namespace {

/// Whether each op of the body can run over all elements before the next one starts.
bool isSplittable(linalg::GenericOp generic) {
  auto isPlain = [&](Operation &op) {
    return op.getNumRegions() == 0 &&
           (isMemoryEffectFree(&op) ||
            (isa<memref::LoadOp>(op) && generic.hasPureTensorSemantics()));
  };
  auto isProjection = [](AffineMap map) { return map.isProjectedPermutation(true); };
  if (generic.getNumDpsInits() == 0 || !llvm::all_of(*generic.getBody(), isPlain) ||
      !llvm::all_of(generic.getIndexingMapsArray(), isProjection) ||
      !(generic.hasPureTensorSemantics() || hasOnlyUBOperands(generic)))
    return false;
  if (generic.getNumReductionLoops() != 0)
    return hasPlainCombiners(generic);

  SmallVector<int64_t, 4> extents = generic.getStaticLoopRanges();
  for (OpOperand &init : generic.getDpsInitsMutable())
    for (unsigned loop = 0; loop < extents.size(); ++loop)
      if (extents[loop] != 1 && !generic.getMatchingIndexingMap(&init).isFunctionOfDim(loop))
        return false;
  return true;
}

FailureOr<SmallVector<Value>> splitElementwise(linalg::GenericOp generic, const Context &context) {
  SmallVector<unsigned> order =
      loopsIn(generic.getMatchingIndexingMap(generic.getDpsInitOperand(0)));
  for (unsigned loop = 0; loop < generic.getNumLoops(); ++loop)
    if (!llvm::is_contained(order, loop))
      order.insert(order.begin(), loop);
  Splitter splitter(generic, order, context);
  if (failed(splitter.computeOperands()))
    return failure();
  SmallVector<Value> results;
  Operation *yield = generic.getBlock()->getTerminator();
  for (OpOperand &init : generic.getDpsInitsMutable())
    results.push_back(splitter.computeInto(yield->getOperand(results.size()),
                                           {init.get(), generic.getMatchingIndexingMap(&init)}));
  return results;
}

LogicalResult legalizeLooseOps(Operation *root, const Target &target) {
  SmallVector<Operation *> missing;
  root->walk([&](Operation *op) {
    if (!op->use_empty() && supportOf(op, target) == Support::None)
      missing.push_back(op);
  });
  return success(llvm::all_of(
      missing, [&](Operation *op) { return succeeded(legalizeForScalarUnit(op, target)); }));
}

/// Splitting buffers that are already split would only cost time.
bool isSingleVectorOp(linalg::GenericOp generic, const Target &target) {
  Block &body = *generic.getBody();
  if (!generic.hasPureBufferSemantics() || generic.getNumDpsInits() != 1)
    return false;
  if (matchArange(generic))
    return true;
  if (generic.getNumReductionLoops() != 0)
    return false;
  return llvm::hasSingleElement(body) ||
         (llvm::hasNItems(body, 2) &&
          llvm::any_of(body.front().getOperands(),
                       [&](Value operand) { return !scalarBehind(generic, operand); }) &&
          supportOf(&body.front(), target) == Support::Native);
}

} // namespace

void Context::remarkScalarWork(Operation *op) const {
  // The scheduler loads the rows of a lookup by DMA.
  auto generic = op->getParentOfType<linalg::GenericOp>();
  if (!remarks || (generic && lookupOf(generic)))
    return;
  InFlightDiagnostic remark = emitRemark(op->getLoc());
  if (isa<linalg::GenericOp>(op))
    remark << "this loop nest";
  else
    remark << "'" << op->getName() << "' giving " << op->getResults().back().getType();
  remark << " has no vector form on " << target.name << " and runs on the scalar unit";
}

FailureOr<SmallVector<Value>> legalizeGeneric(linalg::GenericOp generic, const Context &context) {
  SmallVector<Value> unchanged = generic.hasPureBufferSemantics()
                                     ? SmallVector<Value>(generic.getDpsInits())
                                     : SmallVector<Value>(generic.getResults());
  if (isSingleVectorOp(generic, context.target))
    return unchanged;
  if (!isSplittable(generic)) {
    if (!generic.hasPureBufferSemantics() || hasOnlyUBOperands(generic))
      context.remarkScalarWork(generic);
    return unchanged;
  }
  FailureOr<SmallVector<Value>> results = generic.getNumReductionLoops() != 0
                                              ? splitReduction(generic, context)
                                              : splitElementwise(generic, context);
  if (failed(results))
    return failure();
  for (auto [old, result] : llvm::zip(generic.getResults(), *results)) {
    Value same = result;
    if (result.getType() != old.getType())
      same = OpBuilder(generic).create<tensor::CastOp>(generic.getLoc(), old.getType(), result);
    old.replaceAllUsesWith(same);
  }
  generic.erase();
  return results;
}

FailureOr<Value> mapElements(ImplicitLocOpBuilder &builder, ValueRange inputs, Value destination,
                             function_ref<Number(ArrayRef<Number>)> formula,
                             const Context &context) {
  auto buildBody = [&](OpBuilder &nested, Location loc, ValueRange arguments) {
    ImplicitLocOpBuilder inner(loc, nested);
    SmallVector<Number> elements;
    for (Value argument : arguments.drop_back())
      elements.push_back({&inner, argument});
    inner.create<linalg::YieldOp>(formula(elements).value);
  };
  unsigned rank = cast<ShapedType>(destination.getType()).getRank();
  SmallVector maps(inputs.size() + 1, builder.getMultiDimIdentityMap(rank));
  SmallVector iterators(rank, utils::IteratorType::parallel);
  FailureOr<SmallVector<Value>> results =
      legalizeGeneric(builder.create<linalg::GenericOp>(tensorTypesOf(destination), inputs,
                                                        destination, maps, iterators, buildBody),
                      context);
  return failed(results) ? FailureOr<Value>() : results->front();
}

} // namespace legalize

namespace {

LogicalResult legalizeOp(Operation *op, const legalize::Context &context) {
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return legalizeGeneric(generic, context);
  return isa<hivm::LoadOp, hivm::StoreOp>(op) ? widenBoolTransfer(op, context)
                                              : widenLibraryOp(op, context);
}

struct Legalize : impl::LegalizeBase<Legalize> {
  using Base::Base;

  void runOnOperation() override {
    using namespace legalize;
    Operation *root = getOperation();
    Context context{targetOf(root), remarks};
    SmallVector<Operation *> ops;
    root->walk<WalkOrder::PreOrder>([&](DestinationStyleOpInterface op) {
      ops.push_back(op);
      return WalkResult::skip();
    });
    for (Operation *op : ops) {
      if (failed(legalizeOp(op, context)))
        return signalPassFailure();
    }
    if (failed(legalizeLooseOps(root, context.target)))
      return signalPassFailure();
    skipExactSteps(root);
    for (Region &region : root->getRegions())
      for (Block &block : region)
        eraseDeadOps(block);
  }
};

} // namespace
} // namespace foothill
