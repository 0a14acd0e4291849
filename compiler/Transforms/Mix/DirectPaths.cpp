// Hand-offs between the cores of a block that stay on the chip.
#include "compiler/Conversion/Generalize/Arrays.h"
#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/MemRefExt/MemRefExt.h"
#include "compiler/Support/Cores.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/Memory/Buffers.h"
#include "compiler/Transforms/Mix/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_INSERTCVTIGHTCOUPLEDBUFFER
#define GEN_PASS_DEF_POOLTIGHTLYCOUPLEDBUFFERS
#include "compiler/Transforms/Mix/Passes.h.inc"

namespace {
using arrays::Builder;

/// A matrix in the workspace that one op writes and another then reads.
struct HandOff {
  memref_ext::AllocWorkspaceOp workspace;
  memref::SubViewOp corner; ///< Null if all of it is used.
  Operation *writer;
  Operation *reader;

  static std::optional<HandOff> of(memref_ext::AllocWorkspaceOp workspace) {
    MemRefType type = workspace.getType();
    if (!workspace.getOffset().empty() || type.getRank() != 2 || !type.hasStaticShape())
      return std::nullopt;
    auto corner =
        workspace->hasOneUse() ? dyn_cast<memref::SubViewOp>(*workspace->user_begin()) : nullptr;
    Value matrix = corner ? corner.getResult() : workspace.getResult();
    SmallVector<Operation *> users(matrix.getUsers());
    if (users.size() != 2 || (corner && (!isCorner(corner) || corner.getDroppedDims().any())) ||
        llvm::any_of(users, [&](Operation *user) {
          return user->getBlock() != workspace->getBlock() || user->getNumOperands() != 2;
        }))
      return std::nullopt;
    if (users[1]->isBeforeInBlock(users[0]))
      std::swap(users[0], users[1]);
    if (users[0]->getOperand(1) != matrix || users[1]->getOperand(0) != matrix)
      return std::nullopt;
    return HandOff{workspace, corner, users[0], users[1]};
  }

  void eraseWorkspace() {
    if (corner)
      corner.erase();
    workspace.erase();
  }
};

void sendToUB(HandOff handOff) {
  auto fixpipe = dyn_cast<hivm::FixpipeOp>(handOff.writer);
  auto load = dyn_cast<hivm::LoadOp>(handOff.reader);
  if (!fixpipe || !load || !load.getResultTensor() || load.getPadModeAttr() ||
      fixpipe.getDmaMode() != hivm::FixpipeDMAMode::NZ2ND || fixpipe.getUnitFlagModeAttr())
    return;
  // The halves of a split must be equal, so a tile of dynamic size goes with its padding.
  MemRefType type = handOff.workspace.getType();
  Value source = handOff.corner ? rootOf(fixpipe.getSrc()) : fixpipe.getSrc();
  if (cast<ShapedType>(source.getType()).getShape() != type.getShape())
    return;
  Builder b(fixpipe.getLoc(), fixpipe);
  Value buffer = b.create<memref::AllocOp>(hivm::withSpace(type, Space::UB));
  fixpipe.getSrcMutable().set(source);
  fixpipe.getDstMutable().set(buffer);

  b.setInsertionPoint(load);
  Value tile = b.create<memref::MemorySpaceCastOp>(
      MemRefType::get(type.getShape(), type.getElementType()), buffer);
  tile = b.create<bufferization::ToTensorOp>(tile, /*restrict=*/true, /*writable=*/false);
  if (handOff.corner)
    tile = arrays::corner(b, tile, handOff.corner.getMixedSizes());
  Value loaded = load.getResultTensor();
  loaded.replaceAllUsesWith(b.createOrFold<tensor::CastOp>(loaded.getType(), tile));
  load.erase();
  handOff.eraseWorkspace();
}

void sendToL1(HandOff handOff) {
  auto store = dyn_cast<hivm::StoreOp>(handOff.writer);
  auto load = dyn_cast<hivm::ND2NZOp>(handOff.reader);
  // The copy is made of whole columns of fractals and a rest, so it needs to know the width.
  if (!store || !load || store.isAtomic() || store.getSrc().getType().isDynamicDim(1))
    return;
  auto buffer = rootOf(load.getDst()).getDefiningOp<memref::AllocOp>();
  if (!buffer || buffer->getBlock() != store->getBlock() ||
      buffer.getType().getShape() != handOff.workspace.getType().getShape())
    return;
  if (store->isBeforeInBlock(buffer))
    buffer->moveBefore(store);
  Builder b(store.getLoc(), store);
  Value factor = store.getSrc();
  b.create<hivm::CopyOp>(factor, handOff.corner
                                     ? arrays::corner(b, buffer, arrays::extentsOf(b, factor))
                                     : buffer.getResult());
  load.erase();
  store.erase();
  handOff.eraseWorkspace();
}

struct InsertCVTightCoupledBuffer
    : impl::InsertCVTightCoupledBufferBase<InsertCVTightCoupledBuffer> {
  using InsertCVTightCoupledBufferBase::InsertCVTightCoupledBufferBase;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    const Target &target = targetOf(function);
    bool reachesUB = toUB && target.hasPath(Space::L0C, Space::UB);
    bool reachesL1 = target.hasPath(Space::UB, Space::L1);
    if (!reachesUB && !reachesL1)
      return;
    OpPassManager handOffs(func::FuncOp::getOperationName());
    handOffs.addPass(createInsertLoadStoreForMixCV());
    if (failed(runPipeline(handOffs, function)))
      return signalPassFailure();
    SmallVector<memref_ext::AllocWorkspaceOp> workspaces =
        opsIn<memref_ext::AllocWorkspaceOp>(function);
    for (memref_ext::AllocWorkspaceOp workspace : workspaces) {
      std::optional<HandOff> handOff = HandOff::of(workspace);
      bool isResult = handOff && isa<hivm::FixpipeOp>(handOff->writer);
      if (handOff && isResult && reachesUB)
        sendToUB(*handOff);
      else if (handOff && !isResult && reachesL1)
        sendToL1(*handOff);
    }
    if (!workspaces.empty())
      dropDeadCode(function);
  }
};

/// Collects the ops that read or write a buffer. Fails if it is passed on in any other way.
bool collectAccesses(Value buffer, SmallVectorImpl<Operation *> &accesses) {
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    if (isa<ViewLikeOpInterface>(user))
      return collectAccesses(user->getResult(0), accesses);
    if (touchesBuffers(user))
      accesses.push_back(user);
    return touchesBuffers(user) || isa<memref::DimOp>(user);
  });
}

/// A buffer in UB that a fixpipe fills, with its first and last use in its block.
struct Arrival {
  memref::AllocOp buffer;
  Operation *first;
  Operation *last;
};

SmallVector<Arrival> arrivalsIn(Block &block) {
  SmallVector<Arrival> arrivals;
  for (auto buffer : block.getOps<memref::AllocOp>()) {
    MemRefType type = buffer.getType();
    SmallVector<Operation *> accesses;
    if (hivm::spaceOf(type) != Space::UB || !type.hasStaticShape() ||
        !type.getLayout().isIdentity() || !collectAccesses(buffer, accesses) ||
        llvm::none_of(accesses, llvm::IsaPred<hivm::FixpipeOp>))
      continue;
    for (Operation *&access : accesses)
      access = block.findAncestorOpInBlock(*access);
    auto [first, last] = std::ranges::minmax(accesses, &Operation::isBeforeInBlock);
    arrivals.push_back({buffer, first, last});
  }
  llvm::stable_sort(arrivals, [](const Arrival &a, const Arrival &b) {
    return a.first->isBeforeInBlock(b.first);
  });
  return arrivals;
}

/// The slot that has been free the longest is the one that a fixpipe is least likely to wait for.
void pool(scf::ForOp loop) {
  SmallVector<SmallVector<Arrival>> slots;
  for (const Arrival &arrival : arrivalsIn(*loop.getBody())) {
    auto *oldest = llvm::min_element(slots, [](const auto &a, const auto &b) {
      return a.back().last->isBeforeInBlock(b.back().last);
    });
    if (oldest != slots.end() && oldest->back().last->isBeforeInBlock(arrival.first))
      oldest->push_back(arrival);
    else
      slots.push_back({arrival});
  }
  for (SmallVector<Arrival> &slot : slots) {
    int64_t bytes = 0;
    for (Arrival &arrival : slot)
      bytes = std::max(bytes, *bufferBytes(arrival.buffer));
    Builder b(slot.front().buffer.getLoc(), loop);
    Value shared = b.create<memref::AllocOp>(
        hivm::withSpace(MemRefType::get(bytes, b.getI8Type()), Space::UB));
    Value start = b.create<arith::ConstantIndexOp>(0);
    for (Arrival &arrival : slot)
      arrival.buffer.replaceAllUsesWith(
          b.create<memref::ViewOp>(arrival.buffer.getType(), shared, start, ValueRange())
              .getResult());
  }
  for (SmallVector<Arrival> &slot : slots)
    for (Arrival &arrival : slot)
      arrival.buffer.erase();
}

struct PoolTightlyCoupledBuffers : impl::PoolTightlyCoupledBuffersBase<PoolTightlyCoupledBuffers> {
  void runOnOperation() override {
    getOperation().walk([](scf::ForOp loop) {
      if (loop->hasAttr(unrolledAttrName))
        pool(loop);
    });
  }
};

} // namespace
} // namespace foothill
