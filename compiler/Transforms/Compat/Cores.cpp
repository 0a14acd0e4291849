// Which core does what, and what passes between them.
#include "compiler/Support/Cores.h"
#include "compiler/Transforms/Compat/Support.h"
#include "compiler/Transforms/Mix/Unplaced.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_MARKREALCORETYPE
#define GEN_PASS_DEF_SPLITMIXEDIFS
#define GEN_PASS_DEF_INSERTWORKSPACE
#define GEN_PASS_DEF_INSERTNZ2NDFORDEBUG
#include "compiler/Transforms/Compat/Passes.h.inc"

namespace {
using namespace compat;
using compat::Builder;

enum Cores : uint8_t { Neither = 0, OnCube = 1, OnVector = 2, OnBoth = 3 };

unsigned coresIn(Operation *scope) {
  unsigned cores = Neither;
  scope->walk([&](Operation *op) {
    if (std::optional<CoreKind> core = coreOfWork(op))
      cores |= *core == CoreKind::Cube ? OnCube : OnVector;
  });
  return cores;
}

/// The cores whose work takes an op's results as addresses, extents, operands or conditions.
unsigned coresSteeredBy(Operation *source) {
  unsigned cores = Neither;
  SetVector<Operation *> steered(source->user_begin(), source->user_end());
  for (size_t index = 0; index < steered.size(); ++index) {
    Operation *op = steered[index];
    cores |= coresIn(op);
    if (op->hasTrait<OpTrait::IsTerminator>() && !isa<func::ReturnOp>(op))
      steered.insert(op->getParentOp());
    if (!coreOfWork(op))
      steered.insert(op->user_begin(), op->user_end());
  }
  return cores;
}

struct MarkRealCoreType : impl::MarkRealCoreTypeBase<MarkRealCoreType> {
  using Base::Base;

  void runOnOperation() override {
    using enum hivm::TCoreType;
    StringRef name = hivm::TCoreTypeAttr::name;
    if (removes)
      return getOperation().walk([&](Operation *op) { op->removeDiscardableAttr(name); });
    if (hacc::isHost(getOperation()))
      return;
    unsigned fallback = coresIn(getOperation()) == OnCube ? OnCube : OnVector;
    getOperation().walk([&](Operation *op) {
      if (!isa<memref::LoadOp, memref::StoreOp, affine::AffineLoadOp, affine::AffineStoreOp,
               tensor::ExtractOp, tensor::InsertOp>(op))
        return;
      op->removeDiscardableAttr(name);
      unsigned cores = coresIn(op) ? coresIn(op) : coresSteeredBy(op);
      constexpr hivm::TCoreType types[] = {CUBE, VECTOR, CUBE_AND_VECTOR};
      op->setAttr(name,
                  hivm::TCoreTypeAttr::get(&getContext(), types[(cores ? cores : fallback) - 1]));
    });
  }
};

/// Neighbouring ops of one arm that need the same cores.
struct Run {
  unsigned cores;
  bool isElse;
  SmallVector<Operation *> ops;

  SmallVector<Value> neededLater() const {
    SmallVector<Value> values;
    for (Operation *op : ops)
      for (Value result : op->getResults())
        if (llvm::any_of(result.getUsers(), [&](Operation *user) { return !holds(user); }))
          values.push_back(result);
    return values;
  }

  bool holds(Operation *op) const {
    return llvm::any_of(ops, [&](Operation *own) { return own->isAncestor(op); });
  }
};

/// Moves in front of a branch what is harmless there, so that any of its parts can use it.
void hoistViewsAndBuffers(scf::IfOp branch) {
  for (Region &arm : branch->getRegions())
    for (Operation &op : llvm::make_early_inc_range(arm.getOps())) {
      bool isHarmless = isPure(&op) || hasSingleEffect<MemoryEffects::Allocate>(&op);
      if (isHarmless && op.getNumRegions() == 0 && !op.hasTrait<OpTrait::IsTerminator>() &&
          !coreOfWork(&op) && !isa<bufferization::ToTensorOp>(op) &&
          llvm::none_of(op.getOperands(),
                        [&](Value value) { return value.getParentRegion() == &arm; }))
        op.moveBefore(branch);
    }
}

SmallVector<Run> runsOf(scf::IfOp branch) {
  SmallVector<Run> runs;
  for (Region &arm : branch->getRegions()) {
    bool isElse = arm.getRegionNumber() == 1;
    for (Operation &op : arm.getOps()) {
      if (isa<scf::YieldOp>(op))
        continue;
      unsigned cores = coresIn(&op);
      if (runs.empty() || runs.back().isElse != isElse ||
          (cores != Neither && runs.back().cores != Neither && cores != runs.back().cores))
        runs.push_back({Neither, isElse});
      runs.back().cores |= cores;
      runs.back().ops.push_back(&op);
    }
  }
  return runs;
}

bool hasStandIn(Value value) {
  return isa<RankedTensorType>(value.getType()) || value.getType().isIntOrIndexOrFloat();
}

/// What the arm that does not run gives instead. Only ops that do not run either will use it.
Value standIn(Builder &b, Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return b.create<arith::ConstantOp>(b.getZeroAttr(type));
  SmallVector<Value> sizes;
  for (int64_t count = tensor.getNumDynamicDims(); count > 0; --count)
    sizes.push_back(b.create<arith::ConstantIndexOp>(0));
  return b.create<tensor::EmptyOp>(tensor, sizes);
}

void outline(const Run &run, scf::IfOp branch) {
  SmallVector<Value> results = run.neededLater();
  Builder b(branch.getLoc(), branch);
  auto part = b.create<scf::IfOp>(ValueRange(results).getTypes(), branch.getCondition(),
                                  /*addThenBlock=*/true, run.isElse || !results.empty());
  if (run.cores == OnCube || run.cores == OnVector)
    part->setAttr(run.cores == OnCube ? "hivm.cube_only" : "hivm.vec_only", b.getUnitAttr());
  for (auto [value, result] : llvm::zip(results, part.getResults()))
    value.replaceUsesWithIf(result, [&](OpOperand &use) { return !run.holds(use.getOwner()); });
  Block &busy = part->getRegion(run.isElse).front();
  for (Operation *op : run.ops)
    op->moveBefore(&busy, busy.end());
  b.setInsertionPointToEnd(&busy);
  b.create<scf::YieldOp>(results);
  for (Block &idle : part->getRegion(!run.isElse)) {
    b.setInsertionPointToEnd(&idle);
    b.create<scf::YieldOp>(
        llvm::map_to_vector(part.getResultTypes(), [&](Type type) { return standIn(b, type); }));
  }
}

void splitBranch(scf::IfOp branch) {
  if (coresIn(branch) != OnBoth || runsOf(branch).size() < 2)
    return;
  hoistViewsAndBuffers(branch);
  SmallVector<Run> runs = runsOf(branch);
  if (!llvm::all_of(runs,
                    [](const Run &run) { return llvm::all_of(run.neededLater(), hasStandIn); }))
    return;
  for (const Run &run : runs)
    outline(run, branch);
  // What is left of it only chooses between results.
  if (branch.getNumResults() == 0)
    branch.erase();
}

struct SplitMixedIfs : impl::SplitMixedIfsBase<SplitMixedIfs> {
  void runOnOperation() override { llvm::for_each(opsIn<scf::IfOp>(getOperation()), splitBranch); }
};

Value newWorkspace(Builder &b, ArrayRef<int64_t> shape, Value model) {
  auto type = MemRefType::get(shape, getElementTypeOrSelf(model));
  if (hivm::hasSpace(model.getType()))
    type = hivm::withSpace(type, Space::GM);
  Value buffer = b.create<memref_ext::AllocWorkspaceOp>(type, Value(), ValueRange(), ValueRange());
  if (isa<MemRefType>(model.getType()))
    return buffer;
  return b.create<bufferization::ToTensorOp>(buffer, /*restrict=*/true, /*writable=*/true);
}

/// Whether a tensor reaches a load, through slices, reshapes and control flow.
bool isLoadedAgain(Value stored) {
  SetVector<Value> passed;
  passed.insert(stored);
  for (size_t index = 0; index < passed.size(); ++index)
    for (OpOperand &use : passed[index].getUses()) {
      Operation *user = use.getOwner();
      if (isa<hivm::LoadOp, hivm::ND2NZOp>(user) && use.getOperandNumber() == 0)
        return true;
      if (isa<scf::YieldOp>(user) && use.getOperandNumber() < user->getParentOp()->getNumResults())
        passed.insert(user->getParentOp()->getResult(use.getOperandNumber()));
      else if (isa_and_present<tensor::TensorDialect>(user->getDialect()))
        passed.insert(user->result_begin(), user->result_end());
    }
  return false;
}

struct InsertWorkspace : impl::InsertWorkspaceBase<InsertWorkspace> {
  void runOnOperation() override {
    for (Operation *op : opsIn<DestinationStyleOpInterface>(getOperation())) {
      if (!isa<hivm::StoreOp, hivm::FixpipeOp>(op))
        continue;
      auto empty = op->getOperand(1).getDefiningOp<tensor::EmptyOp>();
      if (!empty || !empty.getType().hasStaticShape() || !isLoadedAgain(op->getResult(0)))
        continue;
      Builder b(op->getLoc(), op);
      op->setOperand(1, newWorkspace(b, empty.getType().getShape(), empty));
      if (empty->use_empty())
        empty.erase();
    }
  }
};

bool isInL1(hivm::DebugOp print) {
  Value value = print.getArg();
  return hivm::spaceOf(value.getType()) == Space::L1 ||
         (print.getMemscopeAttr() &&
          print.getMemscopeAttr().getAddressSpace() == hivm::AddressSpace::L1);
}

struct InsertNZ2NDForDebug : impl::InsertNZ2NDForDebugBase<InsertNZ2NDForDebug> {
  void runOnOperation() override {
    for (auto print : opsIn<hivm::DebugOp>(getOperation())) {
      auto type = dyn_cast<ShapedType>(print.getArg().getType());
      if (!type || !isInL1(print))
        continue;
      if (!type.hasStaticShape()) {
        print.emitError("cannot print a buffer in L1 whose shape is dynamic");
        return signalPassFailure();
      }
      SmallVector<int64_t> shape(type.getShape());
      if (shape.size() == 4)
        shape = {shape[1] * shape[2], shape[0] * shape[3]};
      Builder b(print.getLoc(), print);
      print.getArgMutable().assign(writtenBy(
          b.create<hivm::NZ2NDOp>(print.getArg(), newWorkspace(b, shape, print.getArg()))));
      print.setMemscopeAttr(hivm::spaceAttr(&getContext(), Space::GM));
    }
  }
};

} // namespace
} // namespace foothill
