#include "compiler/Transforms/Mix/Rows.h"
#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Support/Cores.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace foothill {
namespace {

bool isLocal(Value value) { return hivm::spaceOf(value.getType()) == Space::UB; }

bool isMatrixInL1(Value value) {
  return hivm::spaceOf(value.getType()) == Space::L1 &&
         cast<ShapedType>(value.getType()).getRank() == 2;
}

int64_t rowsOf(Value buffer) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  return type && type.getRank() > 0 ? type.getDimSize(0) : 1;
}

struct Transfer {
  Value global;
  Value local;
  bool stores;
};

/// Buffers are tied if their first axes are the same rows, and pinned if that axis cannot be split.
class Rows {
public:
  explicit Rows(Operation *scope) : scope(scope) {
    scope->walk([&](Operation *op) { add(op); });
  }

  std::optional<RowSplit> split(int64_t parts) {
    RowSplit chosen;
    for (const Transfer &transfer : transfers)
      if (transfer.stores && !chosen.contains(transfer.local) &&
          !chooseTied(transfer.local, parts, chosen))
        return std::nullopt;
    for (const Transfer &store : transfers)
      for (const Transfer &other : transfers)
        if (store.stores && rootOf(store.global) == rootOf(other.global) &&
            (!chosen.contains(other.local) || store.global.getType() != other.global.getType()))
          return std::nullopt;
    return hasOtherEffects ? std::nullopt : std::optional(std::move(chosen));
  }

private:
  bool chooseTied(Value buffer, int64_t parts, RowSplit &chosen) {
    llvm::SetVector<Value> group;
    group.insert(buffer);
    for (size_t next = 0; next < group.size(); ++next)
      for (Value other : ties[group[next]])
        group.insert(other);
    int64_t rows = rowsOf(rootOf(buffer));
    for (Value member : group) {
      if (pinned.contains(member) || !scope->isAncestor(member.getParentBlock()->getParentOp()) ||
          ShapedType::isDynamic(rows) || rows % parts != 0 ||
          (rowsOf(member) != rows && !ShapedType::isDynamic(rowsOf(member))))
        return false;
      chosen[member] = rows;
    }
    return true;
  }

  void tie(Value first, Value second) {
    if (!isLocal(first) || !isLocal(second))
      return pin({first, second});
    ties[first].push_back(second);
    ties[second].push_back(first);
  }

  void pin(ValueRange values) { pinned.insert(values.begin(), values.end()); }

  void tieIf(bool keepsRows, Value source, Value view) {
    keepsRows ? tie(source, view) : pin({source, view});
  }

  void addStructured(linalg::LinalgOp op) {
    SmallVector<utils::IteratorType> iterators = op.getIteratorTypesArray();
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    for (auto [operand, map] : llvm::zip(op->getOperands(), maps)) {
      auto loop = map.getNumResults() > 0 ? dyn_cast<AffineDimExpr>(map.getResult(0)) : nullptr;
      if (!loop || iterators[loop.getPosition()] != utils::IteratorType::parallel) {
        pin(operand);
        continue;
      }
      for (auto [other, otherMap] : llvm::zip(op->getOperands(), maps))
        for (auto [axis, index] : llvm::enumerate(otherMap.getResults()))
          if (index == loop && axis == 0)
            tie(operand, other);
          else if (index.isFunctionOfDim(loop.getPosition()))
            pin(operand);
    }
  }

  bool addView(Operation *op) {
    if (!isa<memref::SubViewOp, memref::CastOp, memref::ExpandShapeOp, memref::CollapseShapeOp>(op))
      return false;
    Value source = op->getOperand(0);
    Value view = op->getResult(0);
    if (auto part = dyn_cast<memref::SubViewOp>(op))
      tieIf(part.getType().getRank() > 0 && !part.getDroppedDims()[0] &&
                isZeroIndex(part.getMixedOffsets()[0]) && part.getStaticStrides()[0] == 1,
            source, view);
    else
      tieIf(isa<memref::CastOp>(op) || (rowsOf(source) == rowsOf(view) &&
                                        cast<ShapedType>(view.getType()).hasStaticShape()),
            source, view);
    return true;
  }

  bool addControlFlow(Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      for (auto [carried, initial, result] :
           llvm::zip(loop.getRegionIterArgs(), loop.getInitArgs(), loop.getResults())) {
        tie(carried, initial);
        tie(carried, result);
      }
    } else if (isa<scf::YieldOp>(op) && isa<scf::ForOp, scf::IfOp>(op->getParentOp())) {
      for (auto [value, result] : llvm::zip(op->getOperands(), op->getParentOp()->getResults()))
        tie(value, result);
    } else if (auto choice = dyn_cast<arith::SelectOp>(op)) {
      tie(choice.getTrueValue(), choice);
      tie(choice.getFalseValue(), choice);
    } else {
      return isa<scf::IfOp>(op);
    }
    return true;
  }

  void add(Operation *op) {
    if (addView(op) || addControlFlow(op) || isa<annotation::MarkOp, memref::DeallocOp>(op))
      return;
    if (auto alloc = dyn_cast<memref::AllocOp>(op); alloc && alloc.getType().hasStaticShape())
      return;
    if (auto store = dyn_cast<hivm::StoreOp>(op); store && isLocal(store.getSrc()))
      return transfers.push_back({store.getDst(), store.getSrc(), true});
    if (auto load = dyn_cast<hivm::LoadOp>(op); load && isLocal(load.getDst())) {
      // The padding of a single row is laid out from its ends, which splitting would move.
      if (load.getDst().getType().getRank() == 1 && load.getLeftPaddingNum() &&
          !isZeroIndex(getAsOpFoldResult(load.getLeftPaddingNum())))
        pin(load.getDst());
      return transfers.push_back({load.getSrc(), load.getDst(), false});
    }
    if (auto copy = dyn_cast<hivm::CopyOp>(op);
        copy && isLocal(copy.getSrc()) && isMatrixInL1(copy.getDst()) && !copy.getPadModeAttr())
      return transfers.push_back({copy.getDst(), copy.getSrc(), true});
    // The engine splits a matrix evenly. Whatever else it writes, both cores get.
    if (auto fixpipe = dyn_cast<hivm::FixpipeOp>(op);
        fixpipe && isLocal(fixpipe.getDst()) && !fixpipe.getUnitFlagModeAttr() &&
        fixpipe.getSrc().getType().hasStaticShape() &&
        fixpipe.getDmaMode() == hivm::FixpipeDMAMode::NZ2ND &&
        fixpipe.getDst().getType().getRank() == 2 && fixpipe.getDst().getType().hasStaticShape())
      return;
    auto isOutside = [&](Value operand) {
      return isa<BaseMemRefType>(operand.getType()) && !isLocal(operand);
    };
    if (isa<hivm::FixpipeOp>(op))
      hasOtherEffects |= isLocal(op->getOperand(1)) && op->hasAttr("unit_flag_mode");
    else
      hasOtherEffects |= coreOf(op) == CoreKind::Cube && llvm::any_of(op->getOperands(), isLocal);
    hasOtherEffects |= coreOf(op) == CoreKind::Vector &&
                       (isa<hivm::DebugOp>(op) || llvm::any_of(op->getOperands(), isOutside));
    if (auto structured = dyn_cast<linalg::LinalgOp>(op))
      return addStructured(structured);
    if (isa<memref::CopyOp, hivm::CopyOp>(op))
      return tie(op->getOperand(0), op->getOperand(1));
    if (auto load = dyn_cast<memref::LoadOp>(op); load && isGlobal(load.getMemRef()))
      transfers.push_back({load.getMemRef(), load.getResult(), false});
    pin(op->getOperands());
    pin(op->getResults());
    for (Region &region : op->getRegions())
      pin(region.getArguments());
  }

  Operation *scope;
  DenseMap<Value, SmallVector<Value>> ties;
  DenseSet<Value> pinned;
  SmallVector<Transfer> transfers;
  bool hasOtherEffects = false;
};

} // namespace

std::optional<RowSplit> findRowSplit(Operation *scope, int64_t parts) {
  return Rows(scope).split(parts);
}

} // namespace foothill
