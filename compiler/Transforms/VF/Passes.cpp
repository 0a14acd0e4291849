#include "compiler/Transforms/VF/Passes.h"

#include "compiler/Dialect/AVE/AVE.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/VectorCalls.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/VF/Dependences.h"
#include "compiler/Transforms/VF/Outline.h"
#include "compiler/Transforms/VF/Search.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassManager.h"

namespace foothill {
#define GEN_PASS_DEF_VFORDEROPS
#define GEN_PASS_DEF_VFCHOOSEVERSIONS
#define GEN_PASS_DEF_VFLOWER
#define GEN_PASS_DEF_VFMOVECODE
#define GEN_PASS_DEF_VFFUSELOOPS
#define GEN_PASS_DEF_VFSPLITLOOPS
#define GEN_PASS_DEF_VFSCHEDULE
#include "compiler/Transforms/VF/Passes.h.inc"
} // namespace foothill

using namespace mlir;
using namespace foothill::vfir;

namespace foothill {
namespace {

/// The runs of a kernel; without fusion, each op is one.
std::vector<SmallVector<Operation *>> groupsOf(Search &search, func::FuncOp kernel,
                                               BufferFlow &flow) {
  std::vector<SmallVector<Operation *>> groups;
  for (const SmallVector<Operation *> &run :
       findRuns(kernel, flow, *search.target, search.isCompact))
    if (search.options.fusion)
      groups.push_back(run);
    else
      for (Operation *op : run)
        groups.push_back({op});
  return groups;
}

void markVersions(Search &search, func::FuncOp kernel) {
  BufferFlow flow(kernel);
  for (const SmallVector<Operation *> &ops : groupsOf(search, kernel, flow)) {
    Run run = Run::read(ops, flow, *search.target);
    for (auto [op, version] : llvm::zip(run.ops, chooseVersions(search, run, true).first))
      op.setVersion(version);
  }
}

void lowerKernel(Search &search, func::FuncOp kernel, SymbolTable &symbols) {
  BufferFlow flow(kernel);
  if (search.explain)
    kernel.walk([&](Operation *op) {
      ViewReader views(flow);
      if (StringRef reason; !readTileOp(op, views, *search.target, &reason) && !reason.empty())
        explainAt(*search.explain, op->getLoc())
            << op->getName() << " stays a tile op, as " << reason << "\n";
    });
  for (auto [number, ops] : llvm::enumerate(groupsOf(search, kernel, flow))) {
    Run run = Run::read(ops, flow, *search.target);
    Frame frame = run.makeFrame();
    Code code;
    for (const TileOp &op : run.ops)
      lower(op, op.version(), frame, code);
    placeBarriers(frame, code);
    outline(frame, code, (kernel.getName() + "_vf_" + Twine(number)).str(), true, ops.back(),
            symbols);
    llvm::for_each(ops, std::mem_fn(&Operation::erase));
  }
}

/// Replaces each open function of a kernel by what a step makes of its code.
LogicalResult rework(func::FuncOp kernel, SymbolTable &symbols, bool staysOpen,
                     function_ref<Code(Frame &, Code)> step) {
  BufferFlow flow(kernel);
  SmallVector<func::CallOp> calls = opsIn<func::CallOp>(kernel);
  for (func::CallOp call : calls) {
    auto function = symbols.lookup<func::FuncOp>(call.getCallee());
    if (!function || !function->hasAttr(openAttrName))
      continue;
    FailureOr<Outlined> read = readOutlined(call, function, flow);
    if (failed(read))
      return failure();
    Code code = step(read->frame, read->code);
    SmallVector<ViewPair> inPlace;
    if (staysOpen)
      placeBarriers(read->frame, code);
    else
      inPlace = findInPlace(read->frame, read->code, code);
    symbols.erase(function);
    outline(read->frame, code, call.getCallee(), staysOpen, call, symbols, inPlace);
    call.erase();
  }
  return success();
}

/// A function that is reworked for one call could be wrong for another.
LogicalResult requireOneCallEach(ModuleOp module, SymbolTable &symbols) {
  DenseSet<Operation *> called;
  WalkResult result = module.walk([&](func::CallOp call) -> WalkResult {
    Operation *callee = symbols.lookup(call.getCallee());
    if (callee && callee->hasAttr(openAttrName) && !called.insert(callee).second)
      return call.emitOpError("is the second call of a function that is marked ") << openAttrName;
    return success();
  });
  return failure(result.wasInterrupted());
}

template <typename Base>
struct KernelPass : Base {
  using Base::Base;

  virtual LogicalResult runOnKernel(func::FuncOp kernel, SymbolTable &symbols) = 0;

  void runOnOperation() override {
    ModuleOp module = this->getOperation();
    const Target *target = findTarget(module);
    if (!target)
      return this->signalPassFailure();
    if (!target->registerBased)
      return;
    if (this->unroll > VfOptions::mostUnroll || !(this->errorBound >= 0)) {
      emitError(module.getLoc(), "unroll must be at most ")
          << VfOptions::mostUnroll << ", and error-bound at least 0";
      return this->signalPassFailure();
    }
    search = shared
                 ? shared
                 : std::make_shared<Search>(VfOptions{this->fusion, this->unroll, this->errorBound},
                                            true, false, this->explain ? &llvm::errs() : nullptr);
    search->target = target;
    SymbolTable symbols(module);
    if (failed(requireOneCallEach(module, symbols)))
      return this->signalPassFailure();
    SmallVector<func::FuncOp> kernels;
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      if (runsOnDevice(function) && !hivm::isVectorFunction(function))
        kernels.push_back(function);
    for (func::FuncOp kernel : kernels) {
      if (failed(runOnKernel(kernel, symbols)))
        return this->signalPassFailure();
      dropUnusedBuffers(kernel);
    }
  }

  std::shared_ptr<Search> shared; ///< In a pipeline; it then overrides the options.
  std::shared_ptr<Search> search;
};

struct VfOrderOps : KernelPass<impl::VfOrderOpsBase<VfOrderOps>> {
  using KernelPass::KernelPass;
  LogicalResult runOnKernel(func::FuncOp kernel, SymbolTable &) override {
    orderOps(*search, kernel);
    return success();
  }
};

struct VfChooseVersions : KernelPass<impl::VfChooseVersionsBase<VfChooseVersions>> {
  using KernelPass::KernelPass;
  LogicalResult runOnKernel(func::FuncOp kernel, SymbolTable &) override {
    markVersions(*search, kernel);
    return success();
  }
};

struct VfLower : KernelPass<impl::VfLowerBase<VfLower>> {
  using KernelPass::KernelPass;
  LogicalResult runOnKernel(func::FuncOp kernel, SymbolTable &symbols) override {
    lowerKernel(*search, kernel, symbols);
    return success();
  }
};

struct VfMoveCode : KernelPass<impl::VfMoveCodeBase<VfMoveCode>> {
  using KernelPass::KernelPass;
  LogicalResult runOnKernel(func::FuncOp kernel, SymbolTable &symbols) override {
    return rework(kernel, symbols, true, [](Frame &frame, Code code) {
      moveCode(frame, code);
      return code;
    });
  }
};

struct VfFuseLoops : KernelPass<impl::VfFuseLoopsBase<VfFuseLoops>> {
  using KernelPass::KernelPass;
  LogicalResult runOnKernel(func::FuncOp kernel, SymbolTable &symbols) override {
    return rework(kernel, symbols, true,
                  [&](Frame &frame, const Code &code) { return fuse(*search, frame, code, true); });
  }
};

struct VfSplitLoops : KernelPass<impl::VfSplitLoopsBase<VfSplitLoops>> {
  using KernelPass::KernelPass;
  LogicalResult runOnKernel(func::FuncOp kernel, SymbolTable &symbols) override {
    return rework(kernel, symbols, true,
                  [&](Frame &frame, Code code) { return split(*search, frame, std::move(code)); });
  }
};

struct VfSchedule : KernelPass<impl::VfScheduleBase<VfSchedule>> {
  using KernelPass::KernelPass;
  LogicalResult runOnKernel(func::FuncOp kernel, SymbolTable &symbols) override {
    return rework(kernel, symbols, false,
                  [&](Frame &frame, Code code) { return finish(*search, frame, std::move(code)); });
  }
};

} // namespace

void buildVfPipeline(OpPassManager &passes, const VfOptions &options, VfEffort effort,
                     raw_ostream *explain) {
  auto search = std::make_shared<Search>(options, effort != VfEffort::Guess,
                                         effort == VfEffort::Compact, explain);
  auto add = [&](auto pass) {
    pass->shared = search;
    passes.addPass(std::move(pass));
  };
  if (options.fusion && effort != VfEffort::Compact)
    add(std::make_unique<VfOrderOps>());
  add(std::make_unique<VfChooseVersions>());
  add(std::make_unique<VfLower>());
  if (options.fusion) {
    add(std::make_unique<VfMoveCode>());
    add(std::make_unique<VfFuseLoops>());
  }
  if (options.fusion && effort == VfEffort::Full)
    add(std::make_unique<VfSplitLoops>());
  add(std::make_unique<VfSchedule>());
}

} // namespace foothill
