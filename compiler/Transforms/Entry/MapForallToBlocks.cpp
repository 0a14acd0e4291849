#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Transforms/Entry/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_MAPFORALLTOBLOCKS
#include "compiler/Transforms/Entry/Passes.h.inc"

namespace {

enum class Workers { Blocks, SubBlocks, One };

Workers workersOf(scf::ForallOp forall, unsigned axis) {
  Attribute mapping = forall.getMapping() ? (*forall.getMapping())[axis] : Attribute();
  if (isa_and_nonnull<hivm::HIVMBlockMappingAttr>(mapping))
    return Workers::Blocks;
  return isa_and_nonnull<hivm::HIVMSubBlockMappingAttr>(mapping) ? Workers::SubBlocks
                                                                 : Workers::One;
}

/// The first iteration of this worker, and the step to its next.
std::pair<Value, Value> shareOf(ImplicitLocOpBuilder &builder, Workers workers) {
  auto ask = [&]<typename Op>(Op) -> Value {
    return builder.create<arith::IndexCastOp>(builder.getIndexType(),
                                              builder.create<Op>(builder.getI64Type()));
  };
  if (workers == Workers::Blocks)
    return {ask(hivm::GetBlockIdxOp()), ask(hivm::GetBlockNumOp())};
  if (workers == Workers::SubBlocks)
    return {ask(hivm::GetSubBlockIdxOp()), ask(hivm::GetSubBlockNumOp())};
  return {builder.create<arith::ConstantIndexOp>(0), builder.create<arith::ConstantIndexOp>(1)};
}

/// Gives the number of iterations that are dealt out to blocks, if there are any and it is known.
std::optional<int64_t> distribute(scf::ForallOp forall) {
  ImplicitLocOpBuilder builder(forall.getLoc(), forall);
  SmallVector<Value> lows = forall.getLowerBound(builder), highs = forall.getUpperBound(builder);
  SmallVector<Value> steps = forall.getStep(builder), positions(forall.getRank());
  SmallVector<Value> counts;
  for (auto [low, high, step] : llvm::zip(lows, highs, steps)) {
    Value span = builder.createOrFold<arith::SubIOp>(high, low);
    span = builder.createOrFold<arith::MaxSIOp>(span, builder.create<arith::ConstantIndexOp>(0));
    counts.push_back(builder.createOrFold<arith::CeilDivSIOp>(span, step));
  }

  std::optional<int64_t> blocks;
  for (Workers workers : {Workers::Blocks, Workers::SubBlocks, Workers::One}) {
    SmallVector<unsigned> axes;
    Value total;
    for (unsigned axis = 0; axis < forall.getRank(); ++axis)
      if (workersOf(forall, axis) == workers) {
        axes.push_back(axis);
        total = total ? builder.createOrFold<arith::MulIOp>(total, counts[axis]) : counts[axis];
      }
    if (axes.empty())
      continue;
    if (workers == Workers::Blocks)
      blocks = getConstantIntValue(total);
    auto [first, stride] = shareOf(builder, workers);
    auto loop = builder.create<scf::ForOp>(first, total, stride);
    builder.setInsertionPointToStart(loop.getBody());
    Value rest = loop.getInductionVar();
    for (unsigned axis : llvm::reverse(axes)) {
      Value index = rest;
      if (axis != axes.front()) {
        index = builder.create<arith::RemSIOp>(rest, counts[axis]);
        rest = builder.create<arith::DivSIOp>(rest, counts[axis]);
      }
      positions[axis] = builder.createOrFold<arith::AddIOp>(
          builder.createOrFold<arith::MulIOp>(index, steps[axis]), lows[axis]);
    }
  }
  IRRewriter rewriter(builder);
  rewriter.eraseOp(forall.getTerminator());
  rewriter.inlineBlockBefore(forall.getBody(), builder.getBlock(), builder.getInsertionPoint(),
                             positions);
  rewriter.eraseOp(forall);
  return blocks;
}

struct MapForallToBlocks : impl::MapForallToBlocksBase<MapForallToBlocks> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isExternal())
      return;
    // Every block runs the code around the loops, and nothing orders one loop after another.
    bool isOneLoop =
        llvm::count_if(function.front().without_terminator(), [](Operation &op) {
          return !isMemoryEffectFree(&op) && !hasSingleEffect<MemoryEffects::Allocate>(&op);
        }) == 1;
    WalkResult walk = function.walk([&](scf::ForallOp forall) -> WalkResult {
      if (forall.getNumResults() != 0)
        return forall.emitOpError("must be bufferized first");
      bool isAll = isOneLoop && forall->getParentOp() == function;
      std::optional<int64_t> blocks = distribute(forall);
      if (blocks && isAll && !hacc::blockDim(function))
        hacc::setBlockDim(function,
                          std::clamp<int64_t>(*blocks, 1, targetOf(function).vectorCores));
      return success();
    });
    if (walk.wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
} // namespace foothill
