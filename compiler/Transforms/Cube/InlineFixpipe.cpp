#include "compiler/Conversion/Generalize/Arrays.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Support/Cores.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/Cube/Matchers.h"
#include "compiler/Transforms/Cube/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_INLINEFIXPIPE
#include "compiler/Transforms/Cube/Passes.h.inc"

namespace {

/// Fixpipe writes whole rows.
bool mayHaveDenseRows(Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  if (!isStrided(type))
    return false;
  int64_t step = getStridesAndOffset(type).first.back();
  return step == 1 || ShapedType::isDynamic(step);
}

/// A kernel that sets the atomic mode itself would lose it.
bool combinesLikeFixpipe(hivm::StoreOp store) {
  using enum hivm::AtomicKind;
  return store.isAtomic() && llvm::is_contained({ADD, MAX, MIN}, *store.getAtomicKind()) &&
         isa<MemRefType>(store.getDst().getType()) &&
         !contains(store->getParentOfType<func::FuncOp>(), llvm::IsaPred<hivm::SetAtomicOp>);
}

/// The fixpipe that also does what the one user of its result does, or null. It stands where that
/// user stood: nothing writes an accumulator after its fixpipe.
hivm::FixpipeOp absorbUser(hivm::FixpipeOp fixpipe) {
  Value result = fixpipe.getResultTensor();
  if (!result || !result.hasOneUse() || !isa<MemRefType>(fixpipe.getSrc().getType()))
    return nullptr;
  Operation *user = *result.user_begin();
  arrays::Builder b(user->getLoc(), user);
  auto slice = dyn_cast<tensor::ExtractSliceOp>(user);
  auto computation = dyn_cast<DestinationStyleOpInterface>(user);
  bool isInput = computation && computation.isDpsInput(&*result.use_begin());
  bool clamps = isInput && cube::isRelu(user);
  Value source = fixpipe.getSrc();
  Value destination = cube::storedTo(user, result);
  auto store = dyn_cast<hivm::StoreOp>(user);
  bool combines = store && combinesLikeFixpipe(store) && store.getSrc() == result;
  if (combines)
    destination = store.getDst();
  if (destination) {
    if (!isGlobal(destination) || !mayHaveDenseRows(destination))
      return nullptr;
  } else if (slice && isCorner(slice) && slice.getType().getRank() == 2) {
    source = arrays::corner(b, source, slice.getMixedSizes());
    destination = arrays::emptyTensor(b, slice.getMixedSizes(), getElementTypeOrSelf(result));
  } else if (clamps || (isInput && cube::isNarrowing(user))) {
    destination = arrays::emptyTensor(b, arrays::extentsOf(b, source),
                                      getElementTypeOrSelf(user->getResult(0)));
  } else {
    return nullptr;
  }
  auto merged = b.create<hivm::FixpipeOp>(source, destination);
  if (combines)
    merged->setAttr(atomicAttrName, store.getAtomicKindAttr());
  if (clamps || fixpipe.getPreRelu() == hivm::FixpipePreReluMode::NORMAL_RELU)
    merged.setPreRelu(hivm::FixpipePreReluMode::NORMAL_RELU);
  if (Value old = user->getNumResults() == 1 ? user->getResult(0) : nullptr)
    old.replaceAllUsesWith(b.createOrFold<tensor::CastOp>(old.getType(), merged.getResultTensor()));
  user->erase();
  fixpipe.erase();
  return merged;
}

/// Whether it is as `-hivm-normalize-matmul` makes them: the one reader of a plain accumulator.
bool isPlain(hivm::FixpipeOp fixpipe) {
  return fixpipe->getNumOperands() == 2 && fixpipe.getResultTensor() &&
         fixpipe.getSrc().getType().getRank() == 2 &&
         fixpipe.getDmaMode() == hivm::FixpipeDMAMode::NZ2ND && !fixpipe.getPreReluAttr() &&
         !fixpipe.getUnitFlagModeAttr() &&
         llvm::all_of(rootOf(fixpipe.getSrc()).getUsers(), [&](Operation *user) {
           Operation *sibling = fixpipe->getBlock()->findAncestorOpInBlock(*user);
           return sibling && !fixpipe->isBeforeInBlock(sibling);
         });
}

struct InlineFixpipe : impl::InlineFixpipeBase<InlineFixpipe> {
  void runOnOperation() override {
    SmallVector<hivm::FixpipeOp> fixpipes;
    getOperation().walk([&](hivm::FixpipeOp fixpipe) {
      if (isPlain(fixpipe))
        fixpipes.push_back(fixpipe);
    });
    for (hivm::FixpipeOp fixpipe : fixpipes)
      while (fixpipe)
        fixpipe = absorbUser(fixpipe);
  }
};

} // namespace
} // namespace foothill
