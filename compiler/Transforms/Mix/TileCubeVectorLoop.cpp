#include "compiler/Conversion/Generalize/Arrays.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/MemRefExt/MemRefExt.h"
#include "compiler/Support/Cores.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/Mix/Passes.h"
#include "compiler/Transforms/Mix/Rows.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_TILECUBEVECTORLOOP
#include "compiler/Transforms/Mix/Passes.h.inc"

namespace {
using arrays::Builder;
using arrays::Extents;

/// Ops of one block, in order.
using Stretch = llvm::SetVector<Operation *>;

/// A band starts on a fractal, even where a factor of bytes is transposed.
constexpr int64_t bandAlignment = 32;
constexpr int64_t fractalSide = 16;

int64_t bytesOf(MemRefType type) {
  return type.hasStaticShape() && type.getElementType().isIntOrFloat()
             ? type.getNumElements() * type.getElementTypeBitWidth() / 8
             : 0;
}

bool isWithin(Operation *op, const Stretch &stretch) {
  return op && stretch.contains(stretch.front()->getBlock()->findAncestorOpInBlock(*op));
}

/// Whether the stretch leaves nothing behind but what it writes to GM, and so can be repeated.
bool isClosed(const Stretch &stretch) {
  auto leavesTrace = [&](Operation *op) {
    return llvm::any_of(op->getUsers(),
                        [&](Operation *user) { return !isWithin(user, stretch); }) ||
           llvm::any_of(op->getOperands(), [&](Value operand) {
             return isa<MemRefType>(operand.getType()) && !isGlobal(operand) &&
                    hasEffect<MemoryEffects::Write>(op, operand) &&
                    !isWithin(rootOf(operand).getDefiningOp(), stretch);
           });
  };
  return llvm::none_of(stretch, [&](Operation *op) { return contains(op, leavesTrace); });
}

scf::ForOp repeat(const Stretch &stretch, int64_t times) {
  Builder b(stretch.back()->getLoc(), stretch.back());
  auto constant = [&](int64_t value) { return arrays::asIndex(b, b.getIndexAttr(value)); };
  auto loop = b.create<scf::ForOp>(constant(0), constant(times), constant(1));
  for (Operation *op : stretch)
    op->moveBefore(loop.getBody()->getTerminator());
  return loop;
}

/// Whether a product leaves an extent to be taken from its operands.
bool hasPlaceholders(hivm::MmadL1Op mmad) {
  return !mmad->hasAttr("already_set_real_mkn") &&
         (isConstantIntValue(mmad.getRealM(), 0) || isConstantIntValue(mmad.getRealK(), 0) ||
          isConstantIntValue(mmad.getRealN(), 0));
}

/// From the allocation of an accumulator to its one fixpipe, if only products lie between.
std::optional<Stretch> lifeOf(memref::AllocOp accumulator) {
  auto isObstacle = [&](Operation *op) {
    if (auto mmad = dyn_cast<hivm::MmadL1Op>(op))
      return mmad.getC() != accumulator || mmad.getA().getType().getRank() != 2 ||
             hasPlaceholders(mmad);
    if (isa<hivm::ND2NZOp, hivm::LoadOp, hivm::VBrcOp>(op))
      return coreOf(op) != CoreKind::Cube;
    return !isa<scf::ForOp, scf::IfOp, memref::AllocOp, memref::LoadOp>(op) &&
           !isMemoryEffectFree(op);
  };
  Stretch life;
  for (Operation *op = accumulator; op; op = op->getNextNode()) {
    if (auto fixpipe = dyn_cast<hivm::FixpipeOp>(op)) {
      life.insert(op);
      auto view = fixpipe.getSrc().getDefiningOp<memref::SubViewOp>();
      bool fromCorner = view ? isCorner(view) && view.getSource() == accumulator
                             : fixpipe.getSrc() == accumulator;
      bool toRows = fixpipe.getDmaMode() == hivm::FixpipeDMAMode::NZ2ND &&
                    fixpipe.getDst().getType().getRank() == 2 && isGlobal(fixpipe.getDst());
      return fromCorner && toRows && isClosed(life) ? std::optional(life) : std::nullopt;
    }
    // What needs nothing of the accumulator's life can stay in front of it.
    bool isApart = !life.empty() && op->getNumRegions() == 0 &&
                   (isMemoryEffectFree(op) || isa<memref_ext::AllocWorkspaceOp>(op)) &&
                   llvm::none_of(op->getOperands(), [&](Value operand) {
                     return life.contains(operand.getDefiningOp());
                   });
    if (!isApart && contains(op, isObstacle))
      break;
    if (!isApart)
      life.insert(op);
  }
  return std::nullopt;
}

/// The next band must not load what the last has stored.
bool readsOwnResult(const Stretch &life) {
  Value result = rootOf(cast<hivm::FixpipeOp>(life.back()).getDst());
  return llvm::any_of(life, [&](Operation *outer) {
    return contains(outer, [&](Operation *op) {
      return isa<hivm::ND2NZOp, hivm::LoadOp, memref::LoadOp>(op) &&
             rootOf(op->getOperand(0)) == result;
    });
  });
}

void tileAccumulator(memref::AllocOp accumulator, int64_t height) {
  MemRefType type = accumulator.getType();
  std::optional<Stretch> life = lifeOf(accumulator);
  if (height <= 0 || height >= type.getDimSize(0) || !life || readsOwnResult(*life))
    return;
  scf::ForOp loop = repeat(*life, llvm::divideCeil(type.getDimSize(0), height));
  Builder b(accumulator.getLoc(), accumulator);
  OpFoldResult first =
      arrays::compute(b, b.getAffineSymbolExpr(0) * height, {loop.getInductionVar()});
  Value small = b.create<memref::AllocOp>(MemRefType::get(
      {height, type.getDimSize(1)}, type.getElementType(), nullptr, type.getMemorySpace()));
  auto rowsOf = [&](OpFoldResult all) -> Value {
    Value left = b.create<arith::SubIOp>(arrays::asIndex(b, all), arrays::asIndex(b, first));
    return b.create<arith::MinSIOp>(
        b.create<arith::MaxSIOp>(left, b.create<arith::ConstantIndexOp>(0)),
        b.create<arith::ConstantIndexOp>(height));
  };
  auto narrow = [&](OpOperand &matrix, unsigned axis) {
    Extents sizes = arrays::extentsOf(b, matrix.get());
    Extents offsets(2, b.getIndexAttr(0));
    offsets[axis] = first;
    sizes[axis] = rowsOf(sizes[axis]);
    matrix.set(
        b.create<memref::SubViewOp>(matrix.get(), offsets, sizes, Extents(2, b.getIndexAttr(1))));
  };
  loop.walk([&](hivm::MmadL1Op mmad) {
    b.setInsertionPoint(mmad);
    narrow(mmad.getAMutable(), mmad.getATranspose() ? 1 : 0);
    mmad.getRealMMutable().set(rowsOf(mmad.getRealM()));
    mmad.getCMutable().set(small);
  });
  auto fixpipe = cast<hivm::FixpipeOp>(life->back());
  b.setInsertionPoint(fixpipe);
  narrow(fixpipe.getDstMutable(), 0);
  fixpipe.getSrcMutable().set(small);
}

bool isInUB(Operation *op) {
  auto isLocal = [](Type type) { return hivm::spaceOf(type) == Space::UB; };
  return llvm::any_of(op->getOperandTypes(), isLocal) ||
         llvm::any_of(op->getResultTypes(), isLocal);
}

/// Each stretch ends as soon as it is closed.
SmallVector<Stretch> vectorStretches(Block &block) {
  auto isObstacle = [](Operation *op) {
    return isa<hivm::FixpipeOp>(op) ||
           (!isInUB(op) && !isa<scf::IfOp, memref_ext::AllocWorkspaceOp>(op) &&
            !isMemoryEffectFree(op));
  };
  SmallVector<Stretch> stretches;
  Stretch open;
  for (Operation &op : block.without_terminator()) {
    if (contains(&op, isObstacle)) {
      open.clear();
    } else if (contains(&op, isInUB)) {
      open.insert(&op);
      if (isa<hivm::StoreOp>(op) && isClosed(open))
        stretches.push_back(std::exchange(open, {}));
    }
  }
  return stretches;
}

/// The most bytes that the stretch's buffers take at once, if none is reused in place.
int64_t peakBytes(const Stretch &stretch) {
  DenseMap<Value, std::pair<size_t, size_t>> spans;
  for (size_t position = 0; position < stretch.size(); ++position)
    stretch[position]->walk([&](Operation *op) {
      for (Value operand : op->getOperands())
        if (hivm::spaceOf(operand.getType()) == Space::UB)
          spans.try_emplace(rootOf(operand), position, position).first->second.second = position;
    });
  SmallVector<int64_t> live(stretch.size());
  for (auto [buffer, span] : spans)
    for (size_t position = span.first; position <= span.second; ++position)
      live[position] += bytesOf(cast<MemRefType>(buffer.getType()));
  return *llvm::max_element(live);
}

void tileStretch(const Stretch &stretch, int64_t bands) {
  if (bands < 2)
    return;
  scf::ForOp loop = repeat(stretch, bands);
  if (std::optional<RowSplit> split = findRowSplit(loop, bands))
    return splitRows(loop, *split, bands, loop.getInductionVar());
  for (Operation *op : stretch)
    op->moveBefore(loop);
  loop.erase();
}

struct TileCubeVectorLoop : impl::TileCubeVectorLoopBase<TileCubeVectorLoop> {
  using TileCubeVectorLoopBase::TileCubeVectorLoopBase;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    SmallVector<memref::AllocOp> accumulators;
    function.walk([&](memref::AllocOp alloc) {
      MemRefType type = alloc.getType();
      if (hivm::spaceOf(type) == Space::L0C && type.getRank() == 2 && bytesOf(type) > 0)
        accumulators.push_back(alloc);
    });
    bool changed = false;
    for (memref::AllocOp accumulator : accumulators) {
      int64_t height = bandHeight(accumulator.getType());
      changed |= height < accumulator.getType().getDimSize(0);
      tileAccumulator(accumulator, height);
    }
    if (isMixed(function))
      tileVectorWork();
    if (changed)
      dropDeadCode(function);
  }

  int64_t capacity(Space space) { return int64_t(targetOf(getOperation()).memory(space).bytes); }

  int64_t bandHeight(MemRefType type) {
    int64_t rows = type.getDimSize(0);
    if (cubeBands != 0)
      return llvm::alignTo(llvm::divideCeil(rows, cubeBands.getValue()), bandAlignment);
    int64_t rowBytes =
        llvm::alignTo(type.getDimSize(1), fractalSide) * type.getElementTypeBitWidth() / 8;
    int64_t most = capacity(Space::L0C) / rowBytes;
    return int64_t(llvm::alignTo(rows, fractalSide)) <= most ? rows
                                                             : llvm::alignDown(most, bandAlignment);
  }

  void tileVectorWork() {
    if (vectorBands > 1 && failed(generalizeVectorWork(getOperation())))
      return signalPassFailure();
    SmallVector<Stretch> stretches;
    getOperation().walk([&](Block *block) { stretches.append(vectorStretches(*block)); });
    for (const Stretch &stretch : stretches) {
      // A quarter of UB is left for scratch space and for what outlives the stretch.
      int64_t needed = llvm::divideCeil(peakBytes(stretch), capacity(Space::UB) * 3 / 4);
      tileStretch(stretch, vectorBands != 0 ? vectorBands : llvm::PowerOf2Ceil(needed));
    }
  }
};

} // namespace
} // namespace foothill
