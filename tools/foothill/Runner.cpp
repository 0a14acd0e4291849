#include "tools/foothill/Runner.h"

#include "runtime/HostMemory.h"
#include "simulator/program/Assembly.h"
#include "simulator/report/Text.h"
#include "tools/foothill/Progress.h"

namespace foothill::cli {
namespace {

/// A buffer itself, its first contents, two evaluations of the reference and their intermediates.
constexpr unsigned copiesToVerify = 6;

HostValue hostValueOf(const Tensor &tensor, bool isBuffer) {
  if (isBuffer)
    return {tensor.type, tensor.shape, tensor.data()};
  return {.type = tensor.type, .bits = tensor.bitsAt(0)};
}

/// An access may be out of bounds only because nobody said how large the buffer is.
void blameDefaultSizes(const BoundArguments &bound, Report &report) {
  if (bound.defaultSized.empty())
    return;
  std::string sizes;
  for (size_t index : bound.defaultSized)
    sizes += concat(sizes.empty() ? "" : ", ", "argument ", index, " is ",
                    describeType(bound.values[index].type, bound.values[index].shape));
  for (Finding &finding : report.findings)
    if (finding.kind == FindingKind::OutOfBounds)
      finding.fix += concat(finding.fix.empty() ? "" : "\n", "if a default size is the cause (",
                            sizes, "), give the real one with --arg I=random:SHAPE");
}

} // namespace

bool isSafeToEvaluate(const Report &report) {
  return llvm::all_of(report.findings, [](const Finding &finding) {
    return finding.severity != Severity::Error || finding.kind == FindingKind::Race;
  });
}

bool hasFailed(const Report &report) {
  return report.hasErrors() || (report.verification && !report.verification->ok);
}

Outcome Runner::run(const ArgumentSpecs &specs, const std::vector<TimingObserver *> &observers) {
  SimulationOptions simulation = options.simulation;
  bool needsValues = simulation.values || readsDataIntoRegisters(program);
  uint64_t hostBytes = availableHostBytes() / (options.verify ? copiesToVerify : 1);
  BoundArguments bound = bindArguments(
      program, specs, {simulation.seed, simulation.threads, needsValues, hostBytes, early.take()});
  std::vector<Tensor> before;
  if (options.verify)
    llvm::append_range(before, llvm::map_range(bound.values, std::mem_fn(&Tensor::clone)));

  Outcome outcome{bound.values};
  {
    Progress progress;
    simulation.observers = observers;
    simulation.progress = std::bind_front(&Progress::update, &progress);
    outcome.launched = launch(program, source.target(), bound.values, options.grid, simulation,
                              needsValues ? hostBytes : UINT64_MAX);
  }
  Report &report = outcome.launched.report;
  llvm::append_range(report.remarks, source.remarks);
  blameDefaultSizes(bound, report);
  if (options.verify && isSafeToEvaluate(report))
    report.verification = verify(before, outcome);
  return outcome;
}

Report Runner::check(const Program &variant, const ArgumentSpecs &specs) const {
  SimulationOptions simulation{.timing = false,
                               .seed = options.simulation.seed,
                               .threads = options.simulation.threads,
                               .maxInstructions = options.simulation.maxInstructions};
  uint64_t hostBytes = availableHostBytes();
  BoundArguments bound =
      bindArguments(variant, specs, {simulation.seed, simulation.threads, true, hostBytes});
  return launch(variant, source.target(), bound.values, options.grid, simulation, hostBytes).report;
}

SimulatedRun describeRun(const Program &program, const std::vector<Tensor> &before,
                         const Outcome &outcome, const Grid &grid, const Target &target) {
  const LaunchResult &launched = outcome.launched;
  SimulatedRun run;
  for (auto [index, parameter] : llvm::enumerate(program.parameters)) {
    run.arguments.push_back(hostValueOf(before[index], parameter.isBuffer));
    run.finalArguments.push_back(
        launched.written[index] ? hostValueOf(outcome.arguments[index], true) : HostValue());
  }
  for (const Tensor &result : launched.results)
    run.results.push_back(hostValueOf(result, true));
  run.grid = grid == Grid{} ? Grid{std::max(launched.report.blocks, 1U), 1, 1} : grid;
  run.vectorCoresPerBlock = target.vectorCoresPerBlock();
  return run;
}

Verification Runner::verify(const std::vector<Tensor> &before, const Outcome &outcome) {
  SimulatedRun run = describeRun(program, before, outcome, options.grid, source.target());
  run.mostSeconds = options.verifySeconds;
  return source.verify(std::move(run));
}

} // namespace foothill::cli
