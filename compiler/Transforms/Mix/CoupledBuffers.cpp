// Names for the buffers that the halves of a mixed kernel share, for a kernel that is split before
// its memory is planned.
#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/MemRefExt/MemRefExt.h"
#include "compiler/Support/Cores.h"
#include "compiler/Transforms/Memory/Coupled.h"
#include "compiler/Transforms/Mix/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_HOISTTIGHTLYCOUPLEDALLOC
#define GEN_PASS_DEF_MARKTIGHTLYCOUPLEDBUFFER
#include "compiler/Transforms/Mix/Passes.h.inc"

namespace {
using CoupledAttr = hivm::HIVMTightlyCoupledBufferAttr;

struct MarkTightlyCoupledBuffer : impl::MarkTightlyCoupledBufferBase<MarkTightlyCoupledBuffer> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!hasDirectPaths(targetOf(function)) || function->hasAttr(hivm::TPartOfMixAttr::name))
      return;
    DenseSet<int32_t> taken;
    SmallVector<memref::AllocOp> unnamed;
    function.walk([&](memref::AllocOp buffer) {
      Space space = hivm::spaceOf(buffer.getType());
      if (std::optional<int32_t> id = memory::couplingOf(buffer))
        taken.insert(*id);
      else if (space == Space::UB || space == Space::L1)
        unnamed.push_back(buffer);
    });
    int32_t id = 0;
    for (memref::AllocOp buffer : unnamed) {
      while (!taken.insert(id).second)
        ++id;
      OpBuilder builder(buffer->getNextNode());
      auto mark = builder.create<annotation::MarkOp>(buffer.getLoc(), buffer);
      mark->setAttr("effects", builder.getStrArrayAttr({"write", "read"}));
      mark->setAttr(CoupledAttr::name, CoupledAttr::get(&getContext(), id));
    }
  }
};

/// Collects the operands by which a value, or a view of it, leaves a region.
void findExits(Value value, SmallVectorImpl<OpOperand *> &exits) {
  for (OpOperand &use : value.getUses()) {
    Operation *user = use.getOwner();
    if (isa<scf::YieldOp, scf::ConditionOp>(user))
      exits.push_back(&use);
    else if (use.getOperandNumber() == 0 &&
             isa<ViewLikeOpInterface, bufferization::ToTensorOp, tensor::ExtractSliceOp,
                 tensor::ExpandShapeOp, tensor::CollapseShapeOp, tensor::CastOp>(user))
      findExits(user->getResult(0), exits);
  }
}

bool isUsedFrom(Value value, Operation *start) {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    Operation *sibling = start->getBlock()->findAncestorOpInBlock(*user);
    bool mayAlias = llvm::any_of(user->getResultTypes(), llvm::IsaPred<ShapedType>);
    return !sibling || !sibling->isBeforeInBlock(start) ||
           (mayAlias && llvm::any_of(user->getResults(),
                                     [&](Value result) { return isUsedFrom(result, start); }));
  });
}

/// The outermost op whose result the buffer becomes. A loop counts only if no iteration looks at
/// the last one's buffer after it has begun its own, as the two are about to be the same.
Operation *outermostExit(Value value, Operation *birth) {
  SmallVector<OpOperand *> exits;
  findExits(value, exits);
  Operation *outermost = nullptr;
  for (OpOperand *exit : exits) {
    Operation *owner = exit->getOwner()->getParentOp();
    if (owner != birth->getParentOp())
      continue;
    unsigned position = exit->getOperandNumber();
    Value carried;
    if (auto loop = dyn_cast<scf::WhileOp>(owner)) {
      if (!isa<scf::YieldOp>(exit->getOwner()))
        return nullptr;
      // The next iteration gets it through the condition, if at all.
      BlockArgument argument = loop.getBeforeArguments()[position];
      if (!argument.hasOneUse() || !isa<scf::ConditionOp>(*argument.user_begin()))
        return nullptr;
      position = argument.use_begin()->getOperandNumber() - 1;
      carried = loop.getAfterArguments()[position];
    } else if (auto counted = dyn_cast<scf::ForOp>(owner)) {
      carried = counted.getRegionIterArg(position);
    }
    if (carried && isUsedFrom(carried, birth))
      return nullptr;
    Operation *further = outermostExit(owner->getResult(position), owner);
    Operation *reached = further ? further : owner;
    if (!outermost || reached->isAncestor(outermost))
      outermost = reached;
  }
  return outermost;
}

struct HoistTightlyCoupledAlloc : impl::HoistTightlyCoupledAllocBase<HoistTightlyCoupledAlloc> {
  void runOnOperation() override {
    if (!hasDirectPaths(targetOf(getOperation())))
      return;
    SmallVector<memref::AllocOp> buffers;
    getOperation().walk([&](memref::AllocOp buffer) {
      if (memory::couplingOf(buffer) && buffer->getNumOperands() == 0)
        buffers.push_back(buffer);
    });
    for (memref::AllocOp buffer : buffers) {
      Operation *exit = outermostExit(buffer, buffer);
      if (!exit)
        continue;
      buffer->moveBefore(exit);
      for (Operation *user : llvm::to_vector(buffer->getUsers()))
        if (isa<annotation::MarkOp>(user) && user->getNumOperands() == 1)
          user->moveAfter(buffer);
    }
  }
};

} // namespace
} // namespace foothill
