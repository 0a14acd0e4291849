#include "compiler/Conversion/HFusionToHIVM/Conversions.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/Instructions.h"
#include "compiler/Transforms/Layout/Passes.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_INLINEOTFBROADCAST
#include "compiler/Transforms/Layout/Passes.h.inc"

namespace {

bool canReadSource(OpOperand &use, hivm::VBrcOp broadcast) {
  auto user = dyn_cast<hivm::ElementwiseOpInterface>(use.getOwner());
  std::optional<hivm::InstructionKind> kind = hivm::instructionOf(use.getOwner());
  if (!user || !kind || use.getOperandNumber() >= user.getSrc().size() ||
      !user.getTranspose().empty())
    return false;
  if (isa<ShapedType>(broadcast.getSrc().getType()))
    return isa<TensorType>(broadcast.getSrc().getType()) && broadcastsOnTheFly(kind->function);
  return takesScalar(kind->function, use.getOperandNumber()) &&
         llvm::count_if(user.getSrc().getTypes(), llvm::IsaPred<ShapedType>) > 1;
}

struct InlineOtfBroadcast : impl::InlineOtfBroadcastBase<InlineOtfBroadcast> {
  void runOnOperation() override {
    getOperation()->walk([](hivm::VBrcOp broadcast) {
      if (broadcast->getNumResults() == 0)
        return;
      for (OpOperand &use : llvm::make_early_inc_range(broadcast->getResult(0).getUses())) {
        if (!canReadSource(use, broadcast))
          continue;
        auto user = cast<hivm::ElementwiseOpInterface>(use.getOwner());
        SetVector<int64_t> axes(user.getBroadcast().begin(), user.getBroadcast().end());
        axes.set_union(broadcast.getBroadcastDims());
        SmallVector<int64_t> sorted(axes.getArrayRef());
        llvm::sort(sorted);
        user->setAttr("broadcast", DenseI64ArrayAttr::get(user->getContext(), sorted));
        use.set(broadcast.getSrc());
      }
      if (broadcast->use_empty())
        broadcast.erase();
    });
  }
};

} // namespace
} // namespace foothill
