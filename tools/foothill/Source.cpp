#include "tools/foothill/Source.h"

#include "compiler/Conversion/TritonToLinalg/Passes.h"
#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Emit/Emit.h"
#include "compiler/Pipelines/Compile.h"
#include "compiler/Pipelines/Export.h"
#include "compiler/Pipelines/Reader.h"
#include "compiler/Pipelines/Registration.h"
#include "compiler/Transforms/Sync/RepairCores.h"
#include "models/InputFile.h"
#include "models/Suggest.h"
#include "simulator/program/ProgramFile.h"
#include "simulator/program/Verify.h"
#include "tools/foothill-opt/VerifyEach.h"
#include "tools/foothill/Commands.h"
#include "tools/foothill/Patch.h"

#include "mlir/Bytecode/BytecodeReader.h"

#include <filesystem>

namespace foothill::cli {
namespace {

void require(bool succeeded) {
  if (!succeeded)
    throw Diagnosed{};
}

/// The file of `--tuning`, with the command line's values for the options that it leaves open.
Tuning tuningOf(const Options &options) {
  constexpr uint64_t largestTuning = 16 * mebibyte;
  Tuning tuning{.buffers = options.multiBuffer ? 2U : 1U};
  if (!options.tuning.empty())
    tuning = parseTuning(readText(options.tuning, largestTuning), inputName(options.tuning));
  tuning.cvPipelining = tuning.cvPipelining.value_or(options.cvPipelining);
  tuning.vfFusion = tuning.vfFusion.value_or(options.vf.fusion);
  tuning.vfUnroll = tuning.vfUnroll.value_or(options.vf.unroll);
  return tuning;
}

std::string textOf(mlir::ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream(text) << module << '\n';
  return text;
}

int64_t countFlagsAndBarriers(mlir::ModuleOp module) {
  int64_t count = 0;
  module.walk([&](mlir::Operation *op) {
    count +=
        llvm::isa<mlir::hivm::SetFlagOp, mlir::hivm::WaitFlagOp, mlir::hivm::PipeBarrierOp>(op);
  });
  return count;
}

} // namespace

Source::Source(const Options &options, std::optional<std::string_view> text) : options(options) {
  const std::string name = inputName(options.file);
  std::string bytes = text ? std::string(*text) : readSource(options.file);
  if (isProgramFile(bytes)) {
    loadProgram(bytes, name);
    return;
  }
  sources.AddNewSourceBuffer(bufferOfSource(std::move(bytes), name), {});
  loadModule();
}

void Source::loadProgram(std::string_view bytes, const std::string &name) {
  stored = deserializeProgram(bytes, name);
  if (options.verify || options.verifyEach || options.explain || !options.fix.empty() ||
      !options.multiBuffer || !options.cvPipelining || options.vf != VfOptions() ||
      !options.tuning.empty() || (options.emit != Emit::Program && options.emit != Emit::Assembly))
    throw InputError("this is a compiled Program; --verify, --explain, --fix, --multi-buffer, "
                     "--cv-pipelining, --tuning, the --vf options and "
                     "--emit=hfusion|hivm|tuning need its source",
                     {name});
  if (!options.entry.empty() && options.entry != stored->name)
    throw InputError("this Program has only the entry '" + stored->name + "'", {name});
  chip = loadTarget(options.target.empty() ? stored->target : options.target);
  if (!options.target.empty() && chip.name != stored->target && !stored->target.starts_with('/') &&
      equalsIgnoringCase(chip.name, options.target))
    remarks.push_back("this Program was compiled for " + stored->target);
}

void Source::loadModule() {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  context.emplace(registry, mlir::MLIRContext::Threading::DISABLED);
  context->printOpOnDiagnostic(false);
  diagnostics.emplace(sources, &*context);
  if (!options.target.empty())
    setTarget(&*context, loadTarget(options.target));

  module = readModule(sources, &*context, options.entry);
  require(module && succeeded(lowerTriton(*module)) &&
          succeeded(selectEntry(*module, options.entry)));
  const Target *found = findTarget(*module);
  require(found != nullptr);
  chip = *found;
  used.target = chip.name;
  for (auto function : module->getOps<mlir::func::FuncOp>())
    if (mlir::hacc::isEntry(function)) {
      used.entry = function.getName();
      entryArguments = function.getArgumentTypes();
    }
  if (options.verify)
    original = module->clone();
}

void Source::lower() {
  if (options.command == Command::Compile && options.grid[0] != 0)
    for (auto function : module->getOps<mlir::func::FuncOp>())
      if (mlir::hacc::isEntry(function))
        mlir::hacc::setBlockDim(function, options.grid[0]);
  if (options.command == Command::Check || options.asWritten)
    return require(succeeded(prepareAsWritten(*module, chip)));
  // The account must not mix with IR or a report on standard output.
  bool outputIsTaken = options.command == Command::Compile
                           ? options.output.empty() || options.output == "-"
                           : options.report == "-";
  const Tuning wanted = tuningOf(options);
  ScheduleChoices choices{.wanted = wanted.kernels,
                          .listsAlternatives = options.emit == Emit::Tuning};
  CompileOptions settings;
  settings.until = options.emit == Emit::HFusion ? Stage::HFusion : Stage::HIVM;
  settings.multiBuffer = wanted.buffers > 1;
  settings.slots = wanted.buffers;
  settings.cvPipelining = *wanted.cvPipelining;
  settings.vf = {*wanted.vfFusion, *wanted.vfUnroll, options.vf.errorBound};
  settings.choices = &choices;
  settings.mostBlocks = options.grid[0] * options.grid[1] * options.grid[2];
  llvm::raw_string_ostream explanation(account);
  if (options.explain || !options.html.empty())
    settings.explain = &explanation;
  std::optional<PassVerifier> verifier;
  if (options.verifyEach) {
    verifier.emplace(*module, PassVerifier::Settings{"", options.arguments, options.grid,
                                                     options.simulation.seed});
    settings.instrument = [&](mlir::PassManager &passes) { verifier->watch(passes); };
  }
  const int64_t written = countFlagsAndBarriers(*module);
  mlir::LogicalResult lowered = lowerModule(*module, chip, settings);
  if (options.explain) {
    (outputIsTaken ? llvm::errs() : llvm::outs()) << account;
    llvm::outs().flush();
    llvm::outs().clear_error();
  }
  if (verifier && verifier->hasBlamed())
    throw Diagnosed{FoundError};
  require(succeeded(lowered));
  if (written != 0 && countFlagsAndBarriers(*module) != written)
    remarks.emplace_back(
        "the compiler changed its synchronisation; `foothill check` runs it as written");
  if (settings.until == Stage::HIVM)
    recordChoices(wanted, std::move(choices.made));
}

void Source::recordChoices(const Tuning &wanted, std::vector<KernelChoice> kernels) {
  used.buffers = wanted.buffers;
  used.kernels = std::move(kernels);
  if (used.kernels.empty())
    used.cvPipelining = wanted.cvPipelining;
  if (chip.registerBased) {
    used.vfFusion = wanted.vfFusion;
    used.vfUnroll = wanted.vfUnroll;
  }
  for (const std::string &departure : departures(wanted, used))
    llvm::errs() << options.tuning << ": warning: " << departure << '\n';
}

std::string_view Source::text() const {
  if (sources.getNumBuffers() == 0)
    return {};
  const llvm::MemoryBuffer &buffer = *sources.getMemoryBuffer(sources.getMainFileID());
  return mlir::isBytecode(buffer) ? "" : buffer.getBuffer();
}

std::string Source::compileToText() {
  lower();
  if (options.emit == Emit::Tuning)
    return printTuning(used);
  if (options.emit == Emit::HIVM)
    prepareForVendorTools(*module);
  return textOf(*module);
}

Program Source::compileToProgram() {
  if (stored)
    return std::move(*stored);
  lower();
  mlir::FailureOr<Program> program = emitProgram(*module, chip);
  require(succeeded(program));
  verifyProgram(*program, options.file);
  // A target file's own name would later be taken for that of a built-in target.
  if (std::error_code ignored; std::filesystem::is_regular_file(options.target, ignored))
    program->target = std::filesystem::absolute(options.target);
  return std::move(*program);
}

bool Source::readsAsModule(const std::string &text) {
  mlir::ScopedDiagnosticHandler silence(&*context, [](mlir::Diagnostic &) {});
  llvm::SourceMgr buffers;
  buffers.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), {});
  mlir::OwningOpRef<mlir::ModuleOp> read = readModule(buffers, &*context, options.entry);
  return read && succeeded(selectEntry(*read, options.entry)) &&
         succeeded(prepareAsWritten(*read, chip)) && textOf(*read) == textOf(*module);
}

Source::Repaired Source::repair(llvm::function_ref<Report(const Program &)> check) {
  Patch patch(*module);
  Repairs repairs = repairSynchronization(*module);
  repairs.added += repairBetweenCores(*module, [&] {
    std::vector<mlir::Operation *> ops;
    mlir::FailureOr<Program> program = emitProgram(*module, chip, &ops);
    require(succeeded(program));
    RaceSurvey survey;
    for (const Finding &finding : check(*program).findings) {
      survey.misusesFlags |=
          finding.kind == FindingKind::Deadlock || finding.kind == FindingKind::FlagMisuse;
      if (finding.kind != FindingKind::Race)
        continue;
      survey.races.emplace_back(ops[finding.notes[0].origin], ops[finding.notes[1].origin]);
      survey.occurrences += finding.occurrences;
    }
    return survey;
  });
  std::optional<std::string> patched =
      patch.apply(sources.getMemoryBuffer(sources.getMainFileID())->getBuffer());
  return {patched && readsAsModule(*patched) ? *patched : textOf(*module), repairs};
}

Verification Source::verify(SimulatedRun run) {
  mlir::OwningOpRef<mlir::ModuleOp> input = original->clone();
  // Into how many blocks a graph was cut is no part of its meaning.
  for (mlir::Operation &function : *module->getBody())
    if (mlir::hacc::isEntry(&function) && mlir::hacc::isHost(&function))
      run.grid = {1, 1, 1};
  mlir::FailureOr<Verdict> verdict = verifyRun(*input, run);
  require(succeeded(verdict));
  return {verdict->ok, verdict->maxAbsError, verdict->reference, verdict->worst,
          verdict->undefined};
}

} // namespace foothill::cli
