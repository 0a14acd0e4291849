// Which tile ops go into one function.
#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Transforms/VF/TileOps.h"

using namespace mlir;

namespace foothill::vfir {
namespace {

bool isFilledByCube(Value memref) {
  return llvm::any_of(memref.getUsers(), [](Operation *user) {
    return isa<hivm::FixpipeOp>(user) ||
           (isa<ViewLikeOpInterface>(user) && isFilledByCube(user->getResult(0)));
  });
}

/// A buffer of the op in which a product of the cube core arrives, or null.
Value productOf(const TileOp &op) {
  for (const TileOp::Operand &operand : op.operands)
    for (Value root : operand.view.roots)
      if (isFilledByCube(root))
        return root;
  return nullptr;
}

/// Says where a run had better end, although more ops follow.
class GrowingRun {
public:
  explicit GrowingRun(bool isCompact) : waitsLeft(isCompact ? 0 : mostWaits) {}

  bool admit(const TileOp &op) {
    // A call waits for all its operands, and so should not for a second product.
    if (Value arrived = productOf(op)) {
      if (product && product != arrived)
        return false;
      product = arrived;
    }
    if (llvm::any_of(op.operands, [&](const TileOp::Operand &operand) {
          return !operand.scalar && llvm::any_of(reduced, [&](const View &result) {
            return mayShareBuffer(result, operand.view);
          });
        })) {
      if (waitsLeft-- == 0)
        return false;
      reduced.clear();
    }
    if (op.reduces)
      reduced.push_back(op.destination().view);
    return true;
  }

private:
  /// Tiles stay in UB while a reduction ends, and no two buffers of one call share their bytes.
  static constexpr unsigned mostWaits = 3;

  Value product;
  std::vector<View> reduced; ///< The results that no op has waited for.
  unsigned waitsLeft;
};

/// Whether the op divides many numbers by each of some sums, which one of the earlier ops left.
bool dividesBySum(const TileOp &op, ArrayRef<TileOp> earlier) {
  if (!op.hasSharedDivisor())
    return false;
  const View &divisor = op.operands[1].view;
  for (const TileOp &writer : llvm::reverse(earlier))
    if (Overlap overlap = overlapOf(divisor, writer.destination().view); overlap != Overlap::None)
      return overlap == Overlap::Same && writer.reduces && writer.function == Function::Add;
  return false;
}

} // namespace

bool isTransparent(Operation *op) {
  return op->getNumRegions() == 0 && !op->hasTrait<OpTrait::IsTerminator>() &&
         (isMemoryEffectFree(op) ||
          isa<memref::AllocOp, memref::AllocaOp, annotation::MarkOp, hivm::PointerCastOp>(op));
}

Run Run::read(ArrayRef<Operation *> ops, BufferFlow &flow, const Target &target,
              ArrayRef<Operation *> ignored) {
  ViewReader views(flow);
  SmallVector<Operation *> users(ops);
  llvm::append_range(users, ignored);
  Run run;
  for (Operation *op : ops) {
    TileOp tile = *readTileOp(op, views, target);
    for (TileOp::Operand &operand : tile.operands)
      findPrivacy(operand.view, users);
    tile.mayInvert = dividesBySum(tile, run.ops);
    run.ops.push_back(std::move(tile));
  }
  run.limits = std::move(views.limits);
  return run;
}

std::vector<SmallVector<Operation *>> findRuns(func::FuncOp kernel, BufferFlow &flow,
                                               const Target &target, bool areCompact) {
  std::vector<SmallVector<Operation *>> runs;
  std::optional<GrowingRun> open;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isTransparent(op))
      return;
    ViewReader views(flow);
    std::optional<TileOp> tile = readTileOp(op, views, target);
    if (!tile) {
      open.reset();
      return;
    }
    if (!open || runs.back().back()->getBlock() != op->getBlock() ||
        runs.back().size() == Run::mostOps || !open->admit(*tile)) {
      runs.emplace_back();
      open.emplace(areCompact).admit(*tile);
    }
    runs.back().push_back(op);
  });
  return runs;
}

} // namespace foothill::vfir
