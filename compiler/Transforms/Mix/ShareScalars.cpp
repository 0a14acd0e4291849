#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/MemRefExt/MemRefExt.h"
#include "compiler/Support/Cores.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/Mix/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_SHARESCALARS
#include "compiler/Transforms/Mix/Passes.h.inc"

namespace {

/// Whether a value may decide what the cube core does, or on what.
bool steersCube(Value scalar) {
  llvm::SetVector<Value> reached;
  reached.insert(scalar);
  for (size_t next = 0; next < reached.size(); ++next) {
    for (OpOperand &use : reached[next].getUses()) {
      Operation *user = use.getOwner();
      if (coreOf(user) == CoreKind::Vector)
        continue;
      if (auto variable = dyn_cast<memref::StoreOp>(user))
        reached.insert(variable.getMemRef());
      if (isa<scf::YieldOp>(user) && isa<scf::ForOp, scf::IfOp>(user->getParentOp())) {
        reached.insert(user->getParentOp()->getResult(use.getOperandNumber()));
        if (auto loop = dyn_cast<scf::ForOp>(user->getParentOp()))
          reached.insert(loop.getRegionIterArg(use.getOperandNumber()));
        continue;
      }
      if (isa<scf::YieldOp, scf::ConditionOp>(user))
        user = user->getParentOp();
      if (contains(user, [](Operation *op) { return coreOf(op) == CoreKind::Cube; }))
        return true;
      reached.insert(user->result_begin(), user->result_end());
    }
  }
  return false;
}

struct ShareScalars : impl::ShareScalarsBase<ShareScalars> {
  void runOnOperation() override {
    SmallVector<memref::LoadOp> wanted;
    getOperation().walk([&](memref::LoadOp load) {
      if (coreOf(load) == CoreKind::Vector && steersCube(load))
        wanted.push_back(load);
    });
    for (memref::LoadOp load : wanted) {
      ImplicitLocOpBuilder b(load.getLoc(), load->getNextNode());
      auto type = hivm::withSpace(MemRefType::get({}, load.getType()), Space::GM);
      Value mailbox =
          b.create<memref_ext::AllocWorkspaceOp>(type, Value(), ValueRange(), ValueRange());
      auto post = b.create<memref::StoreOp>(load, mailbox);
      load.getResult().replaceAllUsesExcept(b.create<memref::LoadOp>(mailbox), post);
    }
  }
};

} // namespace
} // namespace foothill
