// Choosing between vector ops and scalar code, by the pipeline's own legalisation.
#include "compiler/Conversion/Generalize/Passes.h"
#include "compiler/Conversion/HFusionToHIVM/Conversions.h"
#include "compiler/Conversion/HFusionToHIVM/Passes.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/Instructions.h"
#include "compiler/Support/Cores.h"
#include "compiler/Transforms/Bufferize/Passes.h"
#include "compiler/Transforms/Compat/Support.h"
#include "compiler/Transforms/Entry/Passes.h"
#include "compiler/Transforms/Legalize/Passes.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_CONVERTTOHIVM
#define GEN_PASS_DEF_HFUSIONTOHIVM
#define GEN_PASS_DEF_DECOMPOSEOP
#define GEN_PASS_DEF_LOWERHIVMTOLOOPS
#define GEN_PASS_DEF_OPTSINGLEPOINT
#include "compiler/Transforms/Compat/Passes.h.inc"

namespace {
using namespace compat;
using compat::Builder;

ScopedDiagnosticHandler silence(Operation *op) {
  return {op->getContext(), [](Diagnostic &) { return success(); }};
}

void convertGenericsOnTensors(Operation *root) {
  for (auto generic : opsIn<linalg::GenericOp>(root))
    if (generic.hasPureTensorSemantics())
      convertGeneric(generic, targetOf(root));
}

/// A copy of one op in a function of its own. There, memrefs that name no memory are in UB.
class Sandbox {
public:
  explicit Sandbox(Operation *op) : op(op), module(ModuleOp::create(op->getLoc())) {
    for (auto outer = op->getParentOfType<ModuleOp>(); outer;
         outer = outer->getParentOfType<ModuleOp>())
      for (NamedAttribute attribute : outer->getDiscardableAttrs())
        if (!module.get()->hasAttr(attribute.getName()))
          module.get()->setAttr(attribute.getName(), attribute.getValue());
    auto b = Builder::atBlockBegin(op->getLoc(), module->getBody());
    function = b.create<func::FuncOp>("sandbox", b.getFunctionType({}, op->getResultTypes()));
    b.setInsertionPointToStart(function.addEntryBlock());
    SetVector<Value> used(op->operand_begin(), op->operand_end());
    getUsedValuesDefinedAbove(op->getRegions(), used);
    IRMapping mapping;
    for (Value value : used) {
      if (Operation *maker = value.getDefiningOp(); isa_and_present<arith::ConstantOp>(maker)) {
        b.clone(*maker, mapping);
        continue;
      }
      Type type = value.getType();
      if (auto memref = dyn_cast<MemRefType>(type); memref && !memref.getMemorySpace())
        type = hivm::withSpace(memref, Space::UB);
      (type == value.getType() ? namesMemory : omitsMemory) |= isa<MemRefType>(type);
      function.insertArgument(inputs.size(), type, {}, value.getLoc());
      mapping.map(value, function.getArguments().back());
      inputs.push_back(value);
    }
    b.create<func::ReturnOp>(b.clone(*op, mapping)->getResults());
  }

  /// Whether that gave other ops, none of them of linalg.
  bool lower() {
    ScopedDiagnosticHandler quiet = silence(op);
    OperationFingerPrint before(function);
    PassManager passes(op->getContext());
    passes.addPass(createGeneralize({.onlyMissingHivm = true}));
    passes.addPass(createLegalize({.remarks = false}));
    passes.addPass(createConvertHFusionToHIVM());
    if ((namesMemory && omitsMemory) || failed(passes.run(*module)))
      return false;
    convertGenericsOnTensors(function);
    return before != OperationFingerPrint(function) &&
           !contains(function, llvm::IsaPred<linalg::LinalgOp>);
  }

  void replaceOriginal() {
    if (omitsMemory) {
      AttrTypeReplacer replacer;
      replacer.addReplacement(
          [](MemRefType type) -> Type { return MemRefType::Builder(type).setMemorySpace({}); });
      replacer.recursivelyReplaceElementsIn(function, false, false, /*replaceTypes=*/true);
    }
    std::optional<int64_t> room;
    for (Value input : inputs)
      if (isa<ShapedType>(input.getType()))
        room = std::max(room, markedElements(stripViews(input)));
    if (room)
      for (auto temporary : opsIn<memref::AllocOp>(function))
        if (!temporary.getType().hasStaticShape())
          markElements(temporary, *room);
    Operation *exit = function.front().getTerminator();
    IRRewriter(op).inlineBlockBefore(&function.front(), op, inputs);
    replace(op, exit->getOperands());
    exit->erase();
  }

private:
  Operation *op;
  OwningOpRef<ModuleOp> module;
  func::FuncOp function;
  SmallVector<Value> inputs;
  bool namesMemory = false, omitsMemory = false;
};

void lowerToVectorOps(Operation *op) {
  if (Sandbox sandbox(op); sandbox.lower())
    sandbox.replaceOriginal();
}

template <typename Mmad>
void convertProduct(linalg::LinalgOp op) {
  Value left = op->getOperand(0), right = op->getOperand(1), sum = op->getOperand(2);
  std::optional<DType> factor = hivm::dtypeOf(left.getType());
  if (!factor || !op.hasPureTensorSemantics() ||
      getElementTypeOrSelf(left) != getElementTypeOrSelf(right) ||
      targetOf(op).cubeAccumulator(*factor) != hivm::dtypeOf(sum.getType()))
    return;
  if (auto cast = op->getAttrOfType<linalg::TypeFnAttr>("cast");
      cast && cast.getValue() != linalg::TypeFn::cast_signed)
    return;
  Builder b(op.getLoc(), op);
  auto extent = [&](Value matrix, int64_t fromEnd) {
    return arrays::asIndex(b, sizeOf(b, matrix, arrays::rankOf(matrix) - fromEnd));
  };
  Value clears = b.create<arith::ConstantIntOp>(arrays::isUndefined(sum), 1);
  Value m = extent(left, 2), k = extent(left, 1), n = extent(right, 1);
  replace(op, b.create<Mmad>(left, right, clears, m, k, n, sum)->getResults());
}

template <typename Base>
struct ToHIVMPass : Base {
  void runOnOperation() override {
    if (failed(convert(this->getOperation())))
      this->signalPassFailure();
  }

  LogicalResult convert(ModuleOp module) {
    bool loadsIntoTensors = contains(module, [](Operation *op) {
      return isa<hfusion::LoadOp>(op) && op->getNumResults() != 0 &&
             isa<MemRefType>(op->getOperand(0).getType());
    });
    for (auto function : opsIn<func::FuncOp>(module))
      if (!hacc::isHost(function) && !function->hasAttr(hivm::VectorFunctionAttr::name) &&
          failed(convert(function)))
        return failure();
    OpPassManager placing(ModuleOp::getOperationName());
    placing.addPass(createBufferize());
    placing.addNestedPass<func::FuncOp>(createInferMemScope());
    placing.addNestedPass<func::FuncOp>(createConvertToHIVMOp());
    return loadsIntoTensors ? this->runPipeline(placing, module) : success();
  }

  LogicalResult convert(func::FuncOp function) {
    function.walk([](linalg::MatmulOp op) { convertProduct<hivm::MmadL1Op>(op); });
    function.walk([](linalg::BatchMatmulOp op) { convertProduct<hivm::BatchMmadL1Op>(op); });
    OpPassManager passes(func::FuncOp::getOperationName());
    passes.addPass(createGeneralize({.onlyMissingHivm = true}));
    passes.addPass(createLegalize({.remarks = false}));
    passes.addPass(createConvertHFusionToHIVM());
    passes.addPass(createConvertTransfers());
    passes.addPass(createLegalize({.remarks = false}));
    if (failed(this->runPipeline(passes, function)))
      return failure();
    convertGenericsOnTensors(function);
    for (auto generic : opsIn<linalg::GenericOp>(function))
      if (generic.hasPureBufferSemantics())
        lowerToVectorOps(generic);
    return success();
  }
};

struct ConvertToHIVM : ToHIVMPass<impl::ConvertToHIVMBase<ConvertToHIVM>> {};
struct HFusionToHIVM : ToHIVMPass<impl::HFusionToHIVMBase<HFusionToHIVM>> {};

/// From 2^63 on, the value is converted less that, and the top bit put back.
void expandToUnsigned(arith::FPToUIOp op) {
  if (!op.getIn().getType().isF32() || !op.getType().isInteger(64))
    return;
  Builder b(op.getLoc(), op);
  Value limit = arrays::constant(b, b.getF32Type(), 0x1p63);
  Value isLarge = b.create<arith::CmpFOp>(arith::CmpFPredicate::OGE, op.getIn(), limit);
  Value rest =
      b.create<arith::SelectOp>(isLarge, b.create<arith::SubFOp>(op.getIn(), limit), op.getIn());
  Value low = b.create<arith::FPToSIOp>(op.getType(), rest);
  Value high = b.create<arith::OrIOp>(low, b.create<arith::ConstantIntOp>(INT64_MIN, 64));
  replace(op, b.create<arith::SelectOp>(isLarge, high, low).getResult());
}

struct DecomposeOp : impl::DecomposeOpBase<DecomposeOp> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (hacc::isHost(function) || function->hasAttr(hivm::VectorFunctionAttr::name))
      return;
    llvm::for_each(opsIn<arith::FPToUIOp>(function), expandToUnsigned);
    for (Operation *op : opsIn<DestinationStyleOpInterface>(function))
      if (op->getName().getStringRef().starts_with("hivm.hir.v"))
        lowerToVectorOps(op);
  }
};

/// Replaces an op on buffers by loops, and gives those that are parallel.
SmallVector<Operation *> lowerToLoops(Operation *op) {
  Block *block = op->getBlock();
  Operation *previous = op->getPrevNode(), *next = op->getNextNode();
  IRRewriter rewriter(op->getContext());
  // An op on types that have no scalar meaning stays.
  if (ScopedDiagnosticHandler quiet = silence(op);
      !isa<linalg::LinalgOp>(op) && failed(generalize(op, rewriter, {.transfersAsCopies = true})))
    return {};
  SmallVector<Operation *> parallel;
  for (Operation *made = previous ? previous->getNextNode() : &block->front(); made != next;) {
    auto nest = dyn_cast<linalg::LinalgOp>(std::exchange(made, made->getNextNode()));
    if (!nest)
      continue;
    rewriter.setInsertionPoint(nest);
    FailureOr<linalg::LinalgLoops> loops = linalg::linalgOpToLoops(rewriter, nest);
    if (failed(loops))
      continue;
    for (auto [loop, kind] : llvm::zip(*loops, nest.getIteratorTypesArray()))
      if (kind == utils::IteratorType::parallel)
        parallel.push_back(loop);
    rewriter.eraseOp(nest);
  }
  return parallel;
}

bool lacksVectorForm(Operation *op) {
  auto isLong = [](Type type) { return getElementTypeOrSelf(type).isInteger(64); };
  if (llvm::any_of(op->getOperandTypes(), isLong))
    return true;
  auto elementwise = dyn_cast<hivm::ElementwiseOpInterface>(op);
  std::optional<hivm::InstructionKind> kind = hivm::instructionOf(op);
  return elementwise && kind &&
         llvm::any_of(llvm::enumerate(elementwise.getSrc()), [&](auto source) {
           return !isa<ShapedType>(source.value().getType()) &&
                  !takesScalar(kind->function, source.index());
         });
}

bool isOnBuffers(Operation *op) {
  return llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>);
}

struct LowerHIVMToLoops : impl::LowerHIVMToLoopsBase<LowerHIVMToLoops> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    auto mode = function->getAttrOfType<hivm::VFModeAttr>(hivm::VFModeAttr::name);
    bool isSimt = mode && mode.getValue() == hivm::VFMode::SIMT;
    bool hasRegisters = targetOf(function).registerBased;
    for (Operation *op : opsIn<DestinationStyleOpInterface>(function)) {
      bool isSimple =
          isa<hivm::ElementwiseOpInterface, hivm::VBrcOp, hivm::VArangeOp, hivm::VReduceOp>(op);
      bool isChosen = isSimple && (isSimt || (!hasRegisters && lacksVectorForm(op)));
      if (!isOnBuffers(op) || !(isChosen || isa<linalg::LinalgOp>(op)))
        continue;
      for (Operation *loop : lowerToLoops(op))
        if (isSimt)
          loop->setAttr("map_for_to_forall", UnitAttr::get(&getContext()));
    }
  }
};

bool isSinglePoint(Type type) {
  Type element = getElementTypeOrSelf(type);
  auto memref = dyn_cast<MemRefType>(type);
  return (element.isF32() || (element.isInteger() && !element.isInteger(1))) &&
         (!memref || (memref.hasStaticShape() && memref.getNumElements() == 1 &&
                      (!hivm::hasSpace(type) || hivm::spaceOf(type) == Space::UB)));
}

struct OptSinglePoint : impl::OptSinglePointBase<OptSinglePoint> {
  void runOnOperation() override {
    using namespace hivm;
    IRRewriter rewriter(&getContext());
    for (Operation *op : opsIn<DestinationStyleOpInterface>(getOperation())) {
      bool isSimple =
          isa<VBrcOp, VAddOp, VSubOp, VMulOp, VDivOp, VAbsOp, VSqrtOp, VMinOp, VMaxOp>(op) ||
          (isa<hivm::CopyOp>(op) && isPlainTransfer(op));
      if (!isSimple || !isOnBuffers(op) || !llvm::all_of(op->getOperandTypes(), isSinglePoint))
        continue;
      SmallVector<Operation *> loops = lowerToLoops(op);
      for (Operation *loop : llvm::reverse(loops))
        (void)cast<scf::ForOp>(loop).promoteIfSingleIteration(rewriter);
    }
  }
};

} // namespace
} // namespace foothill
