// Unit flags let a fixpipe follow the last product on an accumulator with no flag between them.
#include "compiler/Dialect/HIVM/HIVM.h"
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

/// A product with an extent of 0 is skipped, and the fixpipe would wait for it for ever.
bool isSureToRun(hivm::MmadL1Op product, Block *block, bool loopsRun) {
  for (Value extent : {product.getRealM(), product.getRealK(), product.getRealN()})
    if (getConstantIntValue(extent).value_or(0) <= 0)
      return false;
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
  Value isLast = b.create<arith::CmpIOp>(arith::CmpIPredicate::sle, left, loop.getStep());
  product.getUnitFlagCondMutable().assign({isLast, b.create<arith::ConstantIntOp>(1, 1)});
  product.setUnitFlagModeAttr(modesOf(b, {ENABLED_WITH_UPDATE, ENABLED_WITHOUT_UPDATE}));
}

void addUnitFlagsTo(hivm::FixpipeOp fixpipe, bool loopsRun) {
  Value accumulator = fixpipe.getSrc();
  Block *block = fixpipe->getBlock();
  if (fixpipe.getUnitFlagModeAttr() ||
      !isa_and_present<hivm::PointerCastOp, memref::AllocOp>(accumulator.getDefiningOp()))
    return;
  SmallVector<hivm::MmadL1Op> products;
  for (Operation *user : accumulator.getUsers()) {
    if (user == fixpipe || !(touchesBuffers(user) || user->getNumResults() != 0))
      continue;
    auto product = dyn_cast<hivm::MmadL1Op>(user);
    if (!product || product.getUnitFlagModeAttr() || !isSureToRun(product, block, loopsRun) ||
        !block->findAncestorOpInBlock(*product)->isBeforeInBlock(fixpipe))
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
  Builder builder(fixpipe);
  fixpipe.setUnitFlagModeAttr(modesOf(builder, ENABLED_WITH_UPDATE));
  for (hivm::MmadL1Op product : products)
    product.setUnitFlagModeAttr(
        modesOf(builder, product == last ? ENABLED_WITH_UPDATE : ENABLED_WITHOUT_UPDATE));
  if (last->getBlock() != block)
    updateInLastIteration(last, cast<scf::ForOp>(last->getParentOp()));
}

} // namespace

void addUnitFlags(func::FuncOp function, bool loopsRun) {
  function.walk([&](hivm::FixpipeOp fixpipe) { addUnitFlagsTo(fixpipe, loopsRun); });
}

} // namespace foothill::sync
