// `mlir-opt` with Foothill's dialects and passes. It has its own driver so as to read its input
// exactly as `foothill` does.
#include "tools/foothill-opt/Opt.h"

#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Pipelines/CatchUp.h"
#include "compiler/Pipelines/Reader.h"
#include "compiler/Pipelines/Registration.h"
#include "models/Error.h"
#include "models/InputFile.h"
#include "tools/compat/PassOptions.h"
#include "tools/foothill-opt/CommandLine.h"
#include "tools/foothill-opt/VerifyEach.h"
#include "tools/foothill/OutputFiles.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "mlir/Support/ToolUtilities.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;
namespace cl = llvm::cl;

namespace foothill::cli {
namespace {

struct Job {
  DialectRegistry registry;
  MlirOptMainConfig config;
  std::optional<Target> target;
  std::optional<PassVerifier::Settings> verifyEach;
};

LogicalResult transform(const Job &job, llvm::SourceMgr &sources, MLIRContext *context,
                        raw_ostream &output) {
  OwningOpRef<ModuleOp> module = readModule(sources, context);
  if (!module)
    return failure();
  auto passes = PassManager::on<ModuleOp>(context, PassManager::Nesting::Implicit);
  passes.enableVerifier(job.config.shouldVerifyPasses());
  applyDefaultTimingPassManagerCLOptions(passes);
  if (failed(applyPassManagerCLOptions(passes)) || failed(job.config.setupPassPipeline(passes)))
    return failure();
  if (!passes.empty() && !findTarget(*module))
    return failure();
  // A pass that runs a pipeline of its own cannot load what that pipeline needs.
  if (!passes.empty())
    context->loadAllAvailableDialects();
  catchUpBeforeMixPasses(passes, [](StringRef pass, StringRef cause) {
    noteNoEffect("-" + pass, "a kernel cannot be brought to the form that it takes: " + cause);
  });
  std::optional<PassVerifier> verifier;
  if (job.verifyEach)
    verifier.emplace(*module, *job.verifyEach).watch(passes);
  if ((!passes.empty() && failed(passes.run(*module))) || (verifier && verifier->hasBlamed()))
    return failure();
  if (job.config.shouldEmitBytecode())
    return writeBytecodeToFile(*module, output);
  module->print(output);
  output << '\n';
  return success();
}

LogicalResult process(const Job &job, std::unique_ptr<llvm::MemoryBuffer> input,
                      raw_ostream &output) {
  MLIRContext context(job.registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects(job.config.shouldAllowUnregisteredDialects());
  context.printOpOnDiagnostic(false);
  if (job.target)
    setTarget(&context, *job.target);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(input), SMLoc());
  if (!job.config.shouldVerifyDiagnostics()) {
    SourceMgrDiagnosticHandler handler(sources, &context);
    return transform(job, sources, &context, output);
  }
  SourceMgrDiagnosticVerifierHandler handler(sources, &context);
  (void)transform(job, sources, &context, output);
  return handler.verify();
}

/// Loads plug-ins before the command line is parsed, so that their passes are options like any
/// other. Gives the words that are left. Throws InputError.
std::vector<std::string> loadPlugins(ArrayRef<char *> words) {
  std::vector<std::string> rest;
  for (size_t index = 0; index < words.size(); ++index) {
    StringRef word = words[index];
    auto [name, path] = word.ltrim('-').split('=');
    if (!word.starts_with("-") || name != "load-pass-plugin") {
      rest.push_back(word.str());
      continue;
    }
    if (!word.contains('=') && index + 1 < words.size())
      path = words[++index];
    if (path.empty())
      throw InputError("--load-pass-plugin needs a file");
    // The loader does not look for a bare name in the current folder.
    bool isHere = !path.contains('/') && llvm::sys::fs::exists(path);
    llvm::Expected<PassPlugin> plugin = PassPlugin::load((isHere ? "./" : "") + path.str());
    if (!plugin)
      throw InputError(llvm::toString(plugin.takeError()));
    plugin->registerPassRegistryCallbacks();
  }
  return rest;
}

struct OwnOptions {
  cl::opt<std::string> target{"target", cl::desc("A chip's name, or its TOML file")};
  cl::opt<std::string> entry{"entry", cl::desc("For --verify-each: the function to run")};
  // As the widest entry of --help, this also keeps the longest pass's name clear of its text.
  cl::list<std::string> arguments{
      "arg", cl::value_desc("INDEX=FILE.npy|NUMBER|random[:SHAPE]|zeros[:SHAPE]"),
      cl::desc("For --verify-each: as in `foothill run`")};
  cl::list<unsigned> grid{"grid", cl::value_desc("X,Y,Z"), cl::CommaSeparated,
                          cl::desc("For --verify-each: the blocks to launch")};
  cl::alias blocks{"blocks", cl::NotHidden, cl::desc("The same as --grid"), cl::aliasopt(grid)};
  cl::opt<uint64_t> seed{"seed", cl::desc("For --verify-each: the seed of random arguments")};
  cl::opt<std::string> debugOnly{"debug-only", cl::ValueOptional,
                                 cl::desc("No effect: the passes keep no log")};
  cl::opt<bool> oldSpelling{"enable-hivmc-compatible-print",
                            cl::desc("No effect: ops have one spelling")};

  void noteIdle() const {
    for (const cl::Option *option : std::array<const cl::Option *, 2>{&debugOnly, &oldSpelling})
      if (option->getNumOccurrences() != 0)
        noteNoEffect("--" + option->ArgStr, option->HelpStr.split(": ").second);
  }

  PassVerifier::Settings verifierSettings() const {
    PassVerifier::Settings settings{entry, {arguments.begin(), arguments.end()}, {}, seed};
    if (grid.size() > settings.grid.size() || llvm::is_contained(grid, 0U))
      throw InputError("--grid takes up to three extents, each of 1 or more");
    if (!grid.empty())
      settings.grid.fill(1);
    llvm::copy(grid, settings.grid.begin());
    return settings;
  }
};

int run(ArrayRef<char *> given) {
  resetCommandLine();
  Job job;
  registerDialects(job.registry);
  registerPasses();
  std::vector<std::string> words = loadPlugins(given);
  std::vector<char *> pointers;
  pointers.reserve(words.size());
  for (std::string &word : words)
    pointers.push_back((word = dropIdlePassOptions(word)).data());

  OwnOptions options;
  registerPrintingOptions();
  auto [inputPath, outputPath] = registerAndParseCLIOptions(
      static_cast<int>(pointers.size()), pointers.data(),
      "Foothill's pass driver. If given, --verify-each also runs the IR after every pass.\n",
      job.registry);
  options.noteIdle();
  job.config = MlirOptMainConfig::createFromCLOptions();
  if (job.config.shouldShowDialects()) {
    llvm::outs() << llvm::join(job.registry.getDialectNames(), "\n") << '\n';
    return 0;
  }
  if (!options.target.empty())
    job.target = loadTarget(options.target);
  if (job.config.shouldVerifyPasses() &&
      cl::getRegisteredOptions()["verify-each"]->getNumOccurrences() != 0)
    job.verifyEach = options.verifierSettings();

  auto input = bufferOfSource(readSource(inputPath), inputName(inputPath));
  std::string result;
  llvm::raw_string_ostream stream(result);
  auto processChunk = [&](std::unique_ptr<llvm::MemoryBuffer> chunk, raw_ostream &output) {
    return process(job, std::move(chunk), output);
  };
  if (failed(splitAndProcessBuffer(std::move(input), processChunk, stream,
                                   job.config.inputSplitMarker(),
                                   std::as_const(job.config).outputSplitMarker())))
    return 1;
  OutputFiles files({});
  files.open(outputPath) << result;
  files.commit();
  return 0;
}

} // namespace

int optMain(int argc, char **argv) {
  llvm::InitLLVM llvm(argc, argv);
  try {
    return run({argv, static_cast<size_t>(argc)});
  } catch (const InputError &error) {
    llvm::errs() << error.what() << '\n';
    return 2;
  }
}

} // namespace foothill::cli
