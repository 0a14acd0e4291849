// From memrefs and loops to native code, by stock MLIR's conversions and LLVM's JIT.
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Reference/Lowering.h"
#include "compiler/Support/IR.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/ControlFlow/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/ExecutionEngine/ExecutionEngine.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;

namespace foothill::reference {

void prepareContext(MLIRContext &context) {
  DialectRegistry registry;
  cf::registerBufferizableOpInterfaceExternalModels(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  context.appendDialectRegistry(registry);
  context.loadDialect<affine::AffineDialect, arith::ArithDialect,
                      bufferization::BufferizationDialect, cf::ControlFlowDialect, FoothillDialect,
                      hfusion::HFusionDialect, linalg::LinalgDialect, LLVM::LLVMDialect,
                      math::MathDialect, memref::MemRefDialect, scf::SCFDialect,
                      tensor::TensorDialect, vector::VectorDialect>();
}

/// By now bf16 and fp8 are only moved and reinterpreted, so they can be integers.
static void storeNarrowFloatsAsBits(ModuleOp module) {
  auto bitsFor = [](Type type) -> Type {
    if (!isa<FloatType>(type) || type.isF16() || type.getIntOrFloatBitWidth() > 16)
      return signlessOf(type);
    return IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth());
  };
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FloatType type) { return bitsFor(type); });
  replacer.addReplacement([&](IntegerType type) { return bitsFor(type); });
  replacer.addReplacement([&](FloatAttr number) -> Attribute {
    Type type = bitsFor(number.getType());
    if (type == number.getType())
      return number;
    return IntegerAttr::get(type, number.getValue().bitcastToAPInt());
  });
  replacer.addReplacement([&](DenseElementsAttr numbers) -> Attribute {
    return numbers.bitcast(bitsFor(numbers.getElementType()));
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

/// Takes the fields of memref descriptors from where they were put. LLVM's fast instruction
/// selector cannot handle aggregates.
static void foldDescriptors(ModuleOp module) {
  module.walk([](LLVM::ExtractValueOp extract) {
    auto insert = extract.getContainer().getDefiningOp<LLVM::InsertValueOp>();
    while (insert && insert.getPosition() != extract.getPosition()) {
      if (insert.getPosition()[0] == extract.getPosition()[0] &&
          insert.getPosition().size() != extract.getPosition().size())
        return;
      insert = insert.getContainer().getDefiningOp<LLVM::InsertValueOp>();
    }
    if (insert)
      extract.replaceAllUsesWith(insert.getValue());
  });
  eraseDeadOps(*module.getBody());
}

static LogicalResult convertToLLVM(ModuleOp module) {
  MLIRContext *context = module.getContext();
  IRRewriter rewriter(context);
  WalkResult loops = module.walk([&](linalg::LinalgOp op) -> WalkResult {
    rewriter.setInsertionPoint(op);
    if (failed(linalg::linalgOpToLoops(rewriter, op)))
      return op.emitOpError("cannot be evaluated by --verify");
    rewriter.eraseOp(op);
    return success();
  });
  storeNarrowFloatsAsBits(module);
  PassManager views(context);
  views.enableVerifier(false);
  views.addPass(memref::createExpandStridedMetadataPass());
  views.addPass(createLowerAffinePass());
  views.addPass(createConvertSCFToCFPass());
  if (loops.wasInterrupted() || failed(views.run(module)))
    return failure();

  LowerToLLVMOptions options(context);
  options.useGenericFunctions = true;
  LLVMTypeConverter converter(context, options);
  RewritePatternSet patterns(context);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  index::populateIndexToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  LLVMConversionTarget target(*context);
  target.addLegalOp<ModuleOp>();
  PassManager casts(context);
  casts.enableVerifier(false);
  casts.addPass(createReconcileUnrealizedCastsPass());
  if (failed(applyFullConversion(module, target, std::move(patterns))) || failed(casts.run(module)))
    return failure();
  foldDescriptors(module);
  return success();
}

/// -O2 with vectors. Unrolling would take longer than it saves.
static void optimizeLoops(llvm::Module &code, llvm::TargetMachine *target) {
  llvm::PipelineTuningOptions tuning;
  tuning.LoopUnrolling = tuning.LoopInterleaving = tuning.SLPVectorization = false;
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager calls;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(target, tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(calls);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, calls, modules);
  builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O2).run(code, modules);
}

FailureOr<NativeCode> compile(ModuleOp module, const Harness &harness, bool optimize) {
  if (failed(convertToLLVM(module)))
    return failure();
  auto refuse = [&](llvm::Error error) {
    return module.emitError("--verify could not compile the reference: ")
           << llvm::toString(std::move(error));
  };
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  auto host = llvm::orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return refuse(host.takeError());
  auto machine = host->createTargetMachine();
  if (!machine)
    return refuse(machine.takeError());

  ExecutionEngineOptions options;
  options.enableGDBNotificationListener = options.enablePerfNotificationListener = false;
  options.jitCodeGenOptLevel =
      optimize ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::None;
  auto optimizer = [target = machine->get()](llvm::Module *code) {
    optimizeLoops(*code, target);
    return llvm::Error::success();
  };
  if (optimize)
    options.transformer = optimizer;
  auto engine = ExecutionEngine::create(module, options, std::move(*machine));
  if (!engine)
    return refuse(engine.takeError());
  (*engine)->registerSymbols([](llvm::orc::MangleAndInterner mangle) {
    llvm::orc::SymbolMap symbols;
    for (const Service &service : services())
      symbols[mangle(service.name)] = {llvm::orc::ExecutorAddr::fromPtr(service.address),
                                       llvm::JITSymbolFlags::Exported};
    return symbols;
  });

  NativeCode code{std::move(*engine)};
  for (const CoreFunction &core : harness.cores) {
    llvm::Expected<void *> address = code.engine->lookup(core.name);
    if (!address)
      return refuse(address.takeError());
    code.cores.push_back({reinterpret_cast<void (*)()>(*address), core.subBlocks});
  }
  return code;
}

} // namespace foothill::reference
