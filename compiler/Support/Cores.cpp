#include "compiler/Support/Cores.h"
#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HIVM/Instructions.h"
#include "compiler/Support/IR.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace foothill {

static std::optional<CoreKind> coreWith(Pipe pipe) {
  switch (pipe) {
  case Pipe::M:
  case Pipe::MTE1:
  case Pipe::FIX:
    return CoreKind::Cube;
  case Pipe::V:
  case Pipe::MTE3:
    return CoreKind::Vector;
  default:
    return std::nullopt;
  }
}

static std::optional<CoreKind> coreWith(hivm::PipeAttr attribute) {
  return coreWith(hivm::toPipe(attribute).value_or(Pipe::All));
}

static std::optional<CoreKind> coreByMemory(Operation *op) {
  auto touches = [&](Space space) {
    return llvm::any_of(op->getOperandTypes(),
                        [&](Type type) { return hivm::spaceOf(type) == space; });
  };
  bool leavesL1 = isa<hivm::CopyOp>(op) && hivm::spaceOf(op->getOperand(0).getType()) == Space::L1;
  if (touches(Space::L0C) || isa<hivm::L12UBOp>(op) || leavesL1)
    return CoreKind::Cube;
  if (touches(Space::UB) ||
      (isa<memref::LoadOp>(op) && hivm::runsInThread(op) && isGlobal(op->getOperand(0))))
    return CoreKind::Vector;
  if (touches(Space::L1))
    return CoreKind::Cube;
  // What must happen once is left to the vector core. A memref with no memory is a variable.
  bool writesGM = llvm::any_of(op->getOperands(), [&](Value operand) {
    return isa<BaseMemRefType>(operand.getType()) && isGlobal(operand) &&
           hasEffect<MemoryEffects::Write>(op, operand);
  });
  if (writesGM ||
      isa<hivm::DebugOp, hivm::SyncBlockLockOp, hivm::SyncBlockUnlockOp, hivm::FreeLockVarOp>(op))
    return CoreKind::Vector;
  return std::nullopt;
}

std::optional<CoreKind> coreOf(Operation *op) {
  if (isa<RegionBranchOpInterface>(op) || op->hasTrait<OpTrait::IsTerminator>() ||
      isMemoryEffectFree(op))
    return std::nullopt;
  return llvm::TypeSwitch<Operation *, std::optional<CoreKind>>(op)
      .Case<hivm::SyncBlockSetOp, hivm::SyncBlockWaitOp>([](auto flag) {
        return flag.getTcoreType().getTcoretype() == hivm::TCoreType::CUBE ? CoreKind::Cube
                                                                           : CoreKind::Vector;
      })
      .Case<hivm::SetFlagOp, hivm::WaitFlagOp>([](auto flag) {
        std::optional<CoreKind> core = coreWith(flag.getWaitPipe());
        return coreWith(flag.getSetPipe()) == CoreKind::Cube || !core ? coreWith(flag.getSetPipe())
                                                                      : core;
      })
      .Case([](hivm::PipeBarrierOp barrier) { return coreWith(barrier.getPipe()); })
      .Case<GetBufOp, RlsBufOp>([](auto mutex) { return coreWith(mutex.getPipe()); })
      .Default(coreByMemory);
}

bool hasDirectPaths(const Target &target) {
  return target.hasPath(Space::L0C, Space::UB) || target.hasPath(Space::UB, Space::L1);
}

bool needsSubBlocks(Operation *op) {
  if (auto fixpipe = dyn_cast<hivm::FixpipeOp>(op))
    return fixpipe.getDualDstMode() != hivm::FixpipeDualDstMode::NO_DUAL ||
           fixpipe.getSubBlockIdx() != hivm::FixpipeSubBlock::SUB_BLOCK_0;
  return isa<hivm::GetSubBlockIdxOp>(op) || op->hasAttr(hivm::subBlockAttrName) ||
         op->hasAttr(hivm::pairedAttrName);
}

bool isMixed(Operation *function) {
  auto hasWork = [&](CoreKind core) {
    return contains(function, [&](Operation *op) {
      return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<BaseMemRefType>) &&
             !isa<annotation::MarkOp, memref::DeallocOp>(op) && coreOf(op) == core;
    });
  };
  return hasWork(CoreKind::Cube) && hasWork(CoreKind::Vector);
}

Value rootOf(Value view) {
  if (auto derived = view.getDefiningOp<ViewLikeOpInterface>())
    return rootOf(derived.getViewSource());
  if (isa_and_present<memref::TransposeOp, memref::ExtractStridedMetadataOp>(view.getDefiningOp()))
    return rootOf(view.getDefiningOp()->getOperand(0));
  if (auto loop = view.getDefiningOp<scf::ForOp>())
    return rootOf(loop.getTiedLoopInit(cast<OpResult>(view))->get());
  if (auto carried = dyn_cast<BlockArgument>(view))
    if (auto loop = dyn_cast<scf::ForOp>(carried.getOwner()->getParentOp()))
      return rootOf(loop.getTiedLoopInit(carried)->get());
  return view;
}

bool isGlobal(Value memref) {
  if (hivm::hasSpace(memref.getType()))
    return hivm::spaceOf(memref.getType()) == Space::GM;
  Value root = rootOf(memref);
  if (auto argument = root.getDefiningOp<bufferization::ToMemrefOp>())
    root = argument.getTensor();
  if (Operation *maker = root.getDefiningOp())
    return isa<memref::GetGlobalOp, hivm::PointerCastOp>(maker) ||
           maker->getName().getDialectNamespace() == "memref_ext";
  return isa<FunctionOpInterface>(root.getParentBlock()->getParentOp());
}

bool isCorner(OffsetSizeAndStrideOpInterface view) {
  return llvm::all_of(view.getMixedOffsets(), isZeroIndex) && view.hasUnitStride();
}

bool padsWithZeros(hivm::LoadOp load) {
  auto isZero = [](Value value) {
    return !value || matchPattern(value, m_Zero()) || matchPattern(value, m_PosZeroFloat());
  };
  bool repeatsFirst =
      load.getPadModeAttr() && load.getPadModeAttr().getPadmode() == hivm::PadMode::PadFirstElem;
  return !repeatsFirst && isZero(load.getPadValue()) && isZero(load.getLeftPaddingNum()) &&
         isZero(load.getRightPaddingNum());
}

void createND2NZ(ImplicitLocOpBuilder &builder, Value source, Value destination,
                 hivm::LoadOp like) {
  auto load = builder.create<hivm::ND2NZOp>(source, destination);
  if (!like || !like.getInitOutBuffer())
    return;
  load.setInitOutBuffer(true);
  load.getPadValueMutable().assign(like.getPadValue());
  if (like.getInitCondition())
    load.getInitConditionMutable().assign(like.getInitCondition());
}

/// Whether a value feeds nothing but, perhaps, `sink`.
static bool onlyFeeds(Value value, OpOperand *sink, DenseSet<Value> &seen) {
  if (!seen.insert(value).second)
    return true;
  return llvm::all_of(value.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    return &use == sink ||
           (wouldOpBeTriviallyDead(user) && llvm::all_of(user->getResults(), [&](Value result) {
              return onlyFeeds(result, sink, seen);
            }));
  });
}

/// Makes a loop pass on unchanged what it computes only for its own next iteration.
static bool cutIdleCycles(scf::ForOp loop) {
  bool changed = false;
  for (BlockArgument carried : loop.getRegionIterArgs()) {
    OpOperand *yielded = loop.getTiedLoopYieldedValue(carried);
    DenseSet<Value> seen;
    if (yielded->get() != carried && loop.getTiedLoopResult(carried).use_empty() &&
        onlyFeeds(carried, yielded, seen)) {
      yielded->set(carried);
      changed = true;
    }
  }
  return changed;
}

void dropDeadCode(Operation *function) {
  MLIRContext *context = function->getContext();
  RewritePatternSet set(context);
  scf::ForOp::getCanonicalizationPatterns(set, context);
  scf::IfOp::getCanonicalizationPatterns(set, context);
  scf::WhileOp::getCanonicalizationPatterns(set, context);
  FrozenRewritePatternSet patterns(std::move(set));
  for (bool changed = true; changed;) {
    (void)applyPatternsAndFoldGreedily(function, patterns);
    changed = false;
    function->walk([&](scf::ForOp loop) { changed |= cutIdleCycles(loop); });
  }
}

} // namespace foothill
