#include "compiler/Transforms/Sync/UnitFlags.h"
#include "compiler/Transforms/Memory/Buffers.h"
#include "compiler/Transforms/Sync/Synchronize.h"

using namespace mlir;

namespace foothill::sync {
namespace {

using enum hivm::UNIT_FLAG;

ArrayAttr modesOf(Builder builder, ArrayRef<hivm::UNIT_FLAG> modes) {
  return builder.getArrayAttr(llvm::map_to_vector(modes, [&](hivm::UNIT_FLAG mode) -> Attribute {
    return builder.getAttr<hivm::UnitFlagAttr>(mode);
  }));
}

/// Whether a fixpipe takes just what a product writes. One with an extent of 0 is skipped, and the
/// fixpipe would wait for it for ever.
bool drains(hivm::FixpipeOp fixpipe, hivm::MmadL1Op product) {
  ShapedType type = fixpipe.getDst().getType();
  if (type.getRank() != 2 || !type.hasStaticShape() || type.getNumElements() == 0)
    return false;
  hivm::FixpipeDualDstMode split = fixpipe.getDualDstMode();
  int64_t rows = type.getDimSize(0) * (split == hivm::FixpipeDualDstMode::ROW_SPLIT ? 2 : 1);
  int64_t columns = type.getDimSize(1) * (split == hivm::FixpipeDualDstMode::COLUMN_SPLIT ? 2 : 1);
  if (fixpipe.getDmaMode() == hivm::FixpipeDMAMode::NZ2DN)
    std::swap(rows, columns);
  return isConstantIntValue(product.getRealM(), rows) &&
         isConstantIntValue(product.getRealN(), columns) &&
         getConstantIntValue(product.getRealK()) > 0;
}

/// Whether a product runs just when the loop around another does not, to clear the accumulator.
bool standsIn(hivm::MmadL1Op product, hivm::MmadL1Op other) {
  auto branch = dyn_cast<scf::IfOp>(product->getParentOp());
  auto loop = dyn_cast<scf::ForOp>(other->getParentOp());
  auto test = branch ? branch.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  if (!loop || !test || product->getBlock() != branch.thenBlock() ||
      branch->getBlock() != loop->getBlock())
    return false;
  auto is = [&](arith::CmpIPredicate predicate, Value left, Value right) {
    return test.getPredicate() == predicate && test.getLhs() == left && test.getRhs() == right;
  };
  return is(arith::CmpIPredicate::sge, loop.getLowerBound(), loop.getUpperBound()) ||
         is(arith::CmpIPredicate::sle, loop.getUpperBound(), loop.getLowerBound());
}

bool isSureToRun(hivm::MmadL1Op product, Block *block, bool loopsRun) {
  if (product->getBlock() == block)
    return true;
  auto loop = dyn_cast<scf::ForOp>(product->getParentOp());
  if (!loop || loop->getBlock() != block)
    return false;
  std::optional<int64_t> low = getConstantIntValue(loop.getLowerBound());
  std::optional<int64_t> high = getConstantIntValue(loop.getUpperBound());
  return low && high ? *low < *high : loopsRun;
}

void updateInLastIteration(hivm::MmadL1Op product, scf::ForOp loop) {
  ImplicitLocOpBuilder b(product.getLoc(), product);
  Value left = b.create<arith::SubIOp>(loop.getUpperBound(), loop.getInductionVar());
  raiseUnitFlagsIf(product,
                   b.create<arith::CmpIOp>(arith::CmpIPredicate::sle, left, loop.getStep()));
}

void addUnitFlagsTo(hivm::FixpipeOp fixpipe, bool loopsRun) {
  Value accumulator = fixpipe.getSrc();
  Block *block = fixpipe->getBlock();
  if (fixpipe.getUnitFlagModeAttr() ||
      !isa_and_present<hivm::PointerCastOp, memref::AllocOp>(accumulator.getDefiningOp()))
    return;
  SmallVector<hivm::MmadL1Op> products;
  for (Operation *user : accumulator.getUsers()) {
    if (user == fixpipe || (!touchesBuffers(user) && user->getNumResults() == 0))
      continue;
    auto product = dyn_cast<hivm::MmadL1Op>(user);
    Operation *sibling = block->findAncestorOpInBlock(*user);
    if (!product || product.getUnitFlagModeAttr() || !drains(fixpipe, product) || !sibling ||
        !sibling->isBeforeInBlock(fixpipe))
      return;
    products.push_back(product);
  }
  if (products.empty())
    return;
  hivm::MmadL1Op last = *llvm::max_element(products, [&](Operation *a, Operation *b) {
    return a->getBlock() == b->getBlock() ? a->isBeforeInBlock(b)
                                          : block->findAncestorOpInBlock(*a)->isBeforeInBlock(
                                                block->findAncestorOpInBlock(*b));
  });
  // No other product may come between the one that raises the flags and the fixpipe.
  auto isInLastStep = [&](Operation *product) {
    return block->findAncestorOpInBlock(*product) == block->findAncestorOpInBlock(*last);
  };
  auto outside = llvm::to_vector(llvm::make_filter_range(products, std::not_fn(isInLastStep)));
  hivm::MmadL1Op standIn = outside.size() == 1 && standsIn(outside[0], last) ? outside[0] : nullptr;
  if (!isSureToRun(last, block, loopsRun || standIn) ||
      llvm::any_of(products, [&](Operation *product) {
        return isInLastStep(product) && product->getBlock() != last->getBlock();
      }))
    return;
  lowerUnitFlags(fixpipe);
  for (hivm::MmadL1Op product : products)
    product.setUnitFlagModeAttr(modesOf(Builder(product), product == last || product == standIn
                                                              ? ENABLED_WITH_UPDATE
                                                              : ENABLED_WITHOUT_UPDATE));
  if (last->getBlock() != block)
    updateInLastIteration(last, cast<scf::ForOp>(last->getParentOp()));
}

} // namespace

void raiseUnitFlagsIf(hivm::MmadL1Op product, Value isLast) {
  ImplicitLocOpBuilder b(product.getLoc(), product);
  product.getUnitFlagCondMutable().assign({isLast, b.create<arith::ConstantIntOp>(1, 1)});
  product.setUnitFlagModeAttr(modesOf(b, {ENABLED_WITH_UPDATE, ENABLED_WITHOUT_UPDATE}));
}

void lowerUnitFlags(hivm::FixpipeOp fixpipe) {
  fixpipe.setUnitFlagModeAttr(modesOf(Builder(fixpipe), ENABLED_WITH_UPDATE));
}

void addUnitFlags(func::FuncOp function, bool loopsRun) {
  function.walk([&](hivm::FixpipeOp fixpipe) { addUnitFlagsTo(fixpipe, loopsRun); });
}

} // namespace foothill::sync
