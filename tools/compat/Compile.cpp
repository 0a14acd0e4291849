#include "tools/compat/Compile.h"

#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Emit/Emit.h"
#include "compiler/Pipelines/Reader.h"
#include "compiler/Pipelines/Registration.h"
#include "compiler/Pipelines/TilePipeline.h"
#include "compiler/Transforms/Memory/Buffers.h"
#include "models/InputFile.h"
#include "simulator/program/ProgramFile.h"
#include "simulator/program/Verify.h"
#include "tools/compat/CallbackLibrary.h"
#include "tools/compat/Flags.h"
#include "tools/foothill-opt/CommandLine.h"
#include "tools/foothill-opt/VerifyEach.h"
#include "tools/foothill/OutputFiles.h"

#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;
namespace fs = std::filesystem;

namespace foothill::cli {
namespace {

/// Sets options of, skips and prints around the passes that the flags name, as they come to run.
class PassSteering {
public:
  PassSteering(const VendorFlags &flags, ModuleOp module) : flags(flags), module(module) {
    module.getContext()->registerActionHandler(
        [this](function_ref<void()> run, const tracing::Action &action) {
          const auto *execution = dyn_cast<PassExecutionAction>(&action);
          return execution ? steer(*execution, run) : run();
        });
  }
  ~PassSteering() { module.getContext()->registerActionHandler(nullptr); }

  void notePassesThatNeverRan() const {
    for (const std::string &pass :
         llvm::concat<const std::string>(flags.printBefore, flags.printAfter))
      if (!printed.contains(pass))
        noteNoEffect("printing around " + pass, "no such pass ran");
  }

private:
  void steer(const PassExecutionAction &action, function_ref<void()> run) {
    auto &pass = const_cast<Pass &>(action.getPass());
    if (auto options = flags.passOptions.find(pass.getArgument());
        options != flags.passOptions.end())
      (void)pass.initializeOptions(options->second, [](const Twine &) { return failure(); });
    // The scheduler runs passes on the kernels that it tries out, too.
    if (!module->isAncestor(action.getOp()))
      return run();
    if (flags.skippedPasses.contains(pass.getArgument()))
      return;
    print("Before", flags.printBefore, action);
    run();
    print("After", flags.printAfter, action);
  }

  void print(StringRef when, ArrayRef<std::string> names, const PassExecutionAction &action) {
    StringRef own = action.getPass().getArgument();
    for (const std::string &name : names) {
      if (name != own && (name != "hivm-inject-sync" || own != "hivm-graph-sync-solver"))
        continue;
      printed.insert(name);
      llvm::errs() << "// -----// IR Dump " << when << ' ' << action.getPass().getName() << " ("
                   << name << ") //----- //\n";
      action.getOp()->print(llvm::errs(), OpPrintingFlags().useLocalScope());
      llvm::errs() << "\n\n";
    }
  }

  const VendorFlags &flags;
  ModuleOp module;
  llvm::StringSet<> printed;
};

LogicalResult blockify(ModuleOp module, const CompileOptions &options) {
  PassManager passes(module.getContext());
  options.instrument(passes);
  return success(succeeded(parsePassPipeline(
                     "foothill-inline-calls,adapt-triton-kernel,"
                     "func.func(foothill-normalize-kernel,auto-blockify-parallel-loop)",
                     passes)) &&
                 succeeded(passes.run(module)));
}

void noteIdleFlags(const VendorFlags &flags, bool isTiled) {
  if (!isTiled && flags.refusesGraphs)
    noteNoEffect("--enable-hfusion-compile=false", "the input is a graph, which must be tiled");
  if (!isTiled && flags.blockifies)
    noteNoEffect("--enable-auto-blockify-loop", "a graph's kernels always loop over their tiles");
  if (isTiled && flags.blockDim != 0)
    noteNoEffect("--block-dim", "the launch gives a tile kernel its blocks");
}

/// Gives the exit status.
int lower(ModuleOp module, const Target &target, const VendorFlags &flags) {
  bool isTiled = llvm::any_of(module.getOps<func::FuncOp>(), isTileKernel);
  noteIdleFlags(flags, isTiled);
  std::optional<PassVerifier> verifier;
  if (flags.verifiesEach)
    verifier.emplace(module, PassVerifier::Settings());
  CompileOptions options = flags.compile;
  options.instrument = [&](PassManager &passes) {
    (void)applyPassManagerCLOptions(passes);
    applyDefaultTimingPassManagerCLOptions(passes);
    if (verifier)
      verifier->watch(passes);
  };
  PassSteering steering(flags, module);
  if ((isTiled && flags.blockifies && failed(blockify(module, options))) ||
      failed(lowerModule(module, target, options)))
    return 2;
  steering.notePassesThatNeverRan();
  return verifier && verifier->hasBlamed() ? 1 : 0;
}

int64_t bytesOfUB(ModuleOp module) {
  int64_t end = 0;
  module.walk([&](hivm::PointerCastOp buffer) {
    if (hivm::spaceOf(buffer.getType()) == Space::UB)
      for (Value address : buffer.getAddrs())
        end = std::max(end,
                       getConstantIntValue(address).value_or(0) + bufferBytes(buffer).value_or(0));
  });
  return end;
}

/// A launcher asks these, in `libNAME.so` beside `NAME.o`, what a kernel needs.
void writeCallbacks(ModuleOp module, const fs::path &object, OutputFiles &files) {
  std::map<std::string, int64_t> answers;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (hacc::hostFuncType(function).value_or(hacc::HostFuncType::kEntry) ==
        hacc::HostFuncType::kEntry)
      continue;
    std::optional<int64_t> answer;
    if (function.getBody().hasOneBlock() && function.getNumResults() == 1)
      answer = getConstantIntValue(function.front().getTerminator()->getOperand(0));
    if (answer)
      answers[function.getName().str()] = *answer;
    else
      emitWarning(function.getLoc(), "this callback gives no constant, and is not in the library");
  }
  if (answers.empty())
    return;
  std::optional<std::string> library = buildCallbackLibrary(answers);
  if (!library)
    throw InputError("the library of host callbacks can be made only for x86-64 and AArch64");
  files.open(object.parent_path() / ("lib" + object.stem().string() + ".so")) << *library;
}

LogicalResult writeProgram(ModuleOp module, const Target &target, const VendorFlags &flags,
                           OutputFiles &files) {
  FailureOr<Program> program = emitProgram(module, target);
  if (failed(program))
    return failure();
  verifyProgram(*program, flags.input);
  if (std::error_code ignored; fs::is_regular_file(flags.target, ignored))
    program->target = fs::absolute(flags.target);
  fs::path object = flags.output;
  std::error_code ignored;
  bool isDevice = fs::is_other(object, ignored);
  if (object.extension() != ".o" && !isDevice)
    object += ".o";
  files.open(object) << serializeProgram(*program);
  if (!isDevice)
    writeCallbacks(module, object, files);
  return success();
}

int compile(const VendorFlags &flags) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(bufferOfSource(readSource(flags.input), inputName(flags.input)), {});
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  context.allowUnregisteredDialects(flags.allowsUnregistered);
  SourceMgrDiagnosticHandler diagnostics(sources, &context);
  if (!flags.target.empty())
    setTarget(&context, loadTarget(flags.target));

  OwningOpRef<ModuleOp> module = readModule(sources, &context, flags.entry);
  if (!module || failed(selectEntry(*module, flags.entry)) || !findTarget(*module))
    return 2;
  Target target = targetOf(*module);
  if (int status = lower(*module, target, flags))
    return status;

  OutputFiles files({flags.input, flags.target});
  if (!flags.writesProgram) {
    std::string text;
    llvm::raw_string_ostream(text) << *module << '\n';
    files.open(flags.output) << text;
  } else if (failed(writeProgram(*module, target, flags, files))) {
    return 2;
  }
  files.commit();
  if (flags.printsSize)
    llvm::outs() << "// UB size = " << bytesOfUB(*module) * 8 << " bits\n";
  return 0;
}

} // namespace

int vendorCompileMain(int argc, char **argv) {
  llvm::InitLLVM llvm(argc, argv);
  try {
    registerPasses();
    return compile(parseVendorFlags(argc, argv));
  } catch (const InputError &error) {
    llvm::errs() << error.what() << '\n';
    return 2;
  }
}

} // namespace foothill::cli
