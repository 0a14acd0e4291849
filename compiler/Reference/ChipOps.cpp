// Ops that ask about a core, address its memories or synchronise it. In program order, the flags
// and barriers between the pipes of one core have nothing left to do.
#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/Instructions.h"
#include "compiler/Dialect/MemRefExt/MemRefExt.h"
#include "compiler/Reference/Lowering.h"
#include "compiler/Reference/Machine.h"
#include "compiler/Support/Cores.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace foothill::arrays;

namespace foothill::reference {
namespace {

/// Barriers count on a flag of their own.
constexpr int64_t barrierFlag = -1;

class ChipLowering {
public:
  ChipLowering(func::FuncOp function, const Harness &harness, size_t kind, int64_t scratchWord)
      : function(function), harness(harness), kind(kind), scratchWord(scratchWord),
        b(function.getLoc(), function.getContext()) {}

  void run();

private:
  /// The values that replace the op's results. Nothing leaves the op as it is.
  std::optional<Values> lower(Operation *op);
  Value variable();
  Value loopCount(Operation *op);
  Value rotate(Operation *op, ValueRange choices);
  Value viewAt(Operation *op, Value base, Value offset, ValueRange dynamicSizes);
  Value castPointer(hivm::PointerCastOp op);
  Value allocateWorkspace(memref_ext::AllocWorkspaceOp op);
  /// A null `id` is that of barriers.
  Values flag(StringRef action, SyncScope scope, OpFoldResult id);
  template <typename Op>
  Values crossFlag(StringRef action, Op op);
  Values barrier(hivm::SyncBlockMode mode);
  void deliver(Value data, Value destination, int64_t subBlock);
  void applySubBlocks(DestinationStyleOpInterface write);
  void applyAtomicMode(DestinationStyleOpInterface write, ArrayRef<hivm::AtomicKind> kinds);

  Value number(int64_t value) { return constant(b, b.getI64Type(), value); }
  Value ask(StringRef what) { return call(b, what, b.getI64Type(), {}); }

  func::FuncOp function;
  const Harness &harness;
  size_t kind;
  int64_t scratchWord;
  Builder b;
  DenseMap<Operation *, Value> loopCounters;
  Value atomicMode;
};

/// An i64 that starts at 0 and lives as long as the core.
Value ChipLowering::variable() {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(&function.front());
  Value cell = newBuffer(b, {}, b.getI64Type());
  b.create<memref::StoreOp>(number(0), cell, ValueRange());
  return cell;
}

/// How often the body of the innermost loop around `op` has ended.
Value ChipLowering::loopCount(Operation *op) {
  Operation *loop = op->getParentOfType<LoopLikeOpInterface>();
  if (!isa_and_present<scf::ForOp, scf::WhileOp>(loop))
    return number(0);
  Value &counter = loopCounters[loop];
  if (!counter) {
    counter = variable();
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(loop->getRegions().back().front().getTerminator());
    Value next = b.create<arith::AddIOp>(b.create<memref::LoadOp>(counter), number(1));
    b.create<memref::StoreOp>(next, counter, ValueRange());
  }
  return b.create<memref::LoadOp>(counter);
}

Value ChipLowering::rotate(Operation *op, ValueRange choices) {
  Value chosen = choices[0];
  for (size_t slot = 1; slot < choices.size(); ++slot) {
    Value turn = b.create<arith::RemUIOp>(loopCount(op), number(choices.size()));
    chosen = b.create<arith::SelectOp>(applyFunction(b, "eq", {turn, number(slot)}), choices[slot],
                                       chosen);
  }
  return convert(b, chosen, b.getI64Type());
}

Value ChipLowering::viewAt(Operation *op, Value base, Value offset, ValueRange dynamicSizes) {
  auto type = cast<MemRefType>(op->getResult(0).getType());
  // A dynamic extent that is not given only limits the views that are taken later.
  Values sizes = dynamicSizes;
  sizes.resize(type.getNumDynamicDims(), asIndex(b, b.getIndexAttr(0)));
  return memrefAt(b, type, b.create<arith::AddIOp>(base, offset),
                  getMixedValues(type.getShape(), sizes, b));
}

/// Buffers that overlap on the chip overlap here. Only bits live apart, as a byte each.
Value ChipLowering::castPointer(hivm::PointerCastOp op) {
  Value address = rotate(op, op.getAddrs());
  Space space = hivm::spaceOf(op.getType());
  if (space == Space::GM && op.getType().getMemorySpace())
    return viewAt(op, number(0), address, op.getDynamicSizes());
  bool holdsBits = op.getType().getElementType().isInteger(1);
  if (holdsBits)
    address = b.create<arith::MulIOp>(address, number(8));
  Value base = call(b, "localMemory", b.getI64Type(), number(2 * int(space) + holdsBits));
  return viewAt(op, base, address, op.getDynamicSizes());
}

Value ChipLowering::allocateWorkspace(memref_ext::AllocWorkspaceOp op) {
  if (op.getOffset().empty())
    return b.create<memref::AllocOp>(op.getType(), op.getDynamicSize());
  Value start = b.create<arith::MulIOp>(ask("block"), number(workspacePitch));
  return viewAt(op, b.create<arith::AddIOp>(word(b, scratchWord), start),
                rotate(op, op.getOffset()), op.getDynamicSize());
}

Values ChipLowering::flag(StringRef action, SyncScope scope, OpFoldResult id) {
  Value which = number(barrierFlag);
  if (id)
    which = b.create<arith::RemUIOp>(convert(b, asIndex(b, id), b.getI64Type()),
                                     number(targetOf(function).sync.crossFlagIds));
  call(b, action, {}, {number(int(scope)), which});
  return {};
}

Values ChipLowering::barrier(hivm::SyncBlockMode mode) {
  using enum hivm::SyncBlockMode;
  auto meet = [&](SyncScope scope) {
    flag("setFlag", scope, nullptr);
    flag("waitFlag", scope, nullptr);
  };
  bool isPair = harness.cores.size() == 2, onCube = kind == 0;
  if (mode == ALL)
    for (SyncScope scope : {SyncScope::Block, SyncScope::AllBlocks, SyncScope::Block})
      meet(scope);
  else if (mode != BARRIER_CUBE && mode != BARRIER_VECTOR &&
           (!isPair || onCube == (mode == ALL_CUBE)))
    meet(mode == ALL_SUB_VECTOR ? SyncScope::SubBlocks : SyncScope::AllBlocks);
  return {};
}

SyncScope scopeOf(hivm::SyncBlockInstrMode mode) {
  using enum hivm::SyncBlockInstrMode;
  if (mode == INTER_BLOCK_SYNCHRONIZATION)
    return SyncScope::AllBlocks;
  return mode == INTER_SUBBLOCK_SYNCHRONIZATION ? SyncScope::SubBlocks : SyncScope::Block;
}

template <typename Op>
Values ChipLowering::crossFlag(StringRef action, Op op) {
  if (!op->hasAttr(hivm::pairedAttrName))
    return flag(action, scopeOf(op.getTsyncInstrMode()), op.getId());
  Value ids = number(targetOf(function).sync.crossFlagIds), two = number(2);
  Value id = convert(b, asIndex(b, op.getId()), b.getI64Type());
  Value partner = kind == 0 ? b.create<arith::RemUIOp>(b.create<arith::DivUIOp>(id, ids), two)
                            : ask("subBlock");
  Value which = b.create<arith::MulIOp>(b.create<arith::RemUIOp>(id, ids), two);
  call(b, action, {}, {number(int(SyncScope::Pair)), b.create<arith::AddIOp>(which, partner)});
  return {};
}

std::optional<Values> ChipLowering::lower(Operation *chipOp) {
  using namespace hivm;
  if ((chipOp->getName().getDialectNamespace() == "symbol" && chipOp->use_empty()) ||
      chipOp->getName().getStringRef() == "gpu.barrier")
    return Values(chipOp->getNumResults());
  return TypeSwitch<Operation *, std::optional<Values>>(chipOp)
      .Case<SetFlagOp, WaitFlagOp, PipeBarrierOp, SyncBlockLockOp, SyncBlockUnlockOp, FreeLockVarOp,
            GetBufOp, RlsBufOp, SetMaskNormOp, SetFFTSBaseAddrOp, SetCtrlOp, DCCIOp, DebugOp,
            InitDebugOp, FinishDebugOp, AnchorOp, annotation::MarkOp, hfusion::PrintOp,
            hfusion::AssertOp, hfusion::BarrierOp, cf::AssertOp, memref::DeallocOp,
            memref::AssumeAlignmentOp>([](Operation *) { return Values(); })
      .Case([&](GetBlockIdxOp) { return Values{ask("block")}; })
      .Case([&](GetBlockNumOp) { return Values{ask("blocks")}; })
      .Case([&](GetSubBlockIdxOp) { return Values{ask("subBlock")}; })
      .Case([&](GetSubBlockNumOp) { return Values{number(harness.cores[kind].subBlocks)}; })
      .Case([&](MultiBufferCounterOp op) { return Values{loopCount(op)}; })
      .Case([&](PointerCastOp op) { return Values{castPointer(op)}; })
      .Case([&](memref_ext::AllocWorkspaceOp op) { return Values{allocateWorkspace(op)}; })
      .Case([&](CreateSyncBlockLockOp op) {
        return Values{viewAt(op, word(b, scratchWord), number(0), {})};
      })
      .Case([&](memref::AllocaOp op) {
        return Values{b.create<memref::AllocOp>(op.getType(), op.getDynamicSizes())};
      })
      .Case([&](SyncBlockOp op) { return barrier(op.getSyncBlockMode().getSyncMode()); })
      .Case([&](SyncBlockSetOp op) { return crossFlag("setFlag", op); })
      .Case([&](SyncBlockWaitOp op) { return crossFlag("waitFlag", op); })
      .Case([&](SetAtomicOp op) {
        b.create<memref::StoreOp>(number(int(op.getKind())), atomicMode, ValueRange());
        return Values();
      })
      .Case([&](BitcastOp op) -> std::optional<Values> {
        if (isa<MemRefType>(op.getType()))
          return Values{
              b.create<UnrealizedConversionCastOp>(op.getType(), op.getSrc()).getResult(0)};
        if (op.getType().isSignlessIntOrFloat())
          return Values{b.create<arith::BitcastOp>(op.getType(), op.getSrc())};
        return std::nullopt;
      })
      .Default([](Operation *) { return std::nullopt; });
}

void ChipLowering::deliver(Value data, Value destination, int64_t subBlock) {
  if (harness.cores.size() == 1) {
    OpBuilder::InsertionGuard guard(b);
    Value isOwn = applyFunction(b, "eq", {ask("subBlock"), number(subBlock)});
    b.setInsertionPointToStart(b.create<scf::IfOp>(isOwn, /*withElseRegion=*/false).thenBlock());
    b.create<memref::CopyOp>(data, destination);
    return;
  }
  auto type = cast<MemRefType>(destination.getType());
  auto parts = b.create<memref::ExtractStridedMetadataOp>(destination);
  int64_t distance = subBlock * int64_t{localBytes} / byteWidth(*hivm::dtypeOf(type));
  OpFoldResult offset =
      asIndex(b, compute(b, b.getAffineSymbolExpr(0) + distance, {parts.getOffset()}));
  auto layout = b.getAttr<StridedLayoutAttr>(ShapedType::kDynamic, getStridesAndOffset(type).first);
  Value moved = b.create<memref::ReinterpretCastOp>(
      MemRefType(MemRefType::Builder(type).setLayout(layout)), destination, offset,
      parts.getConstifiedMixedSizes(), parts.getConstifiedMixedStrides());
  b.create<memref::CopyOp>(data, moved);
}

/// The op writes a buffer of its own, which then goes to the vector cores that it names.
void ChipLowering::applySubBlocks(DestinationStyleOpInterface write) {
  using enum hivm::FixpipeDualDstMode;
  Value destination = write.getDpsInits()[0];
  auto fixpipe = dyn_cast<hivm::FixpipeOp>(*write);
  hivm::FixpipeDualDstMode mode = fixpipe ? fixpipe.getDualDstMode() : NO_DUAL;
  Extents half = extentsOf(b, destination), whole = half;
  // Fractals have their columns first.
  size_t axis = half.size() >= 4 ? half.size() - (mode == ROW_SPLIT ? 3 : 4)
                                 : half.size() - (mode == ROW_SPLIT ? 2 : 1);
  if (mode != NO_DUAL)
    whole[axis] = compute(b, b.getAffineSymbolExpr(0) * 2, half[axis]);
  Value staged = newBuffer(b, whole, getElementTypeOrSelf(destination));
  write.setDpsInitOperand(0, staged);
  b.setInsertionPointAfter(write);
  if (mode == NO_DUAL) {
    auto named = write->getAttrOfType<IntegerAttr>(hivm::subBlockAttrName);
    return deliver(staged, destination, named ? named.getInt() : 1);
  }
  fixpipe.setDualDstMode(NO_DUAL);
  Extents corner(half.size(), b.getIndexAttr(0)), steps(half.size(), b.getIndexAttr(1));
  deliver(b.create<memref::SubViewOp>(staged, corner, half, steps), destination, 0);
  corner[axis] = half[axis];
  deliver(b.create<memref::SubViewOp>(staged, corner, half, steps), destination, 1);
}

/// The op writes a buffer of its own, which is then combined with GM as the mode says.
void ChipLowering::applyAtomicMode(DestinationStyleOpInterface write,
                                   ArrayRef<hivm::AtomicKind> kinds) {
  Value destination = write.getDpsInits()[0];
  b.setInsertionPoint(write);
  Value staged = newBuffer(b, extentsOf(b, destination), getElementTypeOrSelf(destination));
  write.setDpsInitOperand(0, staged);
  b.setInsertionPointAfter(write);
  Value mode = b.create<memref::LoadOp>(atomicMode);
  mapInto(b, staged, destination, [&](ValueRange elements) {
    Value result = elements[0];
    for (hivm::AtomicKind atomic : kinds)
      if (Value combined =
              combineAtomically(b, stringifyEnum(atomic), elements[1], elements[0], false))
        result = b.create<arith::SelectOp>(applyFunction(b, "eq", {mode, number(int(atomic))}),
                                           combined, result);
    return Values{result};
  });
}

void ChipLowering::run() {
  SmallVector<Operation *> ops;
  SmallVector<hivm::AtomicKind> atomicKinds;
  function.walk([&](Operation *op) {
    ops.push_back(op);
    if (auto mode = dyn_cast<hivm::SetAtomicOp>(op))
      atomicKinds.push_back(mode.getKind());
  });
  if (!atomicKinds.empty())
    atomicMode = variable();

  for (Operation *op : llvm::reverse(ops)) {
    b.setLoc(op->getLoc());
    b.setInsertionPoint(op);
    auto store = dyn_cast<hivm::StoreOp>(op);
    if (auto write = dyn_cast<DestinationStyleOpInterface>(op);
        write && needsSubBlocks(op) && isa<MemRefType>(write.getDpsInits()[0].getType()) &&
        rankOf(write.getDpsInits()[0]) >= (isa<hivm::FixpipeOp>(op) ? 2 : 1)) {
      applySubBlocks(write);
    } else if (atomicMode && (isa<hivm::FixpipeOp>(op) || (store && !store.isAtomic()))) {
      Type type = op->getOperand(1).getType();
      if (isa<MemRefType>(type) && hivm::spaceOf(type) == Space::GM)
        applyAtomicMode(cast<DestinationStyleOpInterface>(op), atomicKinds);
    } else if (std::optional<Values> results = lower(op)) {
      op->replaceAllUsesWith(*results);
      op->erase();
    }
  }
}

} // namespace

void lowerChipOps(ModuleOp module, const Harness &harness, int64_t scratchWord) {
  for (auto [kind, core] : llvm::enumerate(harness.cores))
    ChipLowering(module.lookupSymbol<func::FuncOp>(core.name), harness, kind, scratchWord).run();
}

} // namespace foothill::reference
