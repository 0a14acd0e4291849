#include "tools/foothill-opt/VerifyEach.h"

#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Emit/Emit.h"
#include "compiler/Pipelines/Compile.h"
#include "simulator/program/Verify.h"
#include "simulator/report/Terminal.h"
#include "tools/foothill/Runner.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"

#include <iostream>
#include <unistd.h>

using namespace mlir;

namespace foothill::cli {
namespace {

size_t countSynchronization(ModuleOp module) {
  size_t count = 0;
  module.walk([&](Operation *op) {
    count += isa<hivm::SetFlagOp, hivm::WaitFlagOp, hivm::PipeBarrierOp>(op);
  });
  return count;
}

/// Keeps the first error, and drops all other diagnostics.
ScopedDiagnosticHandler keepFirstError(MLIRContext *context, std::string &cause) {
  return ScopedDiagnosticHandler(context, [&cause](Diagnostic &diagnostic) {
    if (cause.empty() && diagnostic.getSeverity() == DiagnosticSeverity::Error)
      cause = diagnostic.str();
  });
}

bool hasSameType(const Tensor &a, const Tensor &b) {
  return a.type == b.type && a.shape == b.shape;
}

bool hasSameBytes(const Tensor &a, const Tensor &b) {
  return std::equal(a.data(), a.data() + a.bytes(), b.data(), b.data() + b.bytes());
}

/// A finding of a kind of which `after` has more than `before`.
const Finding *addedFinding(const Report &before, const Report &after) {
  auto countLike = [](const Report &report, const Finding &model) {
    return llvm::count_if(report.findings, [&](const Finding &finding) {
      return finding.kind == model.kind && finding.severity == model.severity;
    });
  };
  for (const Finding &finding : llvm::reverse(after.findings))
    if (countLike(after, finding) > countLike(before, finding))
      return &finding;
  return nullptr;
}

} // namespace

struct PassVerifier::Trial {
  OperationFingerPrint print;
  size_t synchronization;
  bool asWritten;
  bool isGraph = false;
  Program program;
  std::vector<Tensor> before;
  Outcome outcome;
};

struct PassVerifier::Watcher : PassInstrumentation {
  explicit Watcher(PassVerifier &verifier) : verifier(verifier) {}

  void runAfterPass(Pass *pass, Operation *) override {
    // Those without a name only hold other passes.
    if (!pass->getName().contains("OpToOpPassAdaptor"))
      verifier.check(pass->getArgument().empty() ? pass->getName() : pass->getArgument());
  }

  PassVerifier &verifier;
};

PassVerifier::PassVerifier(ModuleOp module, Settings settings)
    : module(module), settings(std::move(settings)), meaning(module.clone()) {
  std::string cause;
  if (countSynchronization(module) != 0)
    last = run(/*asWritten=*/true, cause);
  // A kernel may have some flags of its own, and leave the rest to the compiler.
  if (!last || last->outcome.launched.report.hasErrors())
    last = run(/*asWritten=*/false, cause);
  if (!last)
    llvm::errs() << "warning: --verify-each checks no values, as the input does not run: " << cause
                 << '\n';
  else if (!isSafeToEvaluate(last->outcome.launched.report))
    llvm::errs() << "warning: --verify-each checks only findings, as the input has errors that "
                 << "leave its values undefined\n";
}

PassVerifier::~PassVerifier() = default;

void PassVerifier::watch(PassManager &passes) {
  passes.enableVerifier();
  passes.addInstrumentation(std::make_unique<Watcher>(*this));
}

std::unique_ptr<PassVerifier::Trial> PassVerifier::run(bool asWritten, std::string &cause) const {
  cause.clear();
  ScopedDiagnosticHandler handler = keepFirstError(module->getContext(), cause);
  OwningOpRef<ModuleOp> copy = cast<ModuleOp>(module->clone());
  const Target *found = findTarget(*copy);
  if (!found || failed(selectEntry(*copy, settings.entry)))
    return nullptr;
  Target target = *found;
  if (failed(asWritten ? prepareAsWritten(*copy, target) : lowerModule(*copy, target, {})))
    return nullptr;
  FailureOr<Program> program = emitProgram(*copy, target);
  if (failed(program))
    return nullptr;

  auto trial = std::make_unique<Trial>(
      Trial{OperationFingerPrint(module), countSynchronization(module), asWritten});
  trial->isGraph = llvm::any_of(*copy->getBody(), [](Operation &function) {
    return hacc::isEntry(&function) && hacc::isHost(&function);
  });
  trial->program = std::move(*program);
  bool isBound = false;
  try {
    ArgumentSpecs specs;
    for (const std::string &text : settings.arguments)
      specs.insert(splitAssignment(trial->program, text));
    trial->outcome.arguments = bindArguments(trial->program, specs, {settings.seed}).values;
    isBound = true;
    for (const Tensor &argument : trial->outcome.arguments)
      trial->before.push_back(argument.clone());
    verifyProgram(trial->program, trial->program.name);
    SimulationOptions simulation;
    simulation.timing = false;
    trial->outcome.launched =
        launch(trial->program, target, trial->outcome.arguments, settings.grid, simulation);
  } catch (const InputError &error) {
    if (!isBound && !last && !settings.arguments.empty())
      throw;
    cause = error.what();
    return nullptr;
  }
  return trial;
}

/// From the pass that synchronises it on, the compiler no longer makes up for what a kernel lacks.
std::unique_ptr<PassVerifier::Trial> PassVerifier::runAfterPass(std::string &cause) const {
  bool addsFlags = countSynchronization(module) > last->synchronization;
  if (last->asWritten || addsFlags)
    if (std::unique_ptr<Trial> trial = run(/*asWritten=*/true, cause))
      return trial;
  std::string obstacle = cause;
  std::unique_ptr<Trial> trial = run(/*asWritten=*/false, cause);
  if (trial && addsFlags)
    llvm::errs() << "warning: --verify-each cannot tell whether flags are missing, as the IR does "
                 << "not run as written: " << obstacle << '\n';
  return trial;
}

std::optional<std::string> PassVerifier::changedValue(const Trial &trial) const {
  const Outcome &now = trial.outcome, &then = last->outcome;
  if (llvm::equal(now.arguments, then.arguments, hasSameBytes) &&
      llvm::equal(now.launched.results, then.launched.results, hasSameBytes))
    return std::nullopt;
  if (!isSafeToEvaluate(then.launched.report) || !isSafeToEvaluate(now.launched.report))
    return std::nullopt;

  // A pass may round differently. The reference knows how much room the input leaves for that.
  std::string cause;
  ScopedDiagnosticHandler handler = keepFirstError(module->getContext(), cause);
  OwningOpRef<ModuleOp> input = meaning.get().clone();
  SimulatedRun simulated =
      describeRun(trial.program, trial.before, now, settings.grid, targetOf(module));
  if (trial.isGraph)
    simulated.grid = {1, 1, 1};
  FailureOr<Verdict> verdict = failure();
  if (succeeded(selectEntry(*input, settings.entry)))
    verdict = verifyRun(*input, simulated);
  if (failed(verdict))
    return "the outputs differ, and there is no reference to judge them by: " + cause;
  return verdict->ok ? std::nullopt : std::optional(verdict->worst);
}

void PassVerifier::check(StringRef pass) {
  if (!last || blamed || last->print == OperationFingerPrint(module))
    return;
  auto blame = [&](const Twine &fault) {
    blamed = true;
    llvm::errs() << "error: pass '" << pass << "' " << fault << '\n';
  };
  std::string cause;
  std::unique_ptr<Trial> trial = runAfterPass(cause);
  if (!trial)
    return blame("leaves IR that does not run: " + cause);

  const Outcome &now = trial->outcome, &then = last->outcome;
  if (const Finding *finding = addedFinding(then.launched.report, now.launched.report)) {
    blame("adds a finding: " + StringRef(nameOf(finding->kind)));
    return printFinding(std::cerr, *finding, wantsColor(STDERR_FILENO));
  }
  if (!llvm::equal(now.arguments, then.arguments, hasSameType) ||
      !llvm::equal(now.launched.results, then.launched.results, hasSameType)) {
    llvm::errs() << "warning: pass '" << pass << "' changes what the entry takes or returns, so "
                 << "--verify-each does not check its values, and goes on from its result\n";
    meaning = module.clone();
  } else if (std::optional<std::string> change = changedValue(*trial)) {
    return blame("changes a value: " + *change);
  }
  last = std::move(trial);
}

} // namespace foothill::cli
