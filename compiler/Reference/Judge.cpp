// Runs the evaluations that a verdict needs, and no more.
#include "compiler/Reference/Compare.h"
#include "compiler/Reference/Isolate.h"
#include "compiler/Reference/Noise.h"

#include <chrono>
#include <csignal>
#include <cstring>

using namespace mlir;

namespace foothill::reference {
namespace {

/// From this many scalar steps on, optimising the code takes less time than it saves.
constexpr double largeWork = 2e7;
/// Perturbed evaluations end when so many in a row have explained nothing. Among millions of right
/// elements a few need nearly every rounding to go one way, so it is as many as the work allows.
constexpr double leastPatience = 12, mostPatience = 192, patientWork = 3e10;
constexpr unsigned mostSamples = 768;
constexpr unsigned garbageRuns = 3;
constexpr unsigned longestRunSeconds = 3600;
/// Far fewer than any host manages.
constexpr double leastStepsPerSecond = 1e7;
constexpr char outOfMemory[] = "out of memory";

/// Roughly how many scalar steps one evaluation takes. What is not known is taken to be as long as
/// the longest argument.
double estimateWork(ModuleOp module, const Harness &harness, const SimulatedRun &run) {
  double longest = 1, work = 0;
  for (const HostValue &argument : run.arguments)
    longest = std::max<double>(longest, elementCount(argument));
  module.walk([&](Operation *op) {
    double steps = 1;
    bool isKnown = true;
    for (Operation *loop = op->getParentOp(); loop; loop = loop->getParentOp()) {
      SmallVector<int64_t> trips;
      if (auto structured = dyn_cast<linalg::LinalgOp>(loop))
        trips = structured.getStaticLoopRanges();
      else if (auto counted = dyn_cast<scf::ForOp>(loop))
        trips = {constantTripCount(getAsOpFoldResult(counted.getLowerBound()),
                                   getAsOpFoldResult(counted.getUpperBound()),
                                   getAsOpFoldResult(counted.getStep()))
                     .value_or(ShapedType::kDynamic)};
      for (int64_t count : trips) {
        isKnown &= !ShapedType::isDynamic(count);
        steps *= std::max<int64_t>(count, 1);
      }
    }
    work += std::max(steps * harness.blocks, isKnown ? 0 : longest);
  });
  return work;
}

/// The compiler drops a loop that does nothing, so the simulator may end where the input does not.
unsigned secondsForFirstRun(ModuleOp module, double work, const SimulatedRun &run) {
  bool mayNotEnd = module
                       ->walk([](Operation *op) -> WalkResult {
                         return success(!isa<scf::WhileOp>(op) && op->getNumSuccessors() == 0);
                       })
                       .wasInterrupted();
  double seconds = 1 + run.mostSeconds / 4.0 + work / leastStepsPerSecond;
  return mayNotEnd ? unsigned(seconds) : longestRunSeconds;
}

class Verifier {
public:
  Verifier(ModuleOp module, const SimulatedRun &run, Harness harness)
      : module(module), run(run), harness(std::move(harness)),
        work(estimateWork(module, this->harness, run)),
        secondsPerRun(secondsForFirstRun(module, work, run)) {}

  FailureOr<Verdict> judge();

private:
  /// The results and then the buffers, as one evaluation left them.
  using Outputs = std::vector<Pages>;

  FailureOr<NativeCode> compileVariant(bool isPerturbed);
  /// Says why if the evaluation did not reach its end.
  std::optional<std::string> evaluate(const NativeCode &code, Outputs &outputs, uint32_t sample,
                                      uint32_t garbage);
  LogicalResult refuse(StringRef cause);
  size_t suspectCount() const;
  LogicalResult allowRounding(Outputs &other);
  void allowUndefined(const NativeCode &plain, Outputs &other);

  ModuleOp module;
  const SimulatedRun &run;
  Harness harness;
  double work;
  Pages stop{sizeof(Stop), Pages::Sharing::WithChildren};
  unsigned secondsPerRun;
  std::vector<Comparison> comparisons;
  Verdict verdict;
};

FailureOr<NativeCode> Verifier::compileVariant(bool isPerturbed) {
  OwningOpRef<ModuleOp> variant = module.clone();
  for (const CoreFunction &core : harness.cores) {
    auto function = variant->lookupSymbol<func::FuncOp>(core.name);
    std::unique_ptr<Noise> noise = isPerturbed ? std::make_unique<Noise>(function) : nullptr;
    lowerMatmuls(function, noise.get());
    widenReductions(function, noise.get());
    lowerScalars(function, noise.get());
  }
  return compile(*variant, harness, work > largeWork);
}

std::optional<std::string> Verifier::evaluate(const NativeCode &code, Outputs &outputs,
                                              uint32_t sample, uint32_t garbage) {
  size_t available = availableMemory(), needed = 0;
  auto addOutput = [&](const HostValue &like) {
    needed += byteCount(like);
    outputs.emplace_back(byteCount(like), Pages::Sharing::WithChildren);
  };
  if (outputs.empty()) {
    llvm::for_each(run.results, addOutput);
    for (size_t index : harness.buffers)
      addOutput(run.arguments[index]);
  }
  Pages scratch(harness.blocks * workspacePitch + 8 * providedElements, Pages::Sharing::Private);
  if (needed > available || !stop.data() || !scratch.data() ||
      llvm::any_of(outputs, [](Pages &p) { return !p.data(); }))
    return outOfMemory;

  auto wordFor = [](const void *address) { return reinterpret_cast<uint64_t>(address); };
  Launch launch{code.cores,        harness.blocks, {}, sample, garbage, new (stop.data()) Stop,
                available - needed};
  for (const HostValue &argument : run.arguments)
    launch.words.push_back(argument.data ? wordFor(argument.data) : argument.bits);
  for (const Pages &result : ArrayRef(outputs).take_front(run.results.size()))
    launch.words.push_back(wordFor(result.data()));
  launch.words.push_back(wordFor(scratch.data()));
  for (auto [index, copy] :
       llvm::zip(harness.buffers, llvm::drop_begin(outputs, run.results.size()))) {
    std::memcpy(copy.data(), run.arguments[index].data, byteCount(run.arguments[index]));
    launch.words[index] = wordFor(copy.data());
  }

  std::optional<std::string> fault = runIsolated([&] { runCores(launch); }, secondsPerRun);
  switch (launch.stop->cause) {
  case Stop::None:
    break;
  case Stop::OtherShape:
    return "result" + std::to_string(launch.stop->result) + " has another shape in the reference";
  case Stop::Deadlock:
    return "its cores wait for each other";
  case Stop::OutOfMemory:
    return outOfMemory;
  }
  return fault;
}

LogicalResult Verifier::refuse(StringRef cause) {
  return emitError(module.lookupSymbol(harness.cores[0].name)->getLoc(),
                   "--verify could not evaluate the input: ")
         << cause;
}

size_t Verifier::suspectCount() const {
  size_t count = 0;
  for (const Comparison &comparison : comparisons)
    count += comparison.suspectCount();
  return count;
}

LogicalResult Verifier::allowRounding(Outputs &other) {
  FailureOr<NativeCode> perturbed = compileVariant(true);
  if (failed(perturbed))
    return failure();
  double patience = std::clamp(patientWork / work, leastPatience, mostPatience);
  auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(run.mostSeconds);
  unsigned fruitless = 0;
  for (unsigned sample = 0; sample < mostSamples && suspectCount() > 0 && fruitless < patience;
       ++sample) {
    size_t before = suspectCount();
    if (std::chrono::steady_clock::now() >= deadline)
      return refuse(std::to_string(before) +
                    " elements may differ by rounding alone, and settling that takes more than " +
                    std::to_string(run.mostSeconds) + " s; raise --verify-seconds");
    if (std::optional<std::string> fault = evaluate(*perturbed, other, sample, 0)) {
      // A change of the values can derail a program, but a lack of memory says nothing of them.
      if (*fault == outOfMemory || *fault == strsignal(SIGKILL))
        return refuse(outOfMemory);
      if (*fault == strsignal(SIGXCPU))
        break;
      ++fruitless;
      continue;
    }
    for (auto [comparison, output] : llvm::zip(comparisons, other))
      comparison.allowSpread(output.data());
    // A right result is explained by a good part of the samples, so suspects dwindle fast.
    fruitless = suspectCount() < before - before / 16 ? 0 : fruitless + 1;
  }
  return success();
}

void Verifier::allowUndefined(const NativeCode &plain, Outputs &other) {
  for (unsigned seed = 1; seed <= garbageRuns && suspectCount() > 0; ++seed)
    if (!evaluate(plain, other, 0, seed))
      for (auto [comparison, output] : llvm::zip(comparisons, other))
        verdict.undefined += comparison.allowUndefined(output.data());
}

FailureOr<Verdict> Verifier::judge() {
  verdict.reference = harness.isProgramOrder ? "program-order" : "llvm";
  FailureOr<NativeCode> plain = compileVariant(false);
  if (failed(plain))
    return failure();
  Outputs expected, other;
  auto start = std::chrono::steady_clock::now();
  if (std::optional<std::string> fault = evaluate(*plain, expected, 0, 0)) {
    if (*fault == strsignal(SIGXCPU))
      return refuse("it has not ended after " + std::to_string(secondsPerRun) +
                    " s. If no loop is endless, raise --verify-seconds");
    if (!stop.data() || reinterpret_cast<Stop *>(stop.data())->cause != Stop::OtherShape)
      return refuse(*fault);
    return Verdict{false, INFINITY, *fault, verdict.reference};
  }
  // A change of the values can keep a loop from ending.
  secondsPerRun =
      5 + 100 * std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  for (auto [index, result] : llvm::enumerate(run.results)) {
    HostValue value = result;
    value.data = result.data ? result.data : &result.bits;
    comparisons.emplace_back("result" + std::to_string(index), value, expected[index].data());
  }
  for (size_t index : harness.buffers) {
    const HostValue &written = run.finalArguments[index];
    comparisons.emplace_back("arg" + std::to_string(index),
                             written.data ? written : run.arguments[index],
                             expected[comparisons.size()].data());
  }
  if (suspectCount() > 0 && failed(allowRounding(other)))
    return failure();
  allowUndefined(*plain, other);

  verdict.ok = suspectCount() == 0;
  std::pair<double, std::string> worst = {-INFINITY, ""};
  for (const Comparison &comparison : comparisons) {
    verdict.maxAbsError = std::max(verdict.maxAbsError, comparison.largestError());
    if (comparison.suspectCount() > 0)
      worst = std::max(worst, comparison.worst());
  }
  verdict.worst = worst.second;
  return verdict;
}

} // namespace

FailureOr<Verdict> judge(ModuleOp module, const Harness &harness, const SimulatedRun &run) {
  return Verifier(module, run, harness).judge();
}

} // namespace foothill::reference
