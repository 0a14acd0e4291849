#include "compiler/Transforms/Schedule/Tuner.h"

#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Transforms/Schedule/Launch.h"
#include "models/CostParameters.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace foothill::schedule {

/// A candidate that the formula puts this far behind the best is not worth a simulation.
static constexpr double hopelessRatio = 1.5;
static constexpr size_t mostSimulations = 3;
/// These bound the time to compile. A long kernel is simulated for its first rounds of tiles only,
/// and one that is too long even so is left to the formula.
static constexpr int64_t sampleInstructions = 10'000, mostInstructions = 200'000, fewestRounds = 4;

static int64_t sampledRounds(int64_t rounds, int64_t sampling) {
  return std::min(rounds, std::max(fewestRounds, llvm::divideCeilSigned(rounds, sampling)));
}

/// Finer tiles only shorten the filling and draining of a pipeline, which is little of a long one.
static bool isNeedlesslyFine(const Candidate &candidate, const Candidate &favoured) {
  constexpr int64_t longPipeline = 4000;
  return favoured.instructions >= longPipeline &&
         4 * candidate.instructions >= 5 * favoured.instructions;
}

/// Those of some ranked candidates that are worth simulating.
static SmallVector<const Candidate *> contendersAmong(ArrayRef<Candidate> ranked,
                                                      int64_t sampling) {
  SmallVector<const Candidate *> contenders;
  int64_t instructions = 0;
  for (const Candidate &candidate : ranked.take_front(mostSimulations)) {
    if (llvm::any_of(contenders, [&](auto *other) { return isNeedlesslyFine(candidate, *other); }))
      continue;
    instructions +=
        candidate.instructions / candidate.rounds * sampledRounds(candidate.rounds, sampling);
    if (candidate.estimate > hopelessRatio * ranked.front().estimate ||
        instructions > mostInstructions)
      break;
    contenders.push_back(&candidate);
  }
  return contenders;
}

/// Cuts a kernel's loop over tiles short, and returns how many times longer it was.
static double shorten(func::FuncOp kernel, int64_t sampling) {
  std::optional<int64_t> blocks = hacc::blockDim(kernel);
  auto loops = kernel.getOps<scf::ForOp>();
  if (!blocks || loops.empty())
    return 1;
  scf::ForOp loop = *loops.begin();
  int64_t rounds =
      llvm::divideCeilSigned(getConstantIntValue(loop.getUpperBound()).value_or(0), *blocks);
  int64_t kept = sampledRounds(rounds, sampling);
  if (kept == rounds)
    return 1;
  loop.setUpperBound(OpBuilder(loop).create<arith::ConstantIndexOp>(loop.getLoc(), kept * *blocks));
  return double(rounds) / double(kept);
}

std::string describeSizes(ArrayRef<IndexMath::Index> sizes) {
  auto text = [](IndexMath::Index size) {
    std::optional<int64_t> number = getConstantIntValue(size);
    return number ? std::to_string(*number) : "?";
  };
  return sizes.empty() ? "1" : llvm::join(llvm::map_to_vector(sizes, text), "x");
}

std::string Tuner::nextName() { return entryName + "_" + std::to_string(kernelCount++); }

void Tuner::explain(const Twine &line) const {
  if (options.explain)
    *options.explain << line << "\n";
}

/// Builds a candidate in a module of its own, whose entry takes all that it needs from the host.
FailureOr<std::optional<uint64_t>> Tuner::probe(const Candidate &candidate, Location loc,
                                                int64_t sampling) {
  if (!options.price)
    return std::optional<uint64_t>();
  llvm::SaveAndRestore keepNames(kernelCount);
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  IndexMath b(loc, loc.getContext());
  b.setInsertionPointToStart(module->getBody());
  auto host = b.create<func::FuncOp>(entryName, b.getFunctionType({}, {}));
  hacc::setKind(host, hacc::HACCFuncType::HOST);
  hacc::setEntry(host);
  b.setInsertionPointToStart(host.addEntryBlock());
  candidate.build(b);
  b.create<func::ReturnOp>();
  captureArguments(host);
  ScopedDiagnosticHandler quiet(loc.getContext(), [](Diagnostic &) { return success(); });
  SmallVector<double> scales;
  for (auto kernel : module->getOps<func::FuncOp>())
    if (kernel != host && sampling != 0)
      scales.push_back(shorten(kernel, sampling));
  FailureOr<std::vector<uint64_t>> launches = options.price(*module, sampling != 0);
  if (failed(launches))
    return failure();
  if (launches->empty() || launches->size() != scales.size())
    return std::optional<uint64_t>();
  double total = 0, fixed = targetOf(*module).costs->launchCycles;
  for (auto [cycles, scale] : llvm::zip(*launches, scales))
    total += fixed + (double(cycles) - fixed) * scale;
  return std::optional<uint64_t>(total);
}

void Tuner::beginKernel(std::string kernel) {
  if (options.choices)
    options.choices->made.push_back({std::move(kernel)});
}

StringRef Tuner::wantedSchedule() const {
  const ScheduleChoices &choices = *options.choices;
  size_t index = choices.made.size() - 1;
  if (index >= choices.wanted.size() || choices.wanted[index].kernel != choices.made[index].kernel)
    return {};
  return choices.wanted[index].schedule;
}

bool Tuner::wantsLongShots() const {
  return options.choices && (options.choices->listsAlternatives || !wantedSchedule().empty());
}

const Candidate *Tuner::choose(MutableArrayRef<Candidate> candidates, ArrayRef<Candidate> longShots,
                               Location loc) {
  if (!options.choices)
    return fastest(candidates, loc);
  llvm::MapVector<StringRef, const Candidate *> offered;
  for (ArrayRef<Candidate> list : {ArrayRef<Candidate>(candidates), longShots})
    for (const Candidate &candidate : list)
      offered.insert({candidate.description, &candidate});
  const Candidate *best = offered.lookup(wantedSchedule());
  KernelChoice &choice = options.choices->made.back();
  choice.alternatives.clear();
  for (const auto &[description, candidate] : offered)
    choice.alternatives.push_back(description.str());

  if (best && succeeded(probe(*best, loc, 0)))
    explain("  * " + best->description + ": as tuned");
  else
    best = fastest(candidates, loc);
  choice.schedule = best ? best->description : "";
  llvm::erase(choice.alternatives, choice.schedule);
  return best;
}

const Candidate *Tuner::fastest(MutableArrayRef<Candidate> candidates, Location loc) {
  llvm::stable_sort(candidates,
                    [](const Candidate &a, const Candidate &b) { return a.estimate < b.estimate; });
  int64_t sampling = 1 + candidates.front().instructions / sampleInstructions;
  SmallVector<const Candidate *> contenders = contendersAmong(candidates, sampling);

  const Candidate *best = nullptr;
  std::optional<uint64_t> fewest;
  SmallVector<std::string> outcomes;
  for (const Candidate &candidate : candidates) {
    bool simulate = contenders.size() > 1 && llvm::is_contained(contenders, &candidate);
    std::string outcome = llvm::formatv("{0:F0} cycles by formula", candidate.estimate);
    if (simulate || !best) {
      FailureOr<std::optional<uint64_t>> cycles = probe(candidate, loc, simulate ? sampling : 0);
      if (failed(cycles))
        outcome = "does not fit";
      else if (*cycles)
        outcome = std::to_string(**cycles) + " simulated cycles";
      if (succeeded(cycles) && (!best || (*cycles && fewest && **cycles < *fewest))) {
        best = &candidate;
        fewest = *cycles;
      }
    }
    outcomes.push_back(std::move(outcome));
  }
  for (auto [candidate, outcome] : llvm::zip(candidates, outcomes))
    explain(Twine(&candidate == best ? "  * " : "    ") + candidate.description + ": " + outcome);
  return best;
}

} // namespace foothill::schedule
