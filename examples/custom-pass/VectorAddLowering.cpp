// A lowering pass that is built outside Foothill. docs/custom-passes.md walks through it.
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/HIVM.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;
using foothill::Pipe;
using foothill::Space;

namespace {

struct LowerVectorAdd : PassWrapper<LowerVectorAdd, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerVectorAdd)

  LowerVectorAdd() = default;
  LowerVectorAdd(const LowerVectorAdd &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "lower-vector-add"; }
  StringRef getDescription() const override { return "Does hfusion.add on buffers in UB"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<hivm::HIVMDialect, memref::MemRefDialect>();
  }

  Option<bool> forgetsFlag{*this, "forget-flag",
                           llvm::cl::desc("A mistake: store without waiting")};
  Option<bool> subtracts{*this, "subtract", llvm::cl::desc("Another: use the wrong instruction")};

  void runOnOperation() override {
    SmallVector<hfusion::AddOp> sums;
    getOperation()->walk([&](hfusion::AddOp add) { sums.push_back(add); });
    for (hfusion::AddOp add : sums)
      if (failed(lower(add)))
        return signalPassFailure();
  }

  LogicalResult lower(hfusion::AddOp add) {
    auto left = add.getLhs().getDefiningOp<hfusion::LoadOp>();
    auto right = add.getRhs().getDefiningOp<hfusion::LoadOp>();
    auto store = add->hasOneUse() ? dyn_cast<hfusion::StoreOp>(*add->user_begin()) : nullptr;
    RankedTensorType type = add.getType();
    if (!left || !right || !left->hasOneUse() || !right->hasOneUse() || !store ||
        !type.hasStaticShape())
      return add.emitError("expected a sum of static shape that is loaded and stored");

    OpBuilder builder(add);
    Location place = add.getLoc();
    MemRefType inUB =
        hivm::withSpace(MemRefType::get(type.getShape(), type.getElementType()), Space::UB);
    auto allocate = [&]() -> Value { return builder.create<memref::AllocOp>(place, inUB); };
    auto order = [&](Pipe first, Pipe second) {
      builder.create<hivm::SetFlagOp>(place, first, second, builder.getI64IntegerAttr(0));
      builder.create<hivm::WaitFlagOp>(place, first, second, builder.getI64IntegerAttr(0));
    };

    SmallVector<Value> terms;
    for (hfusion::LoadOp load : {left, right}) {
      builder.setInsertionPoint(load);
      terms.push_back(allocate());
      builder.create<hivm::LoadOp>(load.getLoc(), load.getInputs()[0], terms.back());
    }

    builder.setInsertionPoint(store);
    Value sum = allocate();
    order(Pipe::MTE2, Pipe::V);
    if (subtracts)
      builder.create<hivm::VSubOp>(place, terms, sum);
    else
      builder.create<hivm::VAddOp>(place, terms, sum);
    if (!forgetsFlag)
      order(Pipe::V, Pipe::MTE3);
    builder.create<hivm::StoreOp>(store.getLoc(), sum, store.getOutputs()[0]);
    builder.create<hivm::PipeBarrierOp>(place, Pipe::All);

    store.erase();
    add.erase();
    for (hfusion::LoadOp load : {left, right}) {
      Operation *empty = load.getOutputs()[0].getDefiningOp();
      load.erase();
      if (empty && isOpTriviallyDead(empty))
        empty->erase();
    }
    return success();
  }
};

} // namespace

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "VectorAddLowering", "1",
          [] { PassRegistration<LowerVectorAdd>(); }};
}
