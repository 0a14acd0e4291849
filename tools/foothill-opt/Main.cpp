// `mlir-opt` with Foothill's dialects and passes. It has its own driver so as to read its input
// exactly as `foothill` does.
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Pipelines/Reader.h"
#include "compiler/Pipelines/Registration.h"
#include "models/Error.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Support/Timing.h"
#include "mlir/Support/ToolUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;

namespace {
struct Job {
  DialectRegistry registry;
  MlirOptMainConfig config;
  std::optional<foothill::Target> target;
};
} // namespace

static LogicalResult transform(const Job &job, llvm::SourceMgr &sources, MLIRContext *context,
                               raw_ostream &output) {
  OwningOpRef<ModuleOp> module = foothill::readModule(sources, context);
  if (!module)
    return failure();
  auto passes = PassManager::on<ModuleOp>(context, PassManager::Nesting::Implicit);
  passes.enableVerifier(job.config.shouldVerifyPasses());
  applyDefaultTimingPassManagerCLOptions(passes);
  if (failed(applyPassManagerCLOptions(passes)) || failed(job.config.setupPassPipeline(passes)))
    return failure();
  if (!passes.empty() && (!foothill::findTarget(*module) || failed(passes.run(*module))))
    return failure();
  if (job.config.shouldEmitBytecode())
    return writeBytecodeToFile(*module, output);
  module->print(output);
  output << '\n';
  return success();
}

static LogicalResult process(const Job &job, std::unique_ptr<llvm::MemoryBuffer> input,
                             raw_ostream &output) {
  MLIRContext context(job.registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects(job.config.shouldAllowUnregisteredDialects());
  context.printOpOnDiagnostic(false);
  if (job.target)
    foothill::setTarget(&context, *job.target);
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

static int refuse(const Twine &message) {
  llvm::errs() << "error: " << message << '\n';
  return 2;
}

int main(int argc, char **argv) {
  llvm::InitLLVM llvm(argc, argv);
  llvm::cl::opt<std::string> target("target", llvm::cl::desc("A chip's name, or its TOML file"));
  Job job;
  foothill::registerDialects(job.registry);
  foothill::registerPasses();
  auto [inputName, outputName] =
      registerAndParseCLIOptions(argc, argv, "Foothill's pass driver\n", job.registry);
  job.config = MlirOptMainConfig::createFromCLOptions();
  if (job.config.shouldShowDialects()) {
    llvm::outs() << llvm::join(job.registry.getDialectNames(), "\n") << '\n';
    return 0;
  }
  try {
    if (!target.empty())
      job.target = foothill::loadTarget(target);
  } catch (const foothill::InputError &error) {
    return refuse(error.what());
  }

  std::string problem;
  std::unique_ptr<llvm::MemoryBuffer> input = openInputFile(inputName, &problem);
  if (!input)
    return refuse(problem);
  // The output is opened only after success, so that a failure leaves an existing file alone.
  std::string result;
  llvm::raw_string_ostream stream(result);
  auto processChunk = [&](std::unique_ptr<llvm::MemoryBuffer> chunk, raw_ostream &output) {
    return process(job, std::move(chunk), output);
  };
  if (failed(splitAndProcessBuffer(std::move(input), processChunk, stream,
                                   job.config.inputSplitMarker(),
                                   std::as_const(job.config).outputSplitMarker())))
    return 1;
  std::unique_ptr<llvm::ToolOutputFile> output = openOutputFile(outputName, &problem);
  if (!output)
    return refuse(problem);
  output->os() << result;
  output->keep();
  return 0;
}
