#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HIVM/Dialect.h"
#include "compiler/Transforms/Memory/Packing.h"
#include "compiler/Transforms/Schedule/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace foothill {

#define GEN_PASS_DEF_PLANWORKSPACE
#include "compiler/Transforms/Schedule/Passes.h.inc"

namespace {

/// GM rows move fastest from addresses that are multiples of this.
constexpr int64_t alignment = 512;

struct Uses {
  Operation *first = nullptr, *last = nullptr;
};

/// The first and last ops of its own block that touch a buffer. Nothing if it escapes them.
std::optional<Uses> usesOf(memref::AllocOp alloc) {
  Uses uses;
  SmallVector<Value> views = {alloc};
  while (!views.empty())
    for (Operation *user : views.pop_back_val().getUsers()) {
      Operation *here = alloc->getBlock()->findAncestorOpInBlock(*user);
      bool isView = isa<ViewLikeOpInterface>(user);
      if (!here || user->hasTrait<OpTrait::IsTerminator>() || isa<memref::DeallocOp>(user) ||
          (!isView && llvm::any_of(user->getResultTypes(), llvm::IsaPred<BaseMemRefType>)))
        return std::nullopt;
      if (isView)
        views.push_back(user->getResult(0));
      if (!uses.first || here->isBeforeInBlock(uses.first))
        uses.first = here;
      if (!uses.last || uses.last->isBeforeInBlock(here))
        uses.last = here;
    }
  return uses.last ? std::optional(uses) : std::nullopt;
}

struct PlanWorkspace : impl::PlanWorkspaceBase<PlanWorkspace> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!hacc::isHost(function) || function.isExternal())
      return;
    DenseMap<Operation *, int> position;
    for (Operation &op : function.front())
      position.try_emplace(&op, position.size());

    memory::Problem problem;
    SmallVector<memref::AllocOp> shared;
    SmallVector<std::pair<memref::AllocOp, Operation *>> separate;
    function.walk([&](memref::AllocOp alloc) {
      std::optional<Uses> uses = usesOf(alloc);
      std::optional<DType> element = hivm::dtypeOf(alloc.getType());
      if (!uses || !element)
        return;
      if (!position.contains(alloc) || !alloc.getType().hasStaticShape() ||
          !alloc.getType().getLayout().isIdentity())
        return separate.push_back({alloc, uses->last});
      memory::Span live{position[uses->first], position[uses->last]};
      int64_t bytes = alloc.getType().getNumElements() * byteWidth(*element);
      problem.buffers.push_back(
          {.bytes = bytes, .alignment = alignment, .live = live, .loop = live, .nest = live});
      problem.capacity += llvm::alignTo(bytes, alignment) + alignment;
      shared.push_back(alloc);
    });
    for (auto [alloc, last] : separate)
      OpBuilder(last->getNextNode()).create<memref::DeallocOp>(alloc.getLoc(), alloc);
    if (shared.size() > 1)
      share(shared, problem);
  }

  void share(ArrayRef<memref::AllocOp> allocs, const memory::Problem &problem) {
    memory::Plan plan = memory::planMemory(problem);
    int64_t bytes = 0;
    for (auto [buffer, addresses] : llvm::zip(problem.buffers, plan.addresses))
      bytes = std::max(bytes, addresses.front() + buffer.bytes);
    auto builder = OpBuilder::atBlockBegin(&getOperation().front());
    Value workspace = builder.create<memref::AllocOp>(
        getOperation().getLoc(),
        hivm::withSpace(MemRefType::get(bytes, builder.getI8Type()), Space::GM));
    for (auto [index, addresses] : llvm::enumerate(plan.addresses)) {
      memref::AllocOp alloc = allocs[index];
      IRRewriter rewriter(alloc);
      Value offset = rewriter.create<arith::ConstantIndexOp>(alloc.getLoc(), addresses.front());
      rewriter.replaceOpWithNewOp<memref::ViewOp>(alloc, alloc.getType(), workspace, offset,
                                                  ValueRange());
    }
  }
};

} // namespace
} // namespace foothill
